// Package trigger makes the agent act unprompted. The periodic wake-up, each
// cron job and each webhook source is an actor, and all fire in one way: a
// fresh session that reports to a conversation.
package trigger

import (
	"cmp"
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"triggerfish/actors/supervise"
	"triggerfish/config"
	"triggerfish/messages"
)

// watchEvery is how soon a jump of the wall clock is noticed.
const watchEvery = 15 * time.Second

// Sessions is where runs happen.
type Sessions interface {
	// Land commits a batch; the result is nil once it is on disk.
	Land(ctx context.Context, batch messages.Batch) <-chan error
}

// Triggers is the way to every trigger. Its methods are safe for concurrent use.
type Triggers struct {
	tree     *supervise.Tree
	store    messages.Reader
	sessions Sessions
	config   func() *config.Config
	// instructions reads TRIGGER.md, which is empty if there is none.
	instructions func() (string, error)

	live    *supervise.Roster[struct{}]
	stopped chan struct{}
}

// New makes the way to triggers, with none running.
func New(tree *supervise.Tree, store messages.Reader, sessions Sessions, cfg func() *config.Config, instructions func() (string, error)) *Triggers {
	return &Triggers{
		tree: tree, store: store, sessions: sessions, config: cfg, instructions: instructions,
		live: supervise.NewRoster[struct{}](tree, "trigger"), stopped: make(chan struct{}),
	}
}

// Start starts the triggers of the config and the stored jobs, and any that has
// left the config meanwhile, so that it can close its last run.
func (t *Triggers) Start() error {
	t.Reconfigure()
	go t.watchClock()
	var known []string // read before the jobs, so that one added meanwhile is not among them
	statesErr := t.store.Scan(messages.Range{Prefix: string(messages.TriggerStates)}, func(key string, _ []byte) bool {
		known = append(known, strings.TrimPrefix(key, string(messages.TriggerStates)))
		return true
	})
	err := messages.Jobs.Scan(t.store, messages.Range{}, func(id string, _ messages.Job) bool {
		t.spawn(id, false)
		return true
	})
	if err := cmp.Or(statesErr, err); err != nil {
		return err
	}
	for _, name := range known {
		t.spawn(name, true)
	}
	return nil
}

// Reconfigure brings the triggers of the config up to date. Calls must not overlap.
func (t *Triggers) Reconfigure() {
	for name := range t.config().Scheduler.Triggers {
		t.spawn(name, true)
	}
	t.reviewAll()
}

// Stop stops the actors. Runs under way are recorded at the next start.
func (t *Triggers) Stop() {
	close(t.stopped)
	for name := range t.live.All {
		t.live.Retire(name)
	}
}

func (t *Triggers) spawn(name string, configured bool) {
	var started atomic.Bool
	t.live.Spawn(name, struct{}{}, func() actor.Actor {
		return &triggerActor{Triggers: t, name: name, configured: configured, restarted: started.Swap(true)}
	})
}

func (t *Triggers) reviewAll() {
	for name := range t.live.All {
		t.live.Send(name, review{})
	}
}

// watchClock makes up for timers, which stand still while a laptop sleeps and
// take no notice when the clock is set.
func (t *Triggers) watchClock() {
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for last := time.Now(); ; {
		select {
		case <-t.stopped:
			return
		case <-ticker.C:
		}
		if now := time.Now(); (now.Round(0).Sub(last.Round(0)) - now.Sub(last)).Abs() > time.Second {
			last = now
			t.reviewAll()
		}
	}
}

// Observe tells a trigger that its run has ended.
func (t *Triggers) Observe(event messages.Event) {
	if e, ok := event.(messages.Reported); ok {
		t.live.Send(e.Session.Trigger(), review{})
	}
}

// ask sends a request to a trigger's actor, and returns missing if there is none.
func ask[T any](ctx context.Context, t *Triggers, name string, request T, missing error) error {
	pid := t.live.Find(name)
	if pid == nil {
		return missing
	}
	return supervise.Request(ctx, t.tree, pid, request)
}
