package discord_test

import (
	"context"
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"
	"time"

	"triggerfish/adapters/channel/discord"
	"triggerfish/config"
	"triggerfish/messages"
	"triggerfish/test/fakechat"
	fake "triggerfish/test/fakechat/discord"
)

const ann, bob = "100000000000000001", "100000000000000002"

// rig is an adapter between the fake and a stand-in for the channel actor.
type rig struct {
	*testing.T
	messages.Port
	fake      *fake.Fake
	adapter   *discord.Adapter
	bookmark  string
	seen      map[string]bool
	arrivals  chan messages.Arrival
	connected chan string
	ended     chan error
	failOnce  chan error
}

func start(t *testing.T) *rig {
	t.Parallel()
	r := &rig{
		T: t, fake: fake.Start(t), seen: map[string]bool{}, arrivals: make(chan messages.Arrival, 300),
		connected: make(chan string, 4), ended: make(chan error, 1), failOnce: make(chan error, 1),
	}
	r.restart()
	return r
}

func (r *rig) restart() {
	r.adapter = discord.New(config.Link{Token: fake.Token, Endpoint: r.fake.Endpoint()})
}
func (r *rig) Connected(as string)             { r.connected <- as }
func (r *rig) Bookmark(string) (string, error) { return r.bookmark, nil }
func (r *rig) SetBookmark(_, value string)     { r.bookmark = value }

func (r *rig) Take(_ context.Context, arrivals ...messages.Arrival) error {
	if len(r.failOnce) > 0 && len(arrivals) > 0 {
		return <-r.failOnce
	}
	for _, arrival := range arrivals {
		if !r.seen[arrival.ID] {
			r.seen[arrival.ID] = true
			r.arrivals <- arrival
		}
	}
	return nil
}

func next[T any](r *rig, from chan T) (value T) {
	r.Helper()
	select {
	case value = <-from:
	case <-time.After(20 * time.Second):
		r.Fatalf("no %T came", value)
	}
	return value
}

func (r *rig) listen()         { go func() { r.ended <- r.adapter.Listen(r.Context(), r) }() }
func (r *rig) connect()        { r.Helper(); r.listen(); next(r, r.connected) }
func (r *rig) say(text string) { r.fake.Say(fakechat.Incoming{From: ann, Text: text}) }

func (r *rig) expect(text string) messages.Arrival {
	r.Helper()
	got := next(r, r.arrivals)
	if got.Text != text {
		r.Fatalf("%q arrived, want %q", got.Text, text)
	}
	return got
}

func (r *rig) failure(err error, want messages.Mishap) *messages.ChannelError {
	r.Helper()
	failure, ok := errors.AsType[*messages.ChannelError](err)
	if !ok || failure.Mishap != want {
		r.Fatalf("got %#v, want mishap %d", err, want)
	}
	return failure
}

func TestResumeReplaysWhatWasMissed(t *testing.T) {
	for name, cut := range map[string]func(*rig){
		"dropped":            func(r *rig) { r.fake.Drop() },
		"asked to reconnect": func(r *rig) { r.fake.AskToReconnect() },
		"missed heartbeats":  func(r *rig) { r.fake.Stall() },
		"not stored":         func(r *rig) { r.failOnce <- &messages.ChannelError{Cause: "the disk is full"} },
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			r.connect()
			cut(r)
			r.say("missed")
			_ = r.failure(next(r, r.ended), messages.Unreachable)
			if r.fake.Confirmed() != 0 {
				t.Error("it confirmed a message that was not stored")
			}
			r.restart()
			r.connect()
			if r.expect("missed"); r.fake.Sessions() != 1 {
				t.Error("it did not resume")
			}
		})
	}
}

func TestNewSessionCatchesUpInOrder(t *testing.T) {
	r := start(t)
	r.connect()
	r.say("before")
	r.expect("before")
	r.fake.Expire()
	_ = next(r, r.ended)
	for i := range 250 {
		r.say(strconv.Itoa(i))
	}
	r.restart()
	r.listen()
	_ = r.failure(next(r, r.ended), messages.Unreachable) // the resume is refused
	r.failOnce <- errors.New("the disk is full")
	r.connect()
	_ = next(r, r.ended) // and the first catch-up fails
	r.say("250")
	r.connect()
	for i := range 251 {
		r.expect(strconv.Itoa(i))
	}
}

func TestCloseCodesThatNeedTheOwner(t *testing.T) {
	for code, advice := range map[int]string{4004: "botToken", 4014: "Message Content Intent"} {
		t.Run(advice, func(t *testing.T) {
			r := start(t)
			r.fake.Refuse(code)
			r.listen()
			if got := r.failure(next(r, r.ended), messages.Misconfigured); !strings.Contains(got.Advice, advice) || len(r.connected) > 0 {
				t.Errorf("advice %q, connected %d times", got.Advice, len(r.connected))
			}
		})
	}
}

func TestThreadsRepliesAndForwards(t *testing.T) {
	r := start(t)
	r.connect()
	r.fake.Say(fakechat.Incoming{From: bob, Group: fake.Channel, Text: "beep", FromBot: true})
	r.fake.Say(fakechat.Incoming{From: bob, Group: fake.Channel, Text: "aside"})
	aside := r.expect("aside")
	if aside.Chat != fake.Channel || aside.Thread != "" || aside.Mentioned {
		t.Errorf("in a channel: %+v", aside)
	}
	r.fake.Say(fakechat.Incoming{From: ann, Group: fake.Thread, Mention: true, Text: "/new", ReplyTo: aside.ID})
	if got := r.expect("/new"); got.Chat != fake.Channel || got.Thread != fake.Thread || !got.Mentioned || got.Quoted != "aside" {
		t.Errorf("in a thread: %+v", got)
	}
	id, err := r.adapter.Send(t.Context(), messages.Post{To: messages.Audience{Chat: fake.Channel, Thread: fake.Thread, Group: true}, Text: "ours"})
	if err != nil || r.fake.Record().Sent()[0].To != fake.Thread {
		t.Fatal(err, r.fake.Record().Sent())
	}
	r.fake.Say(fakechat.Incoming{From: ann, Group: fake.Thread, Text: "why", ReplyTo: id})
	if got := r.expect("why"); got.InReplyTo != id || !got.Mentioned || got.Quoted != "" {
		t.Errorf("a reply to the bot: %+v", got)
	}
	r.fake.Deliver(fake.Message{ChannelID: fake.Channel, Author: fake.User{ID: ann}, Snapshots: []fake.Snapshot{{Message: fake.Message{Content: "theirs"}}}})
	if got := r.expect(""); got.Quoted != "theirs" {
		t.Errorf("a forward: %+v", got)
	}
}

func TestAttachmentsComeOnlyFromDiscord(t *testing.T) {
	r := start(t)
	r.connect()
	file := fakechat.Incoming{From: ann, File: &fakechat.File{Name: "a.txt", Data: []byte("hello")}}
	r.fake.Say(file)
	body, err := r.expect("").Attachments[0].Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	if data, _ := io.ReadAll(body); string(data) != "hello" {
		t.Errorf("got %q", data)
	}
	other := fake.Start(t)
	other.Say(file)
	elsewhere := strings.TrimSuffix(other.Endpoint(), "/api/v10") + "/attachments/0"
	r.fake.Deliver(fake.Message{ChannelID: fake.Channel, Author: fake.User{ID: ann}, Attachments: []fake.Attachment{{URL: elsewhere}}})
	if _, err := r.expect("").Attachments[0].Open(t.Context()); err == nil {
		t.Error("it fetched from another host")
	}
	r.fake.Say(fakechat.Incoming{From: ann, Voice: true})
	if got := r.expect(""); got.Unreadable != "a voice note" {
		t.Errorf("a voice message: %+v", got)
	}
}

func TestSends(t *testing.T) {
	r := start(t)
	send := func(chat string, file *messages.File) error {
		_, err := r.adapter.Send(t.Context(), messages.Post{To: messages.Audience{Chat: chat}, Key: "1-0", Text: "@everyone https://example.com", Plain: true, File: file})
		return err
	}
	if err := errors.Join(send(ann, nil), send(ann, nil), send(fake.Channel, &messages.File{Name: "a.txt", Data: []byte("a")})); err != nil {
		t.Fatal(err)
	}
	if sent := r.fake.Record().Sent(); len(sent) != 2 || sent[0].To != ann || sent[0].Pings || sent[0].Previews || sent[1].To != fake.Channel || sent[1].File.Name != "a.txt" {
		t.Errorf("sent %+v", sent)
	}
	r.fake.Record().FailNext(fakechat.Outage, fakechat.Throttle, fakechat.Blocked)
	_ = r.failure(send(ann, nil), messages.Unreachable)
	if wait := r.failure(send(ann, nil), messages.Throttled).RetryAfter; wait != fakechat.RetryAfter {
		t.Errorf("told to wait %v", wait)
	}
	_ = r.failure(send(ann, nil), messages.Undeliverable)
	_ = r.failure(send("#general", nil), messages.Undeliverable)
	_ = r.failure(send(ann, &messages.File{Name: "big", Data: make([]byte, 10<<20+1)}), messages.Undeliverable)
}
