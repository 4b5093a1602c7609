package session

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"triggerfish/actors/supervise"
	"triggerfish/messages"
)

// sessionActor owns one conversation: its label, transcript and queue. It
// accepts messages that are already in its inbox, and the results of its own
// effects. A restart loses only the step that was under way.
type sessionActor struct {
	*Directory
	id      messages.SessionID
	epoch   context.Context // ends when the directory replaces or retires this actor
	crashes *atomic.Int32   // in a row, as the directory counts them

	state        state
	self, parent *actor.PID
	ctx          context.Context // ends with this incarnation, which discards its commits
	end          context.CancelFunc
	job          *job
	alarm        *time.Timer
}

// job is a piece of work that runs outside Receive.
type job struct{ cancel context.CancelCauseFunc }

// errAbandoned tells a job that its turn was stopped, as against its actor.
var errAbandoned = errors.New("the turn was stopped")

type (
	// jobDone counts only if its job is still the actor's.
	jobDone struct {
		job    *job
		result input
	}
	// committed counts only in the incarnation that made the commit.
	committed struct {
		by  *sessionActor
		err error
		commit
	}
	probe struct{}
)

func (a *sessionActor) Receive(c actor.Context) {
	switch msg := c.Message().(type) {
	case *actor.Started:
		a.self, a.parent = c.Self(), c.Parent()
		a.ctx, a.end = context.WithCancel(a.epoch)
		a.restore()
	case *actor.Restarting, *actor.Stopping:
		if a.end(); a.alarm != nil {
			a.alarm.Stop()
		}
	case input:
		a.step(msg)
	case jobDone:
		if msg.job == a.job {
			a.job = nil
			a.step(msg.result)
		}
	case committed:
		a.committed(msg)
	case probe:
		c.Send(a.parent, alive{a.id})
	}
}

// restore reads the session back. It is the one time that the actor waits for
// the store, and it has no turn to stop until it is done.
func (a *sessionActor) restore() {
	err := a.store.Save(a.ctx) // lets the last incarnation's commits land first
	if a.ctx.Err() != nil {
		return
	}
	supervise.Must(err)
	a.state, err = load(a.store, a.world(), a.id)
	supervise.Must(err)
	a.step(restored{poisoned: a.crashes.Load() >= crashesToSetAside})
}

func (a *sessionActor) step(in input) {
	if a.ctx.Err() != nil {
		return
	}
	for _, effect := range a.state.step(a.world(), time.Now(), in) {
		effect.carryOut(a)
	}
}

// start runs work until it returns, is abandoned or the turn runs out of time.
func (a *sessionActor) start(work func(context.Context) input) {
	ctx, cancel := context.WithCancelCause(a.ctx)
	started, deadline := &job{cancel}, a.state.deadline
	a.job = started
	supervise.Go(a.tree, a.self, func() jobDone {
		defer cancel(nil)
		ctx, stop := context.WithDeadline(ctx, deadline)
		defer stop()
		return jobDone{started, work(ctx)}
	})
}

func (abandon) carryOut(a *sessionActor) {
	a.job.cancel(errAbandoned)
	a.job = nil
}

func (e setAlarm) carryOut(a *sessionActor) {
	if a.alarm != nil {
		a.alarm.Stop()
	}
	a.alarm = time.AfterFunc(time.Until(e.at), func() { a.tree.Root.Send(a.self, alarm{}) })
}

func (e publish) carryOut(a *sessionActor) { a.tree.Publish(e.event) }

// The news of a commit comes from the store's callback rather than from the
// actor, so that it is told even if the actor has crashed meanwhile.
func (e commit) carryOut(a *sessionActor) {
	a.store.Commit(a.ctx, e.writes, func(err error) {
		if err == nil {
			if len(e.finished) > 0 {
				a.crashes.Store(0)
				a.tree.Root.Send(a.parent, finished{a.id, e.finished})
			}
			for _, event := range e.events {
				a.tree.Publish(event)
			}
		}
		a.tree.Root.Send(a.self, committed{a, err, e})
	})
}

func (a *sessionActor) committed(msg committed) {
	switch {
	case msg.by != a || a.ctx.Err() != nil:
	case msg.err != nil: // a full disk: hold the turn until there is room
		a.storeFailed(msg.err)
		time.AfterFunc(time.Second, func() { msg.carryOut(a) })
	default:
		a.storeWorked()
		a.step(saved{})
	}
}
