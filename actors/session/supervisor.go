package session

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"triggerfish/actors/supervise"
	"triggerfish/messages"
)

const (
	// A session leaves memory after idleFor, or at once while over maxIdle are in it.
	idleFor = 2 * time.Minute
	maxIdle = 2_000

	// A busy session is probed this often in each liveness window, and is stuck
	// when it has let half of them pass.
	probesInWindow  = 6
	probesToReplace = probesInWindow / 2

	crashesToSetAside = 3
	crashesToGiveUp   = 6
)

// supervisor owns the inbox and the session actors. It accepts messages,
// starts their sessions, restarts or replaces those that fail, and retires the
// idle. A restart loses nothing that it had accepted: it reads the inbox again.
type supervisor struct {
	*Directory
	children        map[messages.SessionID]*child
	byPID           map[string]*child
	seq             uint64
	ticking         bool
	drained         chan<- struct{} // set once it is shutting down
	closing, halted bool
	fanOut          map[messages.SessionID]int // sub-agents at work, by their root
}

// child is a session as its supervisor knows it.
type child struct {
	id      messages.SessionID
	root    messages.SessionID // while it is a sub-agent at work
	pid     *actor.PID         // nil while no actor runs
	retire  context.CancelFunc
	pending []uint64 // the messages that it has in hand
	crashes atomic.Int32
	probes  int // sent and not answered
	idle    time.Time
}

type (
	alive struct{ id messages.SessionID }
	tick  struct{ by *supervisor }
	drain struct{ done chan<- struct{} }
	halt  struct{}
)

func (s *supervisor) Receive(c actor.Context) {
	switch msg := c.Message().(type) {
	case *actor.Started:
		s.restore(c)
	case deliver:
		s.admit(c, msg)
	case stored:
		for i := range msg.inbound {
			s.forward(c, &msg.inbound[i], msg.err)
		}
	case finished:
		s.release(c, msg.id, msg.seqs)
	case alive:
		if child := s.children[msg.id]; child != nil {
			child.probes = 0
		}
	case erase:
		s.erase(c, msg)
	case census:
		s.count(msg)
	case tick:
		if msg.by == s {
			s.inspect(c)
		}
	case drain:
		s.closing, s.drained = true, msg.done
		s.noteDrained()
	case *actor.Restarting:
		s.stopAll(c)
	case halt:
		s.halted = true
		s.stopAll(c)
		c.Respond(halt{})
	}
}

// restore starts every session that has something in its inbox.
func (s *supervisor) restore(c actor.Context) {
	s.children, s.byPID = map[messages.SessionID]*child{}, map[string]*child{}
	s.fanOut = map[messages.SessionID]int{}
	s.inHand.Store(0)
	s.inMemory.Store(0)
	supervise.Must(s.store.Save(context.Background()))
	supervise.Must(messages.Inbox.Scan(s.store, messages.Range{}, func(_ string, in messages.Inbound) bool {
		s.seq = max(s.seq, in.Seq)
		s.hold(&in)
		return true
	}))
	for _, child := range s.children {
		s.spawn(c, child)
	}
}

func (s *supervisor) spawn(c actor.Context, child *child) {
	epoch, retire := context.WithCancel(context.Background())
	child.retire, child.probes = retire, 0
	child.pid = c.Spawn(supervise.Props(func() actor.Actor {
		return &sessionActor{Directory: s.Directory, id: child.id, epoch: epoch, crashes: &child.crashes}
	}))
	s.byPID[child.pid.Id] = child
	s.inMemory.Add(1)
	s.keepTicking(c)
}

// stop ends a child's epoch, so that nothing it still does has any effect.
func (s *supervisor) stop(c actor.Context, child *child) {
	if child.pid != nil {
		child.retire()
		c.Stop(child.pid)
		delete(s.byPID, child.pid.Id)
		child.pid = nil
		s.inMemory.Add(-1)
	}
	if len(child.pending) == 0 {
		delete(s.children, child.id)
	}
}

func (s *supervisor) stopAll(c actor.Context) {
	for _, child := range s.children {
		s.stop(c, child)
	}
	clear(s.children)
}

func (s *supervisor) keepTicking(c actor.Context) {
	if self := c.Self(); !s.ticking && len(s.byPID) > 0 {
		s.ticking = true
		time.AfterFunc(s.probeEvery(), func() { s.tree.Root.Send(self, tick{s}) })
	}
}

// inspect retires idle sessions and probes busy ones. One that waits for a
// slow model or tool still answers, because that work runs outside Receive.
func (s *supervisor) inspect(c actor.Context) {
	for _, child := range s.children {
		switch {
		case child.pid == nil:
		case len(child.pending) == 0:
			if time.Since(child.idle) >= idleFor {
				s.stop(c, child)
			}
		case child.probes < probesToReplace:
			child.probes++
			c.Send(child.pid, probe{})
		default: // its mailbox is not being read, so a restart would not be heard
			s.tree.Report(child.restarted(probesToReplace*s.probeEvery()), &supervise.Crash{Cause: "it stopped answering probes"})
			if s.stop(c, child); s.tolerate(c, child) {
				s.spawn(c, child)
			}
		}
	}
	s.ticking = false
	s.keepTicking(c)
}

// HandleFailure implements [actor.SupervisorStrategy].
func (s *supervisor) HandleFailure(_ *actor.ActorSystem, parent actor.Supervisor, pid *actor.PID, _ *actor.RestartStatistics, reason, _ any) {
	if child := s.byPID[pid.Id]; child != nil && s.tolerate(parent.(actor.Context), child) {
		s.tree.Restart(parent, pid, child.restarted(0), reason, int(child.crashes.Load()))
	}
}

// tolerate counts a failure against a child's budget. When that is spent, the
// session cannot even set a message aside. It is reported as down, and its inbox
// waits for the next message or the next start.
func (s *supervisor) tolerate(c actor.Context, child *child) bool {
	if child.crashes.Add(1) < crashesToGiveUp {
		return true
	}
	s.tree.Publish(messages.Health{
		Name: child.healthName(), Condition: messages.Down, Cause: "it keeps crashing as it starts",
		Advice: "The log has the details. Its messages are kept, and tried again with its next one.",
	})
	s.stop(c, child)
	return false
}

func (s *supervisor) probeEvery() time.Duration { return s.world().Config.Liveness / probesInWindow }

func (c *child) healthName() string { return "session/" + string(c.id) }

func (c *child) restarted(silentFor time.Duration) messages.ActorRestarted {
	return messages.ActorRestarted{Kind: "session", Name: string(c.id), Since: time.Now().Add(-silentFor)}
}
