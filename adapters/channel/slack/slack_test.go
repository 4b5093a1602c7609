package slack

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"triggerfish/messages"
	"triggerfish/test/fakechat"
	fake "triggerfish/test/fakechat/slack"
)

type rig struct {
	messages.Port
	*fake.Fake
	refusal   error
	connected chan string
	arrivals  chan messages.Arrival
	ended     chan error
}

func (r *rig) Connected(as string) { r.connected <- as }

func (r *rig) Take(_ context.Context, arrivals ...messages.Arrival) error {
	for _, arrival := range arrivals {
		r.arrivals <- arrival
	}
	return r.refusal
}

func listen(t *testing.T, refusal error) *rig {
	r := &rig{Fake: fake.Start(t), refusal: refusal, connected: make(chan string, 9), arrivals: make(chan messages.Arrival, 9), ended: make(chan error, 1)}
	go func() { r.ended <- New(r.Link()).Listen(t.Context(), r) }()
	next(t, r.connected)
	return r
}

func next[T any](t *testing.T, from chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(10 * time.Second):
		t.Fatal("nothing came")
	}
	return value
}

func TestUnescape(t *testing.T) {
	for sent, typed := range map[string]string{
		" /new": "/new", "<@U0BOT> /new": "/new", "List&lt;int&gt; &amp;lt;": "List<int> &lt;",
		"<http://main.py|main.py>": "main.py", "<https://a.example/?x=1&amp;y=2>": "https://a.example/?x=1&y=2",
		"<https://a.example|here>": "here (https://a.example)", "<@U1> <#C1|general> <!here>": "@U1 #general @here",
	} {
		if got := unescape(sent, fake.BotUser); got != typed {
			t.Errorf("%q gave %q, want %q", sent, got, typed)
		}
	}
}

func TestNothingIsAcknowledgedUnlessTaken(t *testing.T) {
	full := errors.New("the disk is full")
	r := listen(t, full)
	r.Say(fakechat.Incoming{From: "U1", Text: "hello"})
	if err := next(t, r.ended); !errors.Is(err, full) || r.Confirmed() != 0 {
		t.Fatalf("ended with %v, and %d confirmed", err, r.Confirmed())
	}
}

func TestRecycledSocketIsReplacedAndCommandsArrive(t *testing.T) {
	r := listen(t, nil)
	r.Disconnect("refresh_requested")
	next(t, r.connected)
	r.Push("slash_commands", fake.Object{"command": "/triggerfish", "text": "classify INTERNAL", "user_id": "U1", "channel_id": "D1", "trigger_id": "7"})
	if got := next(t, r.arrivals); got.Text != "/classify INTERNAL" || got.Chat != "U1" || got.Group {
		t.Errorf("got %+v", got)
	}
	r.Disconnect("link_disabled")
	if failure, _ := errors.AsType[*messages.ChannelError](next(t, r.ended)); failure == nil || failure.Mishap != messages.Misconfigured {
		t.Errorf("ended with %v", failure)
	}
}

func TestForwardInThreadIsQuotedAndForeignFileIsNotFetched(t *testing.T) {
	foreign := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a foreign host was asked") }))
	defer foreign.Close()
	r := listen(t, nil)
	r.Push("events_api", fake.Object{"event": fake.Object{
		"type": "message", "user": "U1", "channel": "C1", "ts": "2.0", "thread_ts": "1.0", "parent_user_id": fake.BotUser, "text": "mine",
		"attachments": []fake.Object{{"is_share": true, "text": "theirs"}}, "files": []fake.Object{{"url_private": foreign.URL}},
	}})
	got := next(t, r.arrivals)
	if got.Text != "mine" || got.Quoted != "theirs" || got.Thread != "1.0" || !got.Mentioned {
		t.Errorf("got %+v", got)
	}
	body, _ := got.Attachments[0].Open(t.Context())
	if _, err := io.ReadAll(body); err == nil {
		t.Error("the file was read")
	}
}

func TestDraftMakesWayForWhatNoEditCanHold(t *testing.T) {
	for _, text := range []string{strings.Repeat("é", 2001), "see https://example.com"} {
		f := fake.Start(t)
		bot, post := New(f.Link()), messages.Post{To: messages.Audience{Chat: "U1"}, Text: "so far", Unfinished: true}
		id, err := bot.Send(t.Context(), post)
		post.Text = text
		if err = errors.Join(err, bot.Edit(t.Context(), id, post)); err != nil || f.Record().Sent()[0].Text != "so far" {
			t.Fatalf("the draft did not stay: %v", err)
		}
		post.Unfinished = false
		failure, _ := errors.AsType[*messages.ChannelError](bot.Edit(t.Context(), id, post))
		if failure == nil || failure.Mishap != messages.Undeliverable || len(f.Record().Sent()) != 0 {
			t.Errorf("got %v, and left %v", failure, f.Record().Sent())
		}
	}
}
