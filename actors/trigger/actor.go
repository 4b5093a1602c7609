package trigger

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"triggerfish/actors/gate"
	"triggerfish/actors/supervise"
	"triggerfish/messages"
)

// triggerActor owns one trigger's clock, backlog and history, and has one run
// at a time. It accepts reviews, deliveries and orders. A restart loses only a
// webhook source's rate count.
type triggerActor struct {
	*Triggers
	supervise.Self
	name       string
	configured bool
	restarted  bool

	job       messages.Job
	state     messages.TriggerState
	journal   supervise.Journal
	gone      bool
	collected uint64 // the last report acted on, whose deletion may not have landed
	backlog   backlog
}

type (
	// review has the actor do whatever is due.
	review struct{}
	// fireNow asks for a run out of turn, and is told which it is.
	fireNow struct{ run *messages.Run }
	remove  struct{}
)

func (a *triggerActor) Receive(c actor.Context) {
	switch msg := c.Message().(type) {
	case *actor.Started:
		a.restore(c)
		a.review()
	case *actor.Restarting, *actor.Stopping:
		a.End()
	case supervise.Task:
		msg.Run()
	case review:
		a.review()
	case supervise.Ask[delivery]:
		a.accept(msg.Request, msg.Reply)
	case supervise.Ask[fireNow]:
		if a.review(); a.gone || a.state.Running != nil {
			msg.Reply <- errors.New("it is running already, and runs never overlap")
			return
		}
		var batch messages.Batch
		*msg.Request.run = a.fire(&batch, time.Now(), "")
		a.commit(batch, func() { msg.Reply <- nil })
	case supervise.Ask[remove]:
		a.remove(func() { msg.Reply <- nil })
	}
}

func (a *triggerActor) restore(c actor.Context) {
	a.Self = a.tree.Incarnate(c)
	a.journal = supervise.Journal{Self: &a.Self, Land: a.sessions.Land}
	if a.restarted {
		a.journal.Settle()
	}
	var err error
	a.state, _, err = messages.TriggerStates.Get(a.store, a.name)
	supervise.Must(err)
	if a.configured {
		a.countBacklog()
	} else {
		a.job, _, err = messages.Jobs.Get(a.store, a.name)
		supervise.Must(err)
	}
}

// review records a run that has ended, and starts the next if one is due.
// However many due times have passed, they get one run between them.
func (a *triggerActor) review() {
	cfg, now := &a.config().Scheduler, time.Now().Round(0)
	if a.configured {
		a.job = cfg.Triggers[a.name]
	}
	if a.gone {
		return
	}
	if a.state.Deleted || a.job.ID == "" {
		a.remove(nil)
		return
	}
	next, err := scheduleOf(cfg, &a.job)
	supervise.Must(err)
	var batch messages.Batch
	before := a.state
	if name := scheduleName(cfg, &a.job); a.state.Schedule != name || a.job.At.IsZero() && a.state.Handled.Sub(now) > 24*time.Hour {
		// A new schedule, or a clock that was far ahead and has been put right.
		a.state.Schedule, a.state.Handled = name, now
	}
	a.collect(&batch, now)
	due := next(a.state.Handled)
	if a.name == messages.WakeUp && !due.After(now) {
		due = cfg.Quiet.End(now.In(cfg.Zone)) // a catch-up keeps the quiet hours too
	}
	switch {
	case a.state.Running != nil:
	case !due.IsZero() && !due.After(now):
		a.state.Handled = now
		a.fire(&batch, due, "")
		due = next(now)
	case a.backlog.waiting > 0 && !now.Before(a.state.Resting):
		a.fireDelivery(&batch)
	}
	if a.state != before || len(batch.Writes) > 0 {
		a.commit(batch, nil)
	}
	switch {
	case a.state.Running != nil: // else its report brings the next review
		a.wakeAt(a.state.Resting)
	case a.backlog.waiting > 0:
		a.wakeAt(cmp.Or(a.state.Resting, now))
	case due.IsZero() && !a.configured:
		a.remove(nil)
	default:
		a.wakeAt(due)
	}
}

func (a *triggerActor) commit(batch messages.Batch, then func()) {
	batch.Writes = append(batch.Writes, messages.TriggerStates.Put(a.name, a.state))
	a.journal.Commit(batch, then)
}

func (a *triggerActor) wakeAt(due time.Time) { a.Alarm(due, a.review) }

// remove forgets the trigger, but not its history. A run under way finishes
// and is recorded first.
func (a *triggerActor) remove(then func()) {
	var batch messages.Batch
	if a.collect(&batch, time.Now()); a.state.Running != nil {
		a.state.Deleted = !a.configured
		a.commit(batch, then)
		a.wakeAt(a.state.Resting)
		return
	}
	if a.backlog.waiting > 0 {
		text := fmt.Sprintf("%s has left the config with %d deliveries waiting. They are kept, and run if it comes back.", a.name, a.backlog.waiting)
		a.tell(&batch, gate.OwnersChat(a.config(), messages.Public), &messages.Run{Label: messages.Label{Level: messages.Public}}, text)
	}
	a.gone = true
	a.wakeAt(time.Time{})
	batch.Writes = append(batch.Writes, messages.Jobs.Delete(a.name), messages.TriggerStates.Delete(a.name))
	a.journal.Commit(batch, func() {
		if then != nil {
			then()
		}
		a.live.Retire(a.name)
		if _, back := a.config().Scheduler.Triggers[a.name]; back && a.configured { // a reload found it still listed
			a.spawn(a.name, true)
		}
	})
}
