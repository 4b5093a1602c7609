package command

import (
	"context"
	"sync"

	"triggerfish/messages"
)

// running outlasts a reload, as commands do.
var running turns

// turns lets commands run together only if they are of one level. Processes that
// are alive at once can talk through locks, pipes and futexes on any file that
// both may read, and through /proc.
type turns struct {
	mu    sync.Mutex
	level messages.Level
	count int
	over  chan struct{} // closed when count falls to 0
}

// take waits until no command of another level runs.
func (t *turns) take(ctx context.Context, level messages.Level) error {
	for {
		t.mu.Lock()
		if t.count == 0 {
			t.level, t.over = level, make(chan struct{})
		}
		if t.level == level {
			t.count++
			t.mu.Unlock()
			return nil
		}
		over := t.over
		t.mu.Unlock()
		select {
		case <-over:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (t *turns) leave() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.count--; t.count == 0 {
		close(t.over)
	}
}
