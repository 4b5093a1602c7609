package chaos

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"triggerfish/adapters/gateway/client"
	"triggerfish/messages"
	"triggerfish/test/fakechat"
	"triggerfish/test/fakehook"
)

const (
	chatters      = 6
	turnsInAVisit = 6
)

// startLoad has work come through every door until stop is called. A sender that
// meets a dead daemon tries something else: only what was accepted counts.
func (w *world) startLoad() (stop func()) {
	ctx, cancel := context.WithCancel(w.t.Context())
	var senders sync.WaitGroup
	every := func(ctx context.Context, pause time.Duration, send func(context.Context)) {
		for ; ctx.Err() == nil; time.Sleep(pause) {
			send(ctx)
		}
	}
	for range chatters {
		name := "chat-" + w.newTag()
		senders.Go(func() {
			every(ctx, 20*time.Millisecond, func(ctx context.Context) {
				if w.visit(ctx, name) {
					name = "chat-" + w.newTag()
				}
			})
		})
	}
	senders.Go(func() { every(ctx, 150*time.Millisecond, w.sayOnTelegram) })
	senders.Go(func() { every(ctx, 150*time.Millisecond, w.postWebhook) })
	senders.Go(func() { every(ctx, 150*time.Millisecond, w.addJob) })
	go every(w.t.Context(), 20*time.Millisecond, w.watchTerminal)
	return func() {
		cancel()
		senders.Wait()
	}
}

func (w *world) newTag() (tag string) {
	w.with(func() {
		w.serial++
		tag = "t" + strconv.Itoa(w.serial)
	})
	return tag
}

func (w *world) accept(t task) { w.with(func() { w.accepted = append(w.accepted, t) }) }

// visit has some turns in a conversation, and reports whether it had them all.
func (w *world) visit(ctx context.Context, name string) bool {
	chat, err := client.OpenChat(ctx, w.home.Dir, "", name)
	if err != nil {
		return false
	}
	defer chat.Close()
	kinds := []string{"plain", "plain", "stamp", "stamp", "stamp", "delegate", "delegate", "team", "secret", "/compact"}
	for range turnsInAVisit {
		next := task{door: "chat", kind: kinds[w.roll(len(kinds))], tag: w.newTag(), place: name}
		frame := messages.Frame{Type: messages.FrameMessage, ID: next.tag, Content: next.kind + " " + next.tag}
		if next.kind == "/compact" {
			frame.Content = next.kind
		}
		for err = chat.Send(ctx, frame); err == nil && (frame.ID != next.tag || !frame.Type.Ends()); {
			frame, err = chat.Next(ctx)
			w.watchLabel(name, frame)
			if frame.Type == messages.FrameAccepted && frame.ID == next.tag && next.kind != "/compact" {
				w.accept(next)
			}
		}
		if err != nil {
			return false
		}
	}
	return true
}

// watchLabel compares the label at each connection with the highest seen before it.
func (w *world) watchLabel(name string, frame messages.Frame) {
	w.with(func() {
		level := frame.Label().Level
		if frame.Type == messages.FrameConnected && level < w.levels[name] {
			w.t.Errorf("the label of %s fell from %s to %s", name, w.levels[name], level)
		}
		w.levels[name] = max(w.levels[name], level)
	})
}

func (w *world) sayOnTelegram(context.Context) {
	switch w.roll(30) {
	case 0:
		w.telegram.Record().FailNext(fakechat.Outage)
	case 1:
		w.telegram.Record().FailNext(fakechat.Throttle)
	case 2:
		w.telegram.Drop()
	}
	next := task{door: "telegram", kind: "plain", tag: w.newTag(), place: person(w.roll(people))}
	w.telegram.Say(fakechat.Incoming{From: next.place, Text: "plain " + next.tag})
	if w.accept(next); w.roll(10) == 0 {
		w.telegram.Repeat()
	}
}

// postWebhook sends one delivery until it hears that it is stored, as a sender would.
func (w *world) postWebhook(ctx context.Context) {
	next := task{door: "webhook", kind: "stamp", tag: w.newTag(), place: messages.WebhookPrefix + "ci"}
	delivery := fakehook.Dated(hookSecret, time.Now(), fmt.Sprintf(`"stamp %s"`, next.tag))
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		if address := w.home.Address(); address != "" {
			if answer, _ := delivery.Post(http.DefaultClient, address, "ci"); answer.Status == http.StatusOK || answer.Status == http.StatusConflict {
				w.accept(next)
				return
			}
		}
	}
}

func (w *world) addJob(ctx context.Context) {
	next := task{door: "job", kind: "stamp", tag: w.newTag()}
	job := messages.Job{At: time.Now().Add(time.Second), Channel: messages.Terminal, Task: "stamp " + next.tag}
	if w.roll(2) == 0 {
		next.kind, job.Task, job.Text = "plain", "", "done "+next.tag+"."
	}
	if added, err := call(ctx, w, messages.AddJob, job); err == nil {
		next.place = added.ID
		w.accept(next)
	}
}

// watchTerminal hears what background runs report.
func (w *world) watchTerminal(ctx context.Context) {
	chat, err := client.OpenChat(ctx, w.home.Dir, "", "")
	if err != nil {
		return
	}
	defer chat.Close()
	for frame, err := chat.Next(ctx); err == nil; frame, err = chat.Next(ctx) {
		if done := donePattern.FindStringSubmatch(frame.Message); done != nil {
			w.with(func() { w.notified[done[1]]++ })
		}
	}
}

func call[P, R any](ctx context.Context, w *world, method messages.Method[P, R], params P) (result R, err error) {
	daemon, err := client.Dial(ctx, w.home.Dir)
	if err != nil {
		return result, err
	}
	defer daemon.Close()
	return client.Call(ctx, daemon, method, params)
}
