package supervise

import (
	"context"
	"errors"
	"time"

	"triggerfish/messages"
)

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
		if err := Outcome(j.Self.Ctx, landed); err != nil && !errors.Is(err, messages.ErrDuplicate) {
			return func() { j.Self.After(time.Second, j.landFirst) }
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

// Settle waits until the last incarnation's commits have landed.
func (j *Journal) Settle() {
	if err := <-j.Land(j.Self.Ctx, messages.Batch{}); j.Self.Ctx.Err() == nil {
		Must(err)
	}
}
