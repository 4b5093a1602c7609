// Package supervise holds what every supervisor in the tree shares: the
// back-off, the report of a panic, and work that runs outside Receive.
package supervise

import (
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"triggerfish/messages"
)

// Tree is the actor system, with its one event stream.
type Tree struct {
	*actor.ActorSystem
	Log *slog.Logger
}

// NewTree makes an empty tree.
func NewTree(log *slog.Logger) *Tree {
	// Proto.Actor's own log would print dead letters whole, words and all.
	silent := actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) })
	system := actor.NewActorSystem(silent)
	// Its registry is 1,024 maps of 32 shards each, which take 3 MiB. One will do.
	registry := system.ProcessRegistry.LocalPIDs
	only := registry.LocalPIDs[0]
	for _, bucket := range registry.LocalPIDs[1:] {
		if !bucket.IsEmpty() {
			only.MSet(bucket.Items())
		}
	}
	registry.LocalPIDs = append(registry.LocalPIDs[:0:0], only)
	return &Tree{system, log}
}

// Publish hands an event to every subscriber before it returns.
func (t *Tree) Publish(event messages.Event) { t.EventStream.Publish(event) }

// Subscribe calls observe, which must not block, with each event until cancel is called.
func (t *Tree) Subscribe(observe func(messages.Event)) (cancel func()) {
	subscription := t.EventStream.Subscribe(func(published any) {
		if event, ok := published.(messages.Event); ok {
			observe(event)
		}
	})
	return func() { t.EventStream.Unsubscribe(subscription) }
}

// Spawn starts an actor under the root, which restarts it whenever it panics.
func (t *Tree) Spawn(kind, name string, produce func() actor.Actor) *actor.PID {
	return t.Root.SpawnPrefix(Props(produce).Configure(actor.WithGuardian(guardian{t})), kind+"/"+name)
}

// Props describes an actor whose panics reach its supervisor with their stack.
func Props(produce func() actor.Actor) *actor.Props {
	return actor.PropsFromProducer(produce, actor.WithReceiverMiddleware(keepStack))
}

func keepStack(next actor.ReceiverFunc) actor.ReceiverFunc {
	return func(c actor.ReceiverContext, envelope *actor.MessageEnvelope) {
		if crash, ok := envelope.Message.(*Crash); ok {
			panic(crash)
		}
		defer func() {
			if value := recover(); value != nil {
				panic(crashOf(value))
			}
		}()
		next(c, envelope)
	}
}

// Crash is a panic on its way to a supervisor.
type Crash struct {
	Cause string
	Stack string
}

func crashOf(value any) *Crash {
	crash := &Crash{Cause: fmt.Sprintf("panic(%T)", value), Stack: string(debug.Stack())}
	switch value := value.(type) { // any other value could hold somebody's words
	case *Crash:
		return value
	case runtime.Error:
		crash.Cause = value.Error()
	}
	return crash
}

// Must crashes the calling actor if it cannot read its own state.
func Must(err error) {
	if err != nil {
		panic(&Crash{Cause: err.Error()})
	}
}

// Go runs work outside Receive. Its result comes back to the actor as a
// message, and its panic crashes the actor.
func Go[T any](t *Tree, self *actor.PID, work func() T) {
	go func() {
		defer func() {
			if value := recover(); value != nil {
				t.Root.Send(self, crashOf(value))
			}
		}()
		t.Root.Send(self, work())
	}()
}

// Backoff is the pause after a number of failures in a row: none after the
// first, then from 100 ms, doubling up to limit.
func Backoff(failures int, limit time.Duration) time.Duration {
	if failures <= 1 {
		return 0
	}
	return min(100*time.Millisecond<<min(failures-2, 20), limit)
}

// Restart reports a child's crash and restarts it after the back-off.
func (t *Tree) Restart(parent actor.Supervisor, child *actor.PID, who messages.ActorRestarted, reason any, failures int) {
	t.Report(who, reason)
	time.AfterFunc(Backoff(failures, 5*time.Second), func() { parent.RestartChildren(child) })
}

// Report logs why an actor has to start again, and publishes that it does.
func (t *Tree) Report(who messages.ActorRestarted, reason any) {
	crash := crashOf(reason)
	t.Log.Error("actor crashed", "kind", who.Kind, "name", who.Name, "cause", crash.Cause, "stack", crash.Stack)
	t.Publish(who)
}

// guardian supervises the children of the root. It never gives up, because the
// daemon is of no use without any of them. Proto.Actor keeps each distinct
// guardian for ever, so all share one, and a child's id says who it is.
type guardian struct{ tree *Tree }

func (g guardian) HandleFailure(_ *actor.ActorSystem, parent actor.Supervisor, child *actor.PID, stats *actor.RestartStatistics, reason, _ any) {
	if stats.NumberOfFailures(5*time.Minute) == 0 {
		stats.Reset()
	}
	stats.Fail()
	kind, name, _ := strings.Cut(child.Id[:strings.LastIndex(child.Id, "$")], "/")
	g.tree.Restart(parent, child, messages.ActorRestarted{Kind: kind, Name: name}, reason, stats.FailureCount())
}
