// Package slack is a loopback fake of Slack's Socket Mode and Web API.
package slack

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"triggerfish/config"
	"triggerfish/test/fakechat"
)

// BotUser is the bot's own user id.
const BotUser = "U0BOT"

const botToken, appToken = "xoxb-fake-bot-token", "xapp-fake-app-token"

// Object is a JSON object.
type Object = map[string]any

// Fake is one workspace.
type Fake struct {
	server *httptest.Server
	record fakechat.Record

	mu        sync.Mutex
	serial    int
	sockets   []*websocket.Conn // the last one gets the envelopes
	pending   []envelope
	last      []envelope
	confirmed int
	files     map[string]*fakechat.File
}

type envelope struct {
	ID      string `json:"envelope_id"`
	Type    string `json:"type"`
	Payload Object `json:"payload"`
	twin    bool   // the second event of one message
}

// Start runs a fake until the test ends.
func Start(t testing.TB) *Fake {
	f := &Fake{files: map[string]*fakechat.File{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /link", f.serveSocket)
	routes.HandleFunc("POST /api/{method}", f.serveAPI)
	routes.HandleFunc("GET /api/files/{id}", f.download)
	routes.HandleFunc("POST /api/upload/{id}", f.upload)
	f.server = httptest.NewServer(routes)
	t.Cleanup(func() { f.Drop(); f.server.Close() })
	return f
}

// Facts implements [fakechat.Platform].
func (*Fake) Facts() fakechat.Facts {
	return fakechat.Facts{
		Name: "slack", OwnerKey: "ownerId", People: [4]string{"U0OWNER", "U0SECOND", "U0THIRD", "W0FOURTH"},
		Group: "C0GENERAL", Limit: maxPost, Edits: true, Files: true, Pairs: true,
	}
}

// Link is Settings, for an adapter that is tested alone.
func (f *Fake) Link() config.Link {
	return config.Link{Endpoint: f.server.URL + "/api", Token: botToken, AppToken: appToken}
}

// Settings implements [fakechat.Platform].
func (f *Fake) Settings() string {
	return fmt.Sprintf("type: slack, botToken: %q, appToken: %q, endpoint: %q", botToken, appToken, f.Link().Endpoint)
}

// Record implements [fakechat.Platform].
func (f *Fake) Record() *fakechat.Record { return &f.record }

// Say implements [fakechat.Platform]. A leading slash is typed after a space.
func (f *Fake) Say(m fakechat.Incoming) {
	f.mu.Lock()
	defer f.mu.Unlock()
	text := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(m.Text)
	if m.Mention {
		text = "<@" + BotUser + "> " + text
	} else if strings.HasPrefix(text, "/") {
		text = " " + text
	}
	event := Object{"type": "message", "user": m.From, "channel": "D" + m.From, "channel_type": "im", "text": text, "ts": f.timestamp()}
	if m.Group != "" {
		event["channel"], event["channel_type"] = m.Group, "channel"
	}
	if m.ReplyTo != "" {
		event["thread_ts"], event["parent_user_id"] = m.ReplyTo, BotUser
	}
	if m.FromBot {
		event["bot_id"] = "B0OTHER"
	}
	if m.Voice {
		event["subtype"], event["files"] = "file_share", []Object{{"name": "audio_message.m4a", "mimetype": "audio/mp4", "subtype": "slack_audio"}}
	} else if m.File != nil {
		id := "F" + f.timestamp()
		f.files[id] = m.File
		event["subtype"], event["files"] = "file_share", []Object{{
			"id": id, "name": m.File.Name, "mimetype": http.DetectContentType(m.File.Data), "size": len(m.File.Data), "url_private": f.server.URL + "/api/files/" + id,
		}}
	}
	f.last = []envelope{{Type: "events_api", Payload: Object{"event": event}}}
	if m.Mention && m.Group != "" {
		mention := maps.Clone(event)
		mention["type"] = "app_mention"
		delete(mention, "channel_type")
		f.last = append(f.last, envelope{Type: "events_api", Payload: Object{"event": mention}, twin: true})
	}
	f.deliver(f.last...)
}

// Press implements [fakechat.Presser].
func (f *Fake) Press(person string, message fakechat.Sent, label string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last = []envelope{{Type: "interactive", Payload: Object{
		"type": "block_actions", "user": Object{"id": person}, "channel": Object{"id": "D" + person}, "message": Object{"ts": message.ID},
		"actions": []Object{{"type": "button", "value": message.Buttons[label], "action_ts": f.timestamp()}},
	}}}
	f.deliver(f.last...)
}

// Push delivers an envelope of any type.
func (f *Fake) Push(kind string, payload Object) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.deliver(envelope{Type: kind, Payload: payload})
}

// Repeat implements [fakechat.Platform].
func (f *Fake) Repeat() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.deliver(f.last...)
}

// Confirmed implements [fakechat.Platform].
func (f *Fake) Confirmed() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.confirmed
}

// Drop implements [fakechat.Platform].
func (f *Fake) Drop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, socket := range f.sockets {
		_ = socket.CloseNow()
	}
	f.sockets = nil
}

// Disconnect tells the bot that its socket will close, and why.
func (f *Fake) Disconnect(reason string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.write(Object{"type": "disconnect", "reason": reason})
}

func (f *Fake) timestamp() string {
	f.serial++
	return fmt.Sprintf("1800000000.%06d", f.serial)
}

func (f *Fake) deliver(envelopes ...envelope) {
	for _, e := range envelopes {
		e.ID = f.timestamp()
		f.pending = append(f.pending, e)
		f.write(e)
	}
}

func (f *Fake) write(frame any) {
	if len(f.sockets) > 0 {
		_ = wsjson.Write(context.Background(), f.sockets[len(f.sockets)-1], frame) // it stays pending
	}
}

// serveSocket retries what is unacknowledged at once, where Slack takes minutes.
func (f *Fake) serveSocket(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	f.mu.Lock()
	f.sockets = append(f.sockets, socket)
	f.write(Object{"type": "hello", "num_connections": len(f.sockets)})
	for _, e := range f.pending {
		f.write(e)
	}
	f.mu.Unlock()
	for ack := (envelope{}); wsjson.Read(r.Context(), socket, &ack) == nil; {
		f.mu.Lock()
		if i := slices.IndexFunc(f.pending, func(e envelope) bool { return e.ID == ack.ID }); i >= 0 {
			if !f.pending[i].twin {
				f.confirmed++
			}
			f.pending = slices.Delete(f.pending, i, i+1)
		}
		f.mu.Unlock()
	}
}
