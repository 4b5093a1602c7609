package supervise

import (
	"context"
	"errors"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"triggerfish/messages"
)

// Self is one incarnation of an actor, as its own goroutines and timers reach it.
type Self struct {
	// Ctx ends with the incarnation.
	Ctx  context.Context
	End  context.CancelFunc
	tree *Tree
	pid  *actor.PID
}

// Task is a function for an actor to run inside Receive.
type Task struct {
	ctx context.Context
	do  func()
}

// Run runs the task, unless the incarnation that it was for has ended.
func (t Task) Run() {
	if t.ctx.Err() == nil {
		t.do()
	}
}

// Incarnate is for an actor that has just started. It must call End as it stops or restarts.
func (t *Tree) Incarnate(c actor.Context) Self {
	ctx, end := context.WithCancel(context.Background())
	return Self{ctx, end, t, c.Self()}
}

// Inside has the actor run a function. It may be called from any goroutine.
func (s *Self) Inside(do func()) { s.tree.Root.Send(s.pid, Task{s.Ctx, do}) }

// After has the actor run a function later.
func (s *Self) After(wait time.Duration, do func()) *time.Timer {
	return time.AfterFunc(wait, func() { s.Inside(do) })
}

// Outside runs work outside Receive, and then what it returns inside.
func (s *Self) Outside(work func() (then func())) {
	Go(s.tree, s.pid, func() Task { return Task{s.Ctx, work()} })
}

// Journal lands an actor's batches in order, and keeps trying while the store
// cannot be written. So the actor can change its state first and not wait.
type Journal struct {
	Self  *Self
	Land  func(context.Context, messages.Batch) <-chan error
	queue []entry
}

type entry struct {
	batch messages.Batch
	then  func()
}

// Commit queues a batch. then, if not nil, runs inside Receive once it has landed.
func (j *Journal) Commit(batch messages.Batch, then func()) {
	if j.queue = append(j.queue, entry{batch, then}); len(j.queue) == 1 {
		j.landFirst()
	}
}

func (j *Journal) landFirst() {
	first := j.queue[0]
	landed := j.Land(j.Self.Ctx, first.batch)
	j.Self.Outside(func() func() {
		select {
		case err := <-landed:
			if err != nil && !errors.Is(err, messages.ErrDuplicate) {
				return func() { j.Self.After(time.Second, j.landFirst) }
			}
		case <-j.Self.Ctx.Done():
		}
		return func() {
			if j.queue = j.queue[1:]; len(j.queue) > 0 {
				j.landFirst()
			}
			if first.then != nil {
				first.then()
			}
		}
	})
}

// Ask is a request that an actor answers, from whichever incarnation hears it.
type Ask[T any] struct {
	Request T
	Reply   chan<- error
}

// ErrNoAnswer says that an actor stopped or crashed before it answered.
var ErrNoAnswer = errors.New("the daemon did not confirm that in time: check whether it took effect")

// Request sends an [Ask] and waits for its answer.
func Request[T any](ctx context.Context, t *Tree, to *actor.PID, request T) error {
	reply := make(chan error, 1)
	t.Root.Send(to, Ask[T]{request, reply})
	select {
	case err := <-reply:
		return err
	case <-time.After(30 * time.Second):
		return ErrNoAnswer
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Settle waits until the last incarnation's commits have landed.
func (j *Journal) Settle() {
	if err := <-j.Land(j.Self.Ctx, messages.Batch{}); j.Self.Ctx.Err() == nil {
		Must(err)
	}
}
