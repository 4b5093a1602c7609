package trigger

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"triggerfish/messages"
)

const (
	maxJobs     = 50_000
	maxJobBytes = 32 << 10
	maxRuns     = 1000 // in one answer
)

func errNoJob(id string) error {
	return fmt.Errorf("there is no job %q: listing them shows their ids", id)
}

// check refuses a job that could never run as it is meant to.
func (t *Triggers) check(job *messages.Job) error {
	cfg := t.config()
	_, agentKnown := cfg.Agents.ByID[job.Agent]
	switch {
	case (job.Expression == "") == job.At.IsZero():
		return errors.New("a job needs either a cron expression or a time")
	case (strings.TrimSpace(job.Task) == "") == (strings.TrimSpace(job.Text) == ""):
		return errors.New("a job needs either a task or the text of a reminder")
	case job.Expression == "" && !job.At.After(time.Now()):
		return fmt.Errorf("%s is in the past: it is now %s", job.At.Format(time.RFC3339), time.Now().In(cfg.Scheduler.Zone).Format(time.RFC3339))
	case len(job.Task)+len(job.Text) > maxJobBytes:
		return fmt.Errorf("a job holds at most %d KiB of text: put the detail in a file", maxJobBytes>>10)
	case job.Agent != "" && !agentKnown:
		return fmt.Errorf("there is no agent %q", job.Agent)
	}
	_, err := scheduleOf(&cfg.Scheduler, job)
	return cmp.Or(err, cfg.CheckReportsTo(job.Channel))
}

// add stores a job, unless a run of the same call that a crash cut short has.
func (t *Triggers) add(job *messages.Job) (messages.JobInfo, error) {
	if t.live.Len() >= maxJobs {
		return messages.JobInfo{}, fmt.Errorf("there are %d jobs already: delete some", maxJobs)
	}
	state := messages.TriggerState{Schedule: scheduleName(&t.config().Scheduler, job), Handled: time.Now()}
	if !job.At.IsZero() {
		state.Handled = job.At.Add(-time.Nanosecond) // even if it passed while an approval waited
	}
	err := <-t.sessions.Land(context.Background(), messages.Batch{Writes: []messages.Write{
		messages.Seen.Put("job:"+job.ID, true).For(historyLasts).Once(), messages.Jobs.Put(job.ID, *job), messages.TriggerStates.Put(job.ID, state),
	}})
	if err != nil && !errors.Is(err, messages.ErrDuplicate) {
		return messages.JobInfo{}, err
	}
	t.spawn(job.ID, false)
	return t.describe(*job, false)
}

// Add makes a job for the owner.
func (t *Triggers) Add(_ context.Context, job messages.Job) (messages.JobInfo, error) {
	job.ID, job.Ceiling = strings.ToLower(rand.Text()[:10]), cmp.Or(job.Ceiling, messages.Internal)
	job.Label, job.To, job.Role = messages.Label{Level: messages.Public}, messages.Audience{}, messages.Owner
	if err := t.check(&job); err != nil {
		return messages.JobInfo{}, err
	}
	return t.add(&job)
}

// List describes every trigger: those of the config, then the stored jobs.
func (t *Triggers) List(context.Context, messages.None) ([]messages.JobInfo, error) {
	return t.list(func(*messages.Job) bool { return true })
}

func (t *Triggers) list(shown func(*messages.Job) bool) ([]messages.JobInfo, error) {
	stored, err := messages.Jobs.List(t.store, "")
	jobs := slices.SortedFunc(maps.Values(t.config().Scheduler.Triggers), func(a, b messages.Job) int { return cmp.Compare(a.ID, b.ID) })
	infos := []messages.JobInfo{}
	for i, job := range append(jobs, stored...) {
		if shown(&job) && err == nil {
			var info messages.JobInfo
			if info, err = t.describe(job, i < len(jobs)); info.ID != "" {
				infos = append(infos, info)
			}
		}
	}
	return infos, err
}

// describe gives the zero JobInfo for a job that has been deleted.
func (t *Triggers) describe(job messages.Job, configured bool) (messages.JobInfo, error) {
	info := messages.JobInfo{Job: job, Configured: configured, Next: []time.Time{}}
	next, err := scheduleOf(&t.config().Scheduler, &job)
	state, found, stateErr := messages.TriggerStates.Get(t.store, job.ID)
	if err := cmp.Or(err, stateErr); err != nil || state.Deleted {
		return messages.JobInfo{}, err
	}
	if state.Running != nil {
		info.Running = state.Running.Session
	}
	after := time.Now()
	if found && job.ID == messages.WakeUp {
		after = state.Handled
	}
	for due := next(after); !due.IsZero() && len(info.Next) < 3; due = next(due) {
		info.Next = append(info.Next, due)
	}
	return info, nil
}

// Delete removes a stored job.
func (t *Triggers) Delete(ctx context.Context, ref messages.JobRef) (messages.None, error) {
	if ref.ID == messages.WakeUp {
		return messages.None{}, fmt.Errorf("%s is built in: the owner turns it off with scheduler.trigger.enabled in triggerfish.yaml", ref.ID)
	}
	if _, configured := t.config().Scheduler.Triggers[ref.ID]; configured {
		return messages.None{}, fmt.Errorf("%s comes from triggerfish.yaml: the owner removes it there", ref.ID)
	}
	return messages.None{}, ask(ctx, t, ref.ID, remove{}, errNoJob(ref.ID))
}

// History lists a trigger's runs, newest first. They outlive their job.
func (t *Triggers) History(_ context.Context, ref messages.JobRef) ([]messages.Run, error) {
	runs, err := t.history(ref, func(*messages.Run) bool { return true })
	if len(runs) == 0 && t.live.Find(ref.ID) == nil {
		return nil, cmp.Or(err, errNoJob(ref.ID))
	}
	return runs, err
}

func (t *Triggers) history(ref messages.JobRef, shown func(*messages.Run) bool) ([]messages.Run, error) {
	runs := []messages.Run{}
	err := messages.Runs.Scan(t.store, messages.Range{Prefix: ref.ID + "/", Reverse: true}, func(_ string, run messages.Run) bool {
		if shown(&run) {
			runs = append(runs, run)
		}
		return len(runs) < min(cmp.Or(ref.Limit, 20), maxRuns)
	})
	return runs, err
}

// Fire starts a run now, whatever the schedule and the quiet hours.
func (t *Triggers) Fire(ctx context.Context, ref messages.JobRef) (messages.Run, error) {
	missing := errNoJob(ref.ID)
	if ref.ID = cmp.Or(ref.ID, messages.WakeUp); ref.ID == messages.WakeUp {
		missing = errors.New("the wake-up is switched off: set scheduler.trigger.enabled to true")
	}
	run := new(messages.Run)
	if err := ask(ctx, t, ref.ID, fireNow{run}, missing); err != nil {
		return messages.Run{}, err
	}
	return *run, nil
}
