package trigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"triggerfish/messages"
)

const (
	maxGuestJobs = 50
	shownJobs    = 100
)

type cronArgs struct {
	Action     string         `json:"action" jsonschema:"create, list, delete or history"`
	Expression string         `json:"expression,omitzero" jsonschema:"five cron fields"`
	At         string         `json:"at,omitzero" jsonschema:"RFC 3339, to run once"`
	Zone       string         `json:"timezone,omitzero"`
	Task       string         `json:"task,omitzero" jsonschema:"for a fresh session to do"`
	Text       string         `json:"text,omitzero" jsonschema:"a reminder, sent as it is"`
	Ceiling    messages.Level `json:"classification,omitzero"`
	Job        string         `json:"job_id,omitzero"`
	Level      messages.Level `json:"level,omitzero"`
}

// Tool is the tool with which a session schedules work and reminders.
func (t *Triggers) Tool() messages.Tool {
	return messages.NewTool("cron", "Schedule a task or a reminder that reports to this conversation.", messages.Guest,
		func(_ context.Context, caller messages.Caller, args cronArgs) (messages.Plan, error) {
			level := max(caller.Label.Level, args.Level)
			switch args.Action {
			case "create":
				return t.planCreate(caller, args)
			case "delete":
				return t.planDelete(caller, args.Job, level)
			case "list":
				return reading(level, func() (messages.Result, error) { return t.listFor(caller, level) }), nil
			case "history":
				plan := reading(level, func() (messages.Result, error) { return t.historyFor(caller, args.Job, level) })
				if plan.Access.Needs = messages.Owner; caller.Audience.Group {
					plan.Access.Closed = "the history of runs is not shown in a group."
				}
				return plan, nil
			}
			return messages.Plan{}, fmt.Errorf("the action %q is not create, list, delete or history", args.Action)
		})
}

func reading(level messages.Level, read func() (messages.Result, error)) messages.Plan {
	return messages.Plan{
		Access: messages.Access{Reads: messages.Label{Level: level}},
		Run:    func(context.Context) (messages.Result, error) { return read() },
	}
}

func (t *Triggers) planCreate(caller messages.Caller, args cronArgs) (plan messages.Plan, err error) {
	job := messages.Job{
		ID: caller.CallName(), Expression: args.Expression, Zone: args.Zone, Task: args.Task, Text: args.Text,
		Agent: caller.Agent, Label: caller.Label, To: caller.Audience, Role: caller.Role, Tools: caller.Errand.Tools, Skills: caller.Skills,
		Ceiling: cmp.Or(args.Ceiling, min(max(messages.Internal, caller.Label.Level), caller.Clearance)),
	}
	if args.At != "" {
		if job.At, err = time.Parse(time.RFC3339, args.At); err != nil {
			return plan, fmt.Errorf("at is %q, not a time with its offset, such as %s", args.At, time.Now().In(t.config().Scheduler.Zone).Format(time.RFC3339))
		}
	}
	if err := t.check(&job); err != nil {
		return plan, err
	}
	plan.Access = messages.Access{
		Reads: messages.Label{Level: messages.Public}, Reaches: args.Ceiling, Changes: true, Resumes: true,
		Exit: &messages.Exit{Name: "the job", Level: job.Ceiling}, Acts: job.Task != "",
	}
	if job.Task != "" {
		plan.Access.Needs = messages.Owner
	}
	plan.Run = func(context.Context) (messages.Result, error) {
		if caller.Role != messages.Owner {
			if own, err := t.list(visibleTo(caller, caller.Label.Level)); err != nil || len(own) >= maxGuestJobs {
				return messages.Result{}, cmp.Or(err, fmt.Errorf("this conversation has %d reminders already: delete one", maxGuestJobs))
			}
		}
		info, err := t.add(&job)
		return messages.Result{Text: "Scheduled. " + line(&info)}, err
	}
	return plan, nil
}

// visibleTo picks the owner's jobs for the owner in private, and a conversation's own for anyone.
func visibleTo(caller messages.Caller, level messages.Level) func(*messages.Job) bool {
	return func(job *messages.Job) bool {
		mine := job.To == caller.Audience && job.Role == caller.Role || caller.Role == messages.Owner && !caller.Audience.Group && cmp.Or(job.Role, messages.Owner) == messages.Owner
		return mine && cmp.Or(job.Agent, caller.Agent) == caller.Agent && job.Label.Level <= level
	}
}

func (t *Triggers) planDelete(caller messages.Caller, id string, level messages.Level) (messages.Plan, error) {
	job, found, err := messages.Jobs.Get(t.store, id)
	if _, configured := t.config().Scheduler.Triggers[id]; configured && caller.Role == messages.Owner {
		return messages.Plan{}, errors.New("that job comes from triggerfish.yaml: the owner removes it there")
	}
	if !found || !visibleTo(caller, level)(&job) {
		return reading(level, func() (messages.Result, error) { return messages.Result{}, cmp.Or(err, errNoJob(id)) }), nil
	}
	return messages.Plan{
		Access: messages.Access{
			Target: id, Reads: messages.Label{Level: job.Label.Level}, Changes: true, Exit: &messages.Exit{Name: "the job", Level: job.Label.Level},
			Acts: job.Task != "" || job.To != caller.Audience, On: id,
		},
		Run: func(ctx context.Context) (messages.Result, error) {
			_, err := t.Delete(ctx, messages.JobRef{ID: id})
			return messages.Result{Text: "Deleted."}, err
		},
	}, nil
}

func (t *Triggers) listFor(caller messages.Caller, level messages.Level) (result messages.Result, err error) {
	infos, err := t.list(visibleTo(caller, level))
	lines := []string{fmt.Sprintf("%d jobs at or below %s (level shows more):", len(infos), level)}
	for _, info := range infos[:min(len(infos), shownJobs)] {
		lines, result.Label = append(lines, line(&info)), result.Label.Join(info.Label)
	}
	result.Text = strings.Join(lines, "\n")
	return result, err
}

func line(info *messages.JobInfo) string {
	text := fmt.Sprintf("%s: %s %.300q", info.ID, info.Expression, info.Task+info.Text)
	if len(info.Next) > 0 {
		text += ", next " + info.Next[0].Format("Mon "+time.RFC3339)
	}
	return text
}

func (t *Triggers) historyFor(caller messages.Caller, id string, level messages.Level) (result messages.Result, err error) {
	runs, err := t.history(messages.JobRef{ID: id}, func(run *messages.Run) bool {
		return run.Agent == caller.Agent && run.Label.Level.FlowsTo(level) && run.Text != ""
	})
	lines := []string{fmt.Sprintf("What it reported, newest first, at or below %s (level shows more):", level)}
	for _, run := range runs {
		lines, result.Label = append(lines, fmt.Sprintf("%s %s: %s", run.Started.Format(time.RFC3339), run.Outcome, run.Text)), result.Label.Join(run.Label)
	}
	result.Text = strings.Join(lines, "\n")
	return result, err
}
