package channel

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"triggerfish/actors/supervise"
	"triggerfish/messages"
)

const (
	longestBackoff = time.Minute
	// steadyAfter is how long a connection must last to reset the back-off.
	steadyAfter  = 30 * time.Second
	hangUpWithin = 2 * time.Second
)

// channelActor owns one connection and works off its outbox. It accepts
// arrivals to screen, and the events of its conversations. A restart loses only
// senders' rate counts; a send that was in flight may be repeated.
type channelActor struct {
	*Hub
	name     string
	platform Platform

	supervise.Self

	stopListening context.CancelFunc // nil between connections
	connectedAt   time.Time
	everConnected bool
	failures      int
	hungUp        *actor.PID // who waits for it to go quiet

	doorman doorman
	outbox
}

type (
	rescan struct{}
	hangUp struct{}
)

func (a *channelActor) Receive(c actor.Context) {
	switch msg := c.Message().(type) {
	case *actor.Started:
		a.Self = a.tree.Incarnate(c)
		a.outbox = newOutbox(a.platform.Traits())
		a.report(messages.Health{Condition: messages.Starting})
		a.rescan()
		a.listen()
	case *actor.Restarting, *actor.Stopping:
		a.End()
		a.waiting.Add(-int64(len(a.known)))
	case rescan:
		a.rescan()
	case supervise.Task:
		msg.Run()
	case messages.Event:
		a.observe(msg)
	case hangUp:
		if a.hungUp = c.Sender(); a.stopListening != nil {
			a.stopListening()
		}
	}
	if a.hungUp != nil && a.stopListening == nil && a.inFlight == 0 {
		c.Send(a.hungUp, hangUp{})
	}
}

func (a *channelActor) listen() {
	if a.hungUp != nil {
		return
	}
	ctx, cancel := context.WithCancel(a.Ctx)
	a.stopListening, a.connectedAt = cancel, time.Time{}
	a.Outside(func() func() {
		defer cancel()
		err := a.platform.Listen(ctx, port{a})
		return func() { a.disconnected(err) }
	})
}

func (a *channelActor) connected(as string) {
	a.connectedAt, a.everConnected = time.Now(), true
	a.report(messages.Health{Condition: messages.Healthy, Cause: "connected as " + as})
	a.pumpAll()
}

func (a *channelActor) disconnected(err error) {
	if a.stopListening = nil; a.hungUp != nil {
		return
	}
	if !a.connectedAt.IsZero() && time.Since(a.connectedAt) > steadyAfter {
		a.failures = 0
	}
	a.failures++
	if err == nil {
		err = errors.New("the connection closed")
	}
	failure := mishapOf(err)
	a.report(healthOf(failure))
	wait := max(supervise.Backoff(a.failures, longestBackoff), failure.RetryAfter)
	if failure.Mishap == messages.Misconfigured { // platforms ban those who insist
		wait = max(wait, min(time.Duration(a.failures)*5*time.Second, 10*longestBackoff))
	}
	a.After(wait, a.listen)
}

func (a *channelActor) report(health messages.Health) {
	health.Name = healthName(a.name)
	a.tree.Publish(health)
}

func mishapOf(err error) *messages.ChannelError {
	if failure, ok := errors.AsType[*messages.ChannelError](err); ok {
		return failure
	}
	return &messages.ChannelError{Cause: err.Error()}
}

func healthOf(failure *messages.ChannelError) messages.Health {
	if failure.Mishap == messages.Misconfigured {
		return messages.Health{Condition: messages.Down, Cause: failure.Cause, Advice: failure.Advice}
	}
	return messages.Health{Condition: messages.Degraded, Cause: failure.Cause, Advice: cmp.Or(failure.Advice, "It is being tried again.")}
}
