package supervise

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// Ask is a request that an actor answers, from whichever incarnation hears it.
type Ask[T any] struct {
	Request T
	Reply   chan<- error
}

// errNoAnswer says that an actor stopped or crashed before it answered.
var errNoAnswer = errors.New("the daemon did not confirm that in time: check whether it took effect")

// Request sends an [Ask] and waits for its answer.
func Request[T any](ctx context.Context, t *Tree, to *actor.PID, request T) error {
	reply := make(chan error, 1)
	t.Root.Send(to, Ask[T]{request, reply})
	select {
	case err := <-reply:
		return err
	case <-time.After(30 * time.Second):
		return errNoAnswer
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Await takes the next value from a channel, unless ctx ends first.
func Await[T any](ctx context.Context, from <-chan T) (value T, err error) {
	select {
	case value = <-from:
		return value, nil
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

// Outcome is [Await] for a result that is itself an error.
func Outcome(ctx context.Context, result <-chan error) error {
	return cmp.Or(Await(ctx, result))
}
