package team

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"triggerfish/messages"
)

// Tools are those with which a session runs teams.
func (t *Teams) Tools() []messages.Tool {
	create := messages.NewTool("team_create",
		"Start a team that works in parallel, with exactly one leader. Its result comes to you as a message: do not poll.", messages.Owner, t.planCreate)
	create.Offered = func(caller messages.Caller) bool { return caller.Errand.Depth == 0 }
	return []messages.Tool{
		create,
		messages.NewTool("team_status", "Show a team's members. It raises you to the team's label.", messages.Owner, t.planStatus),
		messages.NewTool("team_message", "Write to a team's leader, or to a role.", messages.Owner, t.planMessage),
		messages.NewTool("team_disband", "End a team. Its leader gives the result, and needs no id.", messages.Owner, t.planDisband),
	}
}

func (t *Teams) planCreate(_ context.Context, caller messages.Caller, plan messages.TeamPlan) (messages.Plan, error) {
	f, err := found(t.config(), caller.CallName(), caller, plan, time.Now())
	if err != nil {
		return messages.Plan{}, err
	}
	return messages.Plan{
		Access: messages.Access{Reads: public, Exit: &messages.Exit{Name: "a member of the team", Level: f.lowest}, Changes: true, Resumes: true},
		Run: func(ctx context.Context) (messages.Result, error) {
			return messages.Result{Text: fmt.Sprintf(`{"team_id":%q,"status":"running"}`, f.record.ID)}, t.start(context.WithoutCancel(ctx), f)
		},
	}, nil
}

// own finds a team of the caller's agent.
func (t *Teams) own(caller messages.Caller, id string) (messages.Team, error) {
	record, err := t.find(cmp.Or(id, caller.Session.Team()))
	if err != nil || record.Agent != caller.Agent {
		return record, fmt.Errorf("there is no team %q", id)
	}
	return record, nil
}

type statusArgs struct {
	Team string `json:"team_id"`
}

func (t *Teams) planStatus(_ context.Context, caller messages.Caller, args statusArgs) (messages.Plan, error) {
	record, err := t.own(caller, args.Team)
	if err != nil {
		return messages.Plan{}, err
	}
	status, err := t.describe(&record)
	return messages.Plan{
		Access: messages.Access{Target: record.ID, Reads: messages.Label{Level: status.Taint, Untrusted: status.Untrusted}},
		Run: func(context.Context) (messages.Result, error) {
			text, err := json.Marshal(status)
			return messages.Result{Text: string(text)}, err
		},
	}, err
}

type messageArgs struct {
	Team    string `json:"team_id"`
	Message string `json:"message"`
	Role    string `json:"role,omitzero"`
}

func (t *Teams) planMessage(_ context.Context, caller messages.Caller, args messageArgs) (messages.Plan, error) {
	if _, err := t.own(caller, args.Team); err != nil {
		return messages.Plan{}, err
	}
	record, member, err := t.addressee(args.Team, args.Role)
	if err != nil {
		return messages.Plan{}, err
	}
	before := t.Open
	if record.Creator == caller.Session || caller.Errand.Kind == "" {
		before = func(member messages.SessionID) error { return t.wake(context.Background(), member) }
	}
	return t.sessions.PlanSend(caller, member, args.Message, before)
}

type disbandArgs struct {
	Team   string `json:"team_id,omitzero"`
	Reason string `json:"reason,omitzero"`
	Result string `json:"result,omitzero"`
}

func (t *Teams) planDisband(_ context.Context, caller messages.Caller, args disbandArgs) (messages.Plan, error) {
	record, err := t.own(caller, args.Team)
	words := cmp.Or(args.Result, args.Reason)
	switch {
	case err != nil:
		return messages.Plan{}, err
	case record.Members[0].Session == caller.Session: // the team hears it as the leader's last report
		return messages.Plan{Access: messages.Access{Reads: public}, Run: func(context.Context) (messages.Result, error) {
			return messages.Result{Text: "The result is handed over.", Final: &words}, nil
		}}, nil
	case caller.Errand.Depth > 0:
		return messages.Plan{}, errors.New("only a team's leader or its creator may end it")
	}
	// The members learn nothing, and the team's record takes on the caller's label.
	access := messages.Access{Target: record.ID, Reads: public, Changes: true, Acts: record.Creator != caller.Session, On: record.ID}
	return messages.Plan{Access: access, Run: func(ctx context.Context) (messages.Result, error) {
		return messages.Result{Text: "The team is disbanded."}, t.order(ctx, record.ID, disband(caller.Session, caller.Label, words))
	}}, nil
}
