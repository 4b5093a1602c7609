package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mymmrac/telego"

	"triggerfish/config"
	"triggerfish/messages"
	"triggerfish/test/fakechat"
	fake "triggerfish/test/fakechat/telegram"
)

var me = &telego.User{ID: fake.BotID, Username: fake.Username}

func botAt(endpoint string) *Bot { return New(config.Link{Token: fake.Token, Endpoint: endpoint}) }

func inGroup(fields string) json.RawMessage {
	return json.RawMessage(`{"message_id":1,"date":1,"chat":{"id":-5,"type":"supergroup"},"from":{"id":9,"first_name":"A"},` + fields + `}`)
}

func TestRead(t *testing.T) {
	type arrival = messages.Arrival
	const forward = `"forward_origin":{"type":"hidden_user","date":1,"sender_user_name":"B"}`
	for fields, want := range map[string]*arrival{
		`"text":"😀 @Reef_Bot hi","entities":[{"type":"mention","offset":3,"length":9}]`:              {Text: "😀  hi", Mentioned: true},
		`"text":"@reef_bot2 hi","entities":[{"type":"mention","offset":0,"length":10}]`:              {Text: "@reef_bot2 hi"},
		`"text":"hi","entities":[{"type":"mention","offset":1,"length":99}]`:                         {Text: "hi"},
		`"text":"/classify@REEF_bot internal"`:                                                       {Text: "/classify internal", Mentioned: true},
		`"text":"/start payload"`:                                                                    {Text: "/help"},
		`"text":"/home/a@b is full"`:                                                                 {Text: "/home/a@b is full"},
		`"text":"/new@other_bot"`:                                                                    nil,
		`"new_chat_title":"x"`:                                                                       nil,
		`"text":"hi","from":{"id":8,"is_bot":true}`:                                                  nil,
		`"text":"/new",` + forward:                                                                   {Quoted: "/new"},
		`"text":"/new","via_bot":{"id":8}`:                                                           {Quoted: "/new"},
		`"text":"hi","forward_origin":{"type":"new kind"}`:                                           {Unreadable: "this kind of message"},
		`"caption":"hi","voice":{}`:                                                                  {Text: "hi", Unreadable: "a voice note"},
		`"text":"hi","message_thread_id":4,"reply_to_message":{"from":{"id":8},"text":"theirs"}`:     {Text: "hi", Quoted: "theirs"},
		`"text":"hi","quote":{"text":"mine"},"reply_to_message":{"message_id":3,"from":{"id":7000}}`: {Text: "hi", InReplyTo: "3", Mentioned: true},
		`"text":"hi","quote":{"text":"mine"},"external_reply":{"origin":{"type":"user","sender_user":{"id":7000}}}`:                  {Text: "hi"},
		`"text":"hi","is_topic_message":true,"message_thread_id":4,"reply_to_message":{"from":{"id":7000},"forum_topic_created":{}}`: {Text: "hi", Thread: "4"},
	} {
		got, ok := botAt("").read(me, inGroup(fields))
		if want != nil {
			want.ID, want.Chat, want.Group, want.Sender, want.SenderName = "7000/-5/1", "-5", true, "9", "A"
		}
		if ok != (want != nil) || ok && !reflect.DeepEqual(got, *want) {
			t.Errorf("%s:\n got %+v (%t)\nwant %+v", fields, got, ok, want)
		}
	}
}

func TestWhoSpeaksAsAChatIsNobody(t *testing.T) {
	got, ok := botAt("").read(me, inGroup(`"text":"hi","sender_chat":{"id":-5,"title":"Reef"}`))
	if !ok || got.Sender != "" || got.SenderName != "Reef" {
		t.Errorf("got %+v (%t)", got, ok)
	}
}

func TestOnlyAForwardsFilesAreSomebodyElses(t *testing.T) {
	for more, want := range map[string]bool{`"forward_origin":{"type":"hidden_user"}`: true, `"reply_to_message":{"text":"theirs"}`: false} {
		if got, _ := botAt("").read(me, inGroup(`"photo":[{"width":90}],`+more)); got.Attachments[0].Forwarded != want {
			t.Errorf("%s: got %+v", more, got)
		}
	}
}

func TestPhotoIsTheLargestThatModelsTake(t *testing.T) {
	got, _ := botAt("").read(me, inGroup(`"photo":[{"width":90,"file_size":1},{"width":1280,"file_size":2},{"height":2560,"file_size":3}]`))
	if len(got.Attachments) != 1 || got.Attachments[0].Size != 2 {
		t.Errorf("got %+v", got.Attachments)
	}
}

type port struct {
	messages.Port
	connected func()
	take      func([]messages.Arrival) error
}

func (p port) Connected(string) {
	if p.connected != nil {
		p.connected()
	}
}

func (p port) Take(_ context.Context, arrivals ...messages.Arrival) error {
	if len(arrivals) == 0 {
		return nil
	}
	return p.take(arrivals)
}

func TestBatchIsConfirmedOnlyOnceTaken(t *testing.T) {
	server := fake.Start(t)
	server.Say(fakechat.Incoming{From: "9", File: &fakechat.File{Name: "a.txt", Data: []byte("file")}})
	server.SayJSON(string(inGroup(`"forward_origin":{"type":"new kind"}`)))
	bot, full := botAt(server.URL), errors.New("the disk is full")
	var sizes, confirmed []int
	p := port{take: func(arrivals []messages.Arrival) error {
		if sizes, confirmed = append(sizes, len(arrivals)), append(confirmed, server.Confirmed()); len(sizes) != 2 {
			return full
		}
		body, err := arrivals[0].Attachments[0].Open(t.Context())
		if err != nil {
			return err
		}
		defer body.Close()
		if data, _ := io.ReadAll(body); string(data) != "file" {
			t.Errorf("the file holds %q", data)
		}
		server.Say(fakechat.Incoming{From: "9", Text: "next"})
		return nil
	}}
	for range 2 {
		if err := bot.Listen(t.Context(), p); !errors.Is(err, full) {
			t.Fatal(err)
		}
	}
	if !slices.Equal(sizes, []int{2, 2, 1}) || !slices.Equal(confirmed, []int{0, 0, 2}) {
		t.Errorf("batches of %v, with %v confirmed", sizes, confirmed)
	}
}

func TestMenuIsOffered(t *testing.T) {
	server := fake.Start(t)
	botAt(server.URL).offerCommands(t.Context())
	if !slices.Contains(server.Commands(), "new") {
		t.Errorf("the menu is %v", server.Commands())
	}
}

func wantMishap(t *testing.T, err error, want messages.Mishap, cause string) {
	t.Helper()
	failure, ok := errors.AsType[*messages.ChannelError](err)
	if !ok || failure.Mishap != want || !strings.Contains(failure.Cause, cause) || strings.Contains(failure.Cause, fake.Token) {
		t.Errorf("got %#v, want mishap %d about %q", err, want, cause)
	}
}

func TestSecondPollerIsReported(t *testing.T) {
	server := fake.Start(t)
	ended := make(chan error, 2)
	for range 2 {
		go func() { ended <- botAt(server.URL).Listen(t.Context(), port{}) }()
	}
	wantMishap(t, <-ended, messages.Unreachable, "another program")
}

type hanging struct{}

func (hanging) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestHungPollEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bot, start := botAt("http://127.0.0.1"), time.Now()
		bot.client.Transport = hanging{}
		_, err := bot.poll(t.Context(), 0, pollLasts)
		if wantMishap(t, err, messages.Unreachable, "in time"); time.Since(start) != 35*time.Second {
			t.Errorf("it took %v", time.Since(start))
		}
	})
}

func TestFailuresToConnect(t *testing.T) {
	server := fake.Start(t)
	p := port{connected: func() { t.Error("connected") }}
	wantMishap(t, New(config.Link{Token: "oops", Endpoint: server.URL}).Listen(t.Context(), p), messages.Misconfigured, "35 characters")
	server.Record().Revoke()
	wantMishap(t, botAt(server.URL).Listen(t.Context(), p), messages.Misconfigured, "rejected")
	server.Close()
	wantMishap(t, botAt(server.URL).Listen(t.Context(), p), messages.Unreachable, "cannot reach")
}

func TestSendAndEdit(t *testing.T) {
	server := fake.Start(t)
	bot, ctx := botAt(server.URL), t.Context()
	post := messages.Post{To: messages.Audience{Chat: "-5", Thread: "4"}, Text: strings.Repeat("😀", 2040) + strings.Repeat("<", 16)}
	if fits := bot.Traits().Fits; !fits(post.Text) || fits(post.Text+"x") {
		t.Error("the limit is not 4096 UTF-16 units as shown")
	}
	file := messages.Post{To: post.To, File: &messages.File{Name: "a.txt", Data: []byte("file")}}
	var id string
	var err error
	for _, p := range []messages.Post{file, post} {
		if id, err = bot.Send(ctx, p); err != nil || server.Thread(id) != "4" {
			t.Fatalf("sent to topic %q: %v", server.Thread(id), err)
		}
	}
	if err := bot.Edit(ctx, id, post); err != nil {
		t.Errorf("an edit that changes nothing: %v", err)
	}
	wantMishap(t, bot.Edit(ctx, "99", post), messages.Undeliverable, "refused")
	post.Text += "x"
	wantMishap(t, bot.Edit(ctx, id, post), messages.BadMarkup, "markup")
	post.Plain = true
	wantMishap(t, bot.Edit(ctx, id, post), messages.Undeliverable, "refused")
	_, err = bot.Send(ctx, messages.Post{To: messages.Audience{Chat: "@name"}, Text: "hi"})
	wantMishap(t, err, messages.Undeliverable, "no such chat")
}
