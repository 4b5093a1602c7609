package session

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"triggerfish/actors/router"
	"triggerfish/actors/supervise"
	"triggerfish/config"
	"triggerfish/messages"
	"triggerfish/test/fakestore"
)

type modelFunc func(context.Context, router.Call) (messages.ModelReply, error)

func (f modelFunc) Complete(ctx context.Context, call router.Call) (messages.ModelReply, error) {
	return f(ctx, call)
}

func (modelFunc) Window(messages.Level, messages.ModelRef) int { return 100_000 }

// usesToolThenEchoes calls the tool that the user names, and repeats its result.
func usesToolThenEchoes(_ context.Context, call router.Call) (messages.ModelReply, error) {
	last := call.Request.History[len(call.Request.History)-1]
	for _, tool := range call.Request.Tools {
		if last.Speaker == messages.FromUser && last.Text == tool.Name {
			return messages.ModelReply{Calls: []messages.ToolCall{{ID: "1", Name: tool.Name}}}, nil
		}
	}
	return messages.ModelReply{Text: last.Text}, nil
}

func testWorld(clearance messages.Level, model modelFunc, tools ...messages.Tool) *World {
	return &World{
		Config: &config.Config{
			Liveness:  30 * time.Second,
			Scheduler: config.Scheduler{Zone: time.UTC},
			Channels:  map[string]config.Channel{messages.Terminal: {Level: clearance}},
			Agents:    config.Agents{Default: "main", ByID: map[string]config.Agent{"main": {Ceiling: messages.Restricted}}},
		},
		Models: model, Tools: func() []messages.Tool { return tools },
		Identity: func(string, messages.Role) (string, error) { return "", nil },
		Spill:    func(context.Context, messages.Caller, string) (string, error) { return "spilled.txt", nil },
	}
}

func testTool(name string, access messages.Access, run func(context.Context) string) messages.Tool {
	return messages.NewTool(name, "", messages.Owner, func(context.Context, messages.Caller, struct{}) (messages.Plan, error) {
		return messages.Plan{Access: access, Run: func(ctx context.Context) (messages.Result, error) {
			return messages.Result{Text: run(ctx)}, nil
		}}, nil
	})
}

func reads(level messages.Level) messages.Access {
	return messages.Access{Reads: messages.Label{Level: level}}
}

// rig is a directory on a fake store, for use inside a synctest bubble.
type rig struct {
	*Directory
	t       *testing.T
	store   *fakestore.Store
	current atomic.Pointer[World]

	mu     sync.Mutex
	events []messages.Event
}

func newRig(t *testing.T, world *World) *rig {
	r := &rig{t: t, store: &fakestore.Store{}}
	r.current.Store(world)
	r.boot()
	t.Cleanup(func() {
		r.halt()
		time.Sleep(time.Minute) // for Proto.Actor's dead-letter timer
	})
	return r
}

func (r *rig) boot() {
	tree := supervise.NewTree(slog.New(slog.DiscardHandler))
	tree.Subscribe(func(event messages.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, event)
	})
	r.Directory = NewDirectory(tree, r.store, r.current.Load)
	r.Start()
	synctest.Wait()
}

// halt stops the sessions wherever they are.
func (r *rig) halt() {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	r.Stop(ended)
	synctest.Wait()
}

func (r *rig) send(text string) error {
	in, err := r.Open("", "")
	if err != nil {
		return err
	}
	in.Text, in.Ref = text, text
	defer synctest.Wait()
	return r.Deliver(r.t.Context(), in)
}

func (r *rig) say(text string) {
	r.t.Helper()
	if err := r.send(text); err != nil {
		r.t.Fatal(err)
	}
}

func seen[E messages.Event](r *rig) (events []E) {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, event := range r.events {
		if e, ok := event.(E); ok {
			events = append(events, e)
		}
	}
	return events
}

// ending is how the message with this text ended, which it must have done once.
func (r *rig) ending(text string) messages.TurnEnded {
	r.t.Helper()
	var found []messages.TurnEnded
	for _, ended := range seen[messages.TurnEnded](r) {
		if ended.Ref == text {
			found = append(found, ended)
		}
	}
	if len(found) != 1 {
		r.t.Fatalf("%q ended %d times, want once", text, len(found))
	}
	return found[0]
}

func (r *rig) expect(text string, outcome messages.Outcome, part string) {
	r.t.Helper()
	if ended := r.ending(text); ended.Outcome != outcome || !strings.Contains(ended.Reply.Text, part) {
		r.t.Fatalf("%q ended %s with %q, want %s with %q", text, ended.Outcome, ended.Reply.Text, outcome, part)
	}
}
