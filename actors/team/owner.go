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

func (t *Teams) statusAfter(id string, failure error) (messages.TeamStatus, error) {
	record, err := t.find(id)
	if err := cmp.Or(failure, err); err != nil {
		return messages.TeamStatus{}, err
	}
	return t.describe(&record)
}
