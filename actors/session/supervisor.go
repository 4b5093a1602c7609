package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"triggerfish/actors/supervise"
	"triggerfish/messages"
)

const (
	maxQueue  = 100     // messages that one session may have in hand
	maxInHand = 100_000 // and that all may have together

	// A session leaves memory after idleFor, or at once while over maxIdle are in it.
	idleFor = 2 * time.Minute
	maxIdle = 2_000

	probeEvery = 5 * time.Second
	// A busy session that lets this many probes pass is stuck.
	probesToReplace = 3

	crashesToSetAside = 3
	crashesToGiveUp   = 6
)

// supervisor owns the inbox and the session actors. It accepts messages,
// starts their sessions, restarts or replaces those that fail, and retires the
// idle. A restart loses nothing that it had accepted: it reads the inbox again.
type supervisor struct {
	*Directory
	children map[messages.SessionID]*child
	byPID    map[string]*child
	seq      uint64
	ticking  bool
	drained  chan<- struct{} // set once it is shutting down
	closing  bool
}

// child is a session as its supervisor knows it.
type child struct {
	id      messages.SessionID
	pid     *actor.PID // nil while no actor runs
	retire  context.CancelFunc
	pending []uint64 // the messages that it has in hand
	crashes atomic.Int32
	probes  int // sent and not answered
	idle    time.Time
}

type (
	deliver struct {
		in     messages.Inbound
		also   []messages.Write
		result chan<- error
	}
	stored struct {
		in  messages.Inbound
		err error
	}
	finished struct {
		id   messages.SessionID
		seqs []uint64
	}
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
		s.forward(c, msg)
	case finished:
		s.release(c, msg.id, msg.seqs)
	case alive:
		if child := s.children[msg.id]; child != nil {
			child.probes = 0
		}
	case tick:
		if msg.by == s {
			s.inspect(c)
		}
	case drain:
		s.closing, s.drained = true, msg.done
		s.release(c, "", nil)
	case *actor.Restarting:
		s.stopAll(c)
	case halt:
		s.stopAll(c)
		c.Respond(halt{})
	}
}

// restore starts every session that has something in its inbox.
func (s *supervisor) restore(c actor.Context) {
	s.children, s.byPID = map[messages.SessionID]*child{}, map[string]*child{}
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

func (s *supervisor) admit(c actor.Context, msg deliver) {
	in := msg.in
	if err := s.room(&in); err != nil {
		msg.result <- err
		return
	}
	in.At = time.Now()
	s.seq = max(s.seq+1, messages.NextSeq(in.At))
	in.Seq = s.seq
	s.hold(&in)
	self := c.Self()
	s.store.Commit(context.Background(), append(msg.also, messages.Inbox.Put(in.Key(), in)), func(err error) {
		if err == nil {
			s.tree.Publish(messages.MessageAccepted{About: messages.About{Session: in.Session, Seq: in.Seq, Ref: in.Ref}})
		}
		msg.result <- err
		s.tree.Root.Send(self, stored{in, err})
	})
}

func (s *supervisor) room(in *messages.Inbound) error {
	child := s.children[in.Session]
	switch {
	case s.closing:
		return errors.New("the daemon is shutting down: send the message again when it is back")
	case child == nil && s.inHand.Load() < maxInHand:
		return nil
	case s.inHand.Load() >= maxInHand:
		return fmt.Errorf("the daemon has %d messages in hand: send this one again later", maxInHand)
	case len(child.pending) >= 2*maxQueue, len(child.pending) >= maxQueue && !skipsQueue(*in):
		return messages.Refusal(fmt.Sprintf("this conversation has %d messages waiting: send this one again when they are answered", len(child.pending)))
	}
	return nil
}

func (s *supervisor) hold(in *messages.Inbound) {
	held := s.children[in.Session]
	if held == nil {
		held = &child{id: in.Session}
		s.children[in.Session] = held
	}
	held.pending = append(held.pending, in.Seq)
	s.inHand.Add(1)
}

// forward finds or starts the session of a message that is now on disk.
func (s *supervisor) forward(c actor.Context, msg stored) {
	if msg.err != nil {
		if !errors.Is(msg.err, messages.ErrDuplicate) {
			s.storeFailed(msg.err)
		}
		s.release(c, msg.in.Session, []uint64{msg.in.Seq})
		return
	}
	child := s.children[msg.in.Session]
	switch {
	case child == nil || !slices.Contains(child.pending, msg.in.Seq):
		// The session read it from the inbox and has answered already.
	case child.pid == nil:
		child.crashes.Store(0)
		s.spawn(c, child)
	default:
		c.Send(child.pid, received(msg.in))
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

func (s *supervisor) release(c actor.Context, id messages.SessionID, seqs []uint64) {
	if child := s.children[id]; child != nil {
		before := len(child.pending)
		child.pending = slices.DeleteFunc(child.pending, func(seq uint64) bool { return slices.Contains(seqs, seq) })
		s.inHand.Add(int64(len(child.pending) - before))
		child.idle = time.Now()
		if len(child.pending) == 0 && (child.pid == nil || len(s.children) > maxIdle) {
			s.stop(c, child)
		}
	}
	if s.drained != nil && s.inHand.Load() == 0 {
		close(s.drained)
		s.drained = nil
	}
}

func (s *supervisor) keepTicking(c actor.Context) {
	if self := c.Self(); !s.ticking && len(s.byPID) > 0 {
		s.ticking = true
		time.AfterFunc(probeEvery, func() { s.tree.Root.Send(self, tick{s}) })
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
			s.tree.Report(child.restarted(), &supervise.Crash{Cause: "it stopped answering probes"})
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
		s.tree.Restart(parent, pid, child.restarted(), reason, int(child.crashes.Load()))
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
		Name: "session/" + string(child.id), Condition: messages.Down, Cause: "it keeps crashing as it starts",
		Advice: "The log has the details. Its messages are kept, and tried again with its next one.",
	})
	s.stop(c, child)
	return false
}

func (c *child) restarted() messages.ActorRestarted {
	return messages.ActorRestarted{Kind: "session", Name: string(c.id)}
}
