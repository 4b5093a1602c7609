package team

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"triggerfish/actors/gate"
	"triggerfish/messages"
)

// This file is the owner's way to teams, through the gateway.

// Create starts a team whose result goes to the terminal.
func (t *Teams) Create(ctx context.Context, request messages.TeamRequest) (messages.TeamStatus, error) {
	cfg := t.config()
	agent, known := cfg.Agents.ByID[cmp.Or(request.Agent, cfg.Agents.Default)]
	if !known {
		return messages.TeamStatus{}, fmt.Errorf("there is no agent %q", request.Agent)
	}
	owner := messages.Caller{Agent: agent.ID, Audience: messages.InTerminal(messages.DefaultName), Label: public}
	owner.Standing = gate.Audience(cfg, owner.Audience)
	owner.Clearance = min(owner.Clearance, agent.Ceiling)
	f, err := found(cfg, strings.ToLower(rand.Text()[:12]), owner, request.TeamPlan, time.Now())
	if err != nil {
		return messages.TeamStatus{}, err
	}
	return t.statusAfter(f.record.ID, t.start(context.WithoutCancel(ctx), f))
}

// List describes the teams, newest first.
func (t *Teams) List(context.Context, messages.None) ([]messages.TeamStatus, error) {
	live, err := messages.Teams.List(t.store, "")
	ended, endedErr := messages.EndedTeams.List(t.store, "")
	if err := cmp.Or(err, endedErr); err != nil {
		return nil, err
	}
	slices.SortFunc(ended, func(a, b messages.Team) int { return b.Created.Compare(a.Created) })
	statuses := []messages.TeamStatus{}
	for _, record := range append(live, ended[:min(len(ended), maxTeams)]...) {
		status, err := t.describe(&record)
		if err != nil {
			return nil, err
		}
		statuses = append(statuses, status)
	}
	slices.SortFunc(statuses, func(a, b messages.TeamStatus) int { return b.Created.Compare(a.Created) })
	return statuses, nil
}

// Status describes one team.
func (t *Teams) Status(_ context.Context, order messages.TeamOrder) (messages.TeamStatus, error) {
	return t.statusAfter(order.Team, nil)
}

// Message gives a member the owner's words.
func (t *Teams) Message(ctx context.Context, order messages.TeamOrder) (messages.TeamStatus, error) {
	_, member, err := t.addressee(order.Team, order.Role)
	switch {
	case err != nil:
	case strings.TrimSpace(order.Text) == "":
		err = messages.Refusal("the message is empty: write something")
	default:
		if err = t.wake(ctx, member); err == nil {
			err = <-t.sessions.Submit(messages.Inbound{Session: member, From: messages.TheOwner, Label: public, Text: order.Text})
		}
	}
	return t.statusAfter(order.Team, err)
}

// Resume starts a paused team, and any failed member, again.
func (t *Teams) Resume(ctx context.Context, order messages.TeamOrder) (messages.TeamStatus, error) {
	return t.statusAfter(order.Team, t.order(ctx, order.Team, resume))
}

// Disband ends a team.
func (t *Teams) Disband(ctx context.Context, order messages.TeamOrder) (messages.TeamStatus, error) {
	return t.statusAfter(order.Team, t.order(ctx, order.Team, disband("", public, order.Text)))
}

func (t *Teams) addressee(id, role string) (messages.Team, messages.SessionID, error) {
	record, err := t.find(id)
	if err != nil {
		return record, "", err
	}
	session := messages.MemberID(id, strings.ToLower(cmp.Or(role, record.Members[0].Role)))
	if memberOf(&record, session) == nil {
		err = fmt.Errorf("the team has no member %q: its status lists them", role)
	}
	return record, session, err
}

// wake makes a member ready for its creator's message, resuming its team if that is paused.
func (t *Teams) wake(ctx context.Context, member messages.SessionID) error {
	if record, err := t.find(member.Team()); err == nil && record.State == messages.TeamPaused {
		_ = t.order(ctx, record.ID, resume) // Open says what came of it
	}
	return t.Open(member)
}

func (t *Teams) statusAfter(id string, failure error) (messages.TeamStatus, error) {
	record, err := t.find(id)
	if err := cmp.Or(failure, err); err != nil {
		return messages.TeamStatus{}, err
	}
	return t.describe(&record)
}

func (t *Teams) describe(record *messages.Team) (messages.TeamStatus, error) {
	status := messages.TeamStatus{ID: record.ID, Name: record.Name, State: record.State, Created: record.Created, Deadline: record.Deadline}
	label := record.Label
	for i, member := range record.Members {
		session, _, err := messages.Sessions.Get(t.store, string(member.Session))
		inHand, inboxErr := t.inHand(member.Session)
		if err := cmp.Or(err, inboxErr); err != nil {
			return status, err
		}
		label = label.Join(session.Label)
		shown := messages.MemberStatus{
			Role: member.Role, Session: member.Session, IsLead: i == 0, State: member.State,
			Taint: max(session.Label.Level, messages.Public), Restarts: member.Restarts, Cause: member.Cause,
		}
		if inHand > 0 && member.State != messages.MemberFailed && !record.State.Ended() {
			shown.State, shown.Unread, shown.Doing = messages.MemberActive, inHand-1, doing(&session.Turn)
		}
		status.Members = append(status.Members, shown)
	}
	if status.Taint, status.Untrusted = label.Level, label.Untrusted; record.State.Ended() {
		status.Result = record.Result
	}
	return status, nil
}

func doing(turn *messages.Turn) string {
	switch {
	case turn.Asking != nil:
		return "waiting for approval"
	case turn.LastTool != "":
		return fmt.Sprintf("step %d, after %s", turn.Steps+1, turn.LastTool)
	}
	return "thinking"
}

// inHand counts a session's messages that are unread or being answered.
func (t *Teams) inHand(session messages.SessionID) (count int, err error) {
	err = t.store.Scan(messages.Range{Prefix: string(messages.Inbox) + string(session) + "/"}, func(string, []byte) bool {
		count++
		return true
	})
	return count, err
}
