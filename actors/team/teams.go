// Package team runs teams of sessions. The session directory restarts or
// replaces a member that crashes; a team's actor counts those failures, retries
// failed turns, keeps the clocks, and carries news to the leader and the creator.
package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/asynkron/protoactor-go/actor"

	"triggerfish/actors/supervise"
	"triggerfish/config"
	"triggerfish/messages"
)

// Sessions is where members live.
type Sessions interface {
	// Land commits a batch; the result is nil once it is on disk.
	Land(ctx context.Context, batch messages.Batch) <-chan error
	Submit(in messages.Inbound, also ...messages.Write) <-chan error
	PlanSend(caller messages.Caller, to messages.SessionID, text string, before func(messages.SessionID) error) (messages.Plan, error)
}

// Teams is the way to every team. Its methods are safe for concurrent use.
type Teams struct {
	tree     *supervise.Tree
	store    messages.Reader
	sessions Sessions
	config   func() *config.Config
	live     *supervise.Roster[running] // by team id
}

type running struct {
	creator messages.SessionID
	members int
}

// New makes the way to teams, with none running.
func New(tree *supervise.Tree, store messages.Reader, sessions Sessions, cfg func() *config.Config) *Teams {
	return &Teams{tree: tree, store: store, sessions: sessions, config: cfg, live: supervise.NewRoster[running](tree, "team")}
}

// Start takes up every team that has not ended.
func (t *Teams) Start() error {
	records, err := messages.Teams.List(t.store, "")
	for i := range records {
		t.spawn(&records[i])
	}
	return err
}

// Stop stops the teams' actors, and leaves the teams to the next start.
func (t *Teams) Stop() {
	for id := range t.live.All {
		t.live.Retire(id)
	}
}

// Load counts the teams that have not ended, and their members.
func (t *Teams) Load() (teams, members int) {
	for _, team := range t.live.All {
		teams, members = teams+1, members+team.members
	}
	return teams, members
}

func (t *Teams) spawn(record *messages.Team) {
	id := record.ID
	t.live.Spawn(id, running{record.Creator, len(record.Members)}, func() actor.Actor { return &teamActor{Teams: t, id: id} })
}

// Observe passes a member's events on to its team.
func (t *Teams) Observe(event messages.Event) {
	var session messages.SessionID
	switch e := event.(type) {
	case messages.Reported:
		session = e.Session
	case messages.TurnStarted:
		session = e.Session
	case messages.ActorRestarted:
		session = messages.SessionID(e.Name)
	}
	if id := session.Team(); id != "" {
		t.live.Send(id, event)
	}
}

func (t *Teams) find(id string) (messages.Team, error) {
	for _, table := range []messages.Table[messages.Team]{messages.Teams, messages.EndedTeams} {
		if record, found, err := table.Get(t.store, id); found || err != nil {
			return record, err
		}
	}
	return messages.Team{}, fmt.Errorf("there is no team %q: `tfctl team list` shows them", id)
}

// Open says why a session takes no message, if it is a member that does not.
func (t *Teams) Open(session messages.SessionID) error {
	if session.Team() == "" {
		return nil
	}
	record, err := t.find(session.Team())
	switch member := memberOf(&record, session); {
	case err != nil:
		return err
	case record.State == messages.TeamPaused:
		return fmt.Errorf("the team is paused, because its leader failed. `tfctl team resume %s` starts it again", record.ID)
	case record.State.Ended():
		return errEnded(&record)
	case record.Warned && session != record.Members[0].Session:
		return errors.New("the team is in its last minute, and only its leader is still at work")
	case member == nil || member.State == messages.MemberFailed:
		return errors.New("that member has failed, and takes no more messages")
	}
	return nil
}

func errEnded(record *messages.Team) error {
	return fmt.Errorf("the team %s has ended (%s): make a new one", record.ID, record.State)
}

func memberOf(record *messages.Team, session messages.SessionID) *messages.Member {
	if i := slices.IndexFunc(record.Members, func(m messages.Member) bool { return m.Session == session }); i >= 0 {
		return &record.Members[i]
	}
	return nil
}

// order has a team's actor do something, and returns when that is on disk.
func (t *Teams) order(ctx context.Context, id string, order order) error {
	pid := t.live.Find(id)
	if pid == nil {
		record, err := t.find(id)
		return cmp.Or(err, errEnded(&record))
	}
	return supervise.Request(ctx, t.tree, pid, order)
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
