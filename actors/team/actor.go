package team

import (
	"cmp"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"triggerfish/actors/gate"
	"triggerfish/actors/supervise"
	"triggerfish/messages"
)

// teamActor owns a team's record and clocks. It accepts its members' events,
// and orders. A restart loses nothing: reports stay stored until they are acted on.
type teamActor struct {
	*Teams
	supervise.Self
	id      string
	record  messages.Team
	journal supervise.Journal

	heard map[string]bool                  // the keys of reports
	down  map[messages.SessionID]time.Time // since when a member has not been working
}

// order changes a team, or says why not.
type order func(*step) error

func (a *teamActor) Receive(c actor.Context) {
	switch msg := c.Message().(type) {
	case *actor.Started:
		a.restore(c)
	case *actor.Restarting, *actor.Stopping:
		a.End()
	case supervise.Task:
		msg.Run()
	case messages.Reported:
		a.apply(func(s *step) error { a.hear(s, &msg.Report); return nil }, nil)
	case messages.ActorRestarted:
		if member := memberOf(&a.record, messages.SessionID(msg.Name)); member != nil {
			a.down[member.Session] = msg.Since
			a.apply(func(s *step) error { s.crashed(member); return nil }, nil)
		}
	case messages.TurnStarted:
		if since, wasDown := a.down[msg.Session]; wasDown {
			delete(a.down, msg.Session)
			a.tree.Publish(messages.MemberRecovered{Session: msg.Session, Took: time.Since(since)})
		}
	case supervise.Ask[order]:
		a.apply(func(s *step) error { return cmp.Or(msg.Request(s), a.hearStored(s)) }, msg.Reply)
	}
}

func (a *teamActor) restore(c actor.Context) {
	a.Self = a.tree.Incarnate(c)
	a.journal = supervise.Journal{Self: &a.Self, Land: a.sessions.Land}
	a.heard, a.down = map[string]bool{}, map[messages.SessionID]time.Time{}
	a.journal.Settle()
	var err error
	a.record, err = a.find(a.id)
	supervise.Must(err)
	if a.record.State.Ended() {
		a.live.Retire(a.id)
	}
	a.apply(a.hearStored, nil)
}

// hear acts on a report once. While the team is paused, reports wait in the store.
func (a *teamActor) hear(s *step, report *messages.Report) {
	if member := memberOf(s.Team, report.Session); member != nil && s.State == messages.TeamRunning && !a.heard[report.Key()] {
		if a.heard[report.Key()] = true; report.Outcome == messages.Failed {
			a.down[member.Session] = s.now
		}
		s.hear(member, report)
	}
}

func (a *teamActor) hearStored(s *step) error {
	reports, err := messages.Reports.List(a.store, string(s.voice())+".")
	supervise.Must(err)
	slices.SortFunc(reports, func(x, y messages.Report) int { return cmp.Compare(x.Seq, y.Seq) })
	for i := range reports {
		a.hear(s, &reports[i])
	}
	return nil
}

// apply changes the team, lets its clocks act, and commits the outcome.
func (a *teamActor) apply(change order, reply chan<- error) {
	answer := func(err error) {
		if reply != nil {
			reply <- err
		}
	}
	if a.record.State.Ended() {
		answer(errEnded(&a.record))
		return
	}
	s := &step{Team: &a.record, now: time.Now(), liveness: a.config().Liveness, busy: a.busy, clearance: a.clearance}
	refusal := change(s)
	if !s.State.Ended() {
		a.Alarm(s.review(), func() { a.apply(func(*step) error { return nil }, nil) })
	}
	ended := s.State.Ended()
	a.journal.Commit(s.commit(), func() {
		if answer(refusal); ended {
			a.live.Retire(a.id)
		}
	})
}

// busy holds until the member's last report has been acted on.
func (a *teamActor) busy(session messages.SessionID) bool {
	unread, err := a.inHand(session)
	reports, reportsErr := messages.Reports.List(a.store, string(session)+"/")
	supervise.Must(cmp.Or(err, reportsErr))
	return unread+len(reports) > 0
}

func (a *teamActor) clearance(session messages.SessionID) messages.Level {
	record, _, err := messages.Sessions.Get(a.store, string(session))
	supervise.Must(err)
	return gate.Of(a.config(), &record).Clearance
}
