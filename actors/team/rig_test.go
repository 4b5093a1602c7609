package team

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"triggerfish/actors/router"
	"triggerfish/actors/session"
	"triggerfish/actors/supervise"
	"triggerfish/config"
	"triggerfish/messages"
	"triggerfish/test/fakestore"
)

// play is a member's model. heard is the last thing in its history.
type play func(ctx context.Context, role, heard string) (messages.ModelReply, error)

func say(text string) (messages.ModelReply, error) { return messages.ModelReply{Text: text}, nil }

func use(tool string, args map[string]string) (messages.ModelReply, error) {
	text, err := json.Marshal(args)
	return messages.ModelReply{Calls: []messages.ToolCall{{ID: "1", Name: tool, Args: string(text)}}}, err
}

// relay is a leader who ends the team with the first news of the worker.
func relay(heard string) (messages.ModelReply, error) {
	if strings.Contains(heard, "worker has") {
		return use("team_disband", map[string]string{"result": heard})
	}
	return say("")
}

// rig is teams over real sessions and a fake store, inside a synctest bubble.
type rig struct {
	*Teams
	t        testing.TB
	settle   func() // waits until every actor is idle
	play     play
	store    fakestore.Store
	sessions *session.Directory
	id       string
	// observe, if set, sees each event inside the actor that publishes it.
	observe func(messages.Event)

	world atomic.Pointer[session.World]
	calls atomic.Int64
}

func (r *rig) Window(messages.Level, messages.ModelRef) int { return 100_000 }

func (r *rig) Complete(ctx context.Context, call router.Call) (messages.ModelReply, error) {
	r.calls.Add(1)
	id := string(call.Session)
	return r.play(ctx, id[strings.LastIndex(id, ".")+1:], call.Request.History[len(call.Request.History)-1].Text)
}

func onRig(t *testing.T, model play, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, settle: synctest.Wait, play: model}
		r.boot()
		defer time.Sleep(time.Minute) // for Proto.Actor's dead-letter timer
		defer r.halt()
		test(t, r)
	})
}

func (r *rig) boot() {
	cfg := &config.Config{
		Liveness:  30 * time.Second,
		Scheduler: config.Scheduler{Zone: time.UTC},
		Channels:  map[string]config.Channel{messages.Terminal: {Level: messages.Confidential}},
		Agents:    config.Agents{Default: "main", ByID: map[string]config.Agent{"main": {ID: "main", Ceiling: messages.Restricted}}},
	}
	world := &session.World{Config: cfg, Models: r, Identity: func(string, messages.Role) (string, error) { return "", nil }}
	tree := supervise.NewTree(slog.New(slog.DiscardHandler))
	sessions := session.NewDirectory(tree, &r.store, r.world.Load)
	teams := New(tree, &r.store, sessions, func() *config.Config { return r.world.Load().Config })
	secret := messages.NewTool("secret", "", messages.Owner, func(context.Context, messages.Caller, struct{}) (messages.Plan, error) {
		return messages.Plan{
			Access: messages.Access{Reads: messages.Label{Level: messages.Confidential}},
			Run:    func(context.Context) (messages.Result, error) { return messages.Result{Text: "CANARY"}, nil },
		}, nil
	})
	tools := append(append(teams.Tools(), sessions.Tools(teams.Open)...), secret)
	world.Tools = func() []messages.Tool { return tools }
	r.world.Store(world)
	tree.Subscribe(func(event messages.Event) {
		sessions.Observe(event)
		teams.Observe(event)
		if r.observe != nil {
			r.observe(event)
		}
	})
	r.Teams, r.sessions = teams, sessions
	sessions.Start()
	r.check(teams.Start())
	r.settle()
}

func (r *rig) halt() {
	r.Stop()
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	r.sessions.Stop(ended)
	r.settle()
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func pair() messages.TeamPlan {
	return messages.TeamPlan{Name: "pair", Task: "the task", Members: []messages.MemberPlan{
		{Role: "Worker", InitialTask: "work"}, {Role: "lead", IsLead: true},
	}}
}

func (r *rig) create(plan messages.TeamPlan) {
	r.t.Helper()
	status, err := r.Create(r.t.Context(), messages.TeamRequest{TeamPlan: plan})
	r.check(err)
	r.id = status.ID
	r.settle()
}

// after lets time pass, and checks the team's state.
func (r *rig) after(wait time.Duration, want messages.TeamState) messages.TeamStatus {
	r.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	status, err := r.Status(r.t.Context(), messages.TeamOrder{Team: r.id})
	if r.check(err); status.State != want {
		r.t.Fatalf("the team is %+v, want %s", status, want)
	}
	return status
}

// told is all that has been posted to the terminal.
func (r *rig) told() string {
	held, err := messages.Outbox.List(&r.store, messages.Terminal+"/")
	r.check(err)
	var text string
	for _, out := range held {
		text += out.Label.String() + ": " + out.Text + "\n"
	}
	return text
}
