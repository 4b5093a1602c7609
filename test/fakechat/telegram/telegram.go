// Package telegram is a loopback fake of the Telegram Bot API, after
// https://core.telegram.org/bots/api. This file is the people's side.
package telegram

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"triggerfish/test/fakechat"
)

// The bot's account.
const (
	Token    = "7000:AAfake-token-for-the-loopback-tests"
	BotID    = 7000
	Username = "reef_bot"
)

const (
	textLimit  = 4096 // UTF-16 units, once the markup is parsed
	batchLimit = 100
)

// object is a JSON object of the API.
type object = map[string]any

type update struct {
	ID      int             `json:"update_id"`
	Message json.RawMessage `json:"message,omitzero"`
	Press   object          `json:"callback_query,omitzero"`
}

// Fake implements [fakechat.Platform].
type Fake struct {
	// URL is the API root.
	URL string

	server *httptest.Server
	record fakechat.Record
	onSent func(fakechat.Sent)

	mu        sync.Mutex
	serial    int // of the last message or file
	last      update
	pending   []update
	confirmed int
	polls     int           // tells the newest poll from one that it replaces
	changed   chan struct{} // closed when a waiting poll should look again
	files     map[string][]byte
	sources   map[string]string // the text of each sent message, with its markup
	threads   map[string]string
	commands  []string
}

// Start runs a fake until the test ends.
func Start(t testing.TB) *Fake {
	f := New(func(fakechat.Sent) {})
	t.Cleanup(f.Close)
	return f
}

// New runs a fake that calls onSent with each message and edit that it takes.
func New(onSent func(fakechat.Sent)) *Fake {
	f := &Fake{
		onSent: onSent, changed: make(chan struct{}),
		files: map[string][]byte{}, sources: map[string]string{}, threads: map[string]string{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/{bot}/{method}", f.serveMethod)
	mux.HandleFunc("GET /file/bot"+Token+"/files/{id}", f.serveFile)
	f.server = httptest.NewServer(mux)
	f.URL = f.server.URL
	return f
}

// Close stops the fake.
func (f *Fake) Close() {
	_ = f.server.Config.Close() // unlike the test server, it does not wait for polls
	f.server.Close()
}

// Facts implements [fakechat.Platform].
func (*Fake) Facts() fakechat.Facts {
	return fakechat.Facts{
		Name: "telegram", OwnerKey: "ownerId", People: [4]string{"5000000001", "5000000002", "5000000003", "5000000004"},
		Group: "-1001000000001", Limit: textLimit, Edits: true, Typing: true, Files: true, Pairs: true,
	}
}

// Settings implements [fakechat.Platform].
func (f *Fake) Settings() string {
	return fmt.Sprintf("type: telegram, botToken: %q, endpoint: %q", Token, f.URL)
}

// Record implements [fakechat.Platform].
func (f *Fake) Record() *fakechat.Record { return &f.record }

// Drop implements [fakechat.Platform].
func (f *Fake) Drop() { f.server.CloseClientConnections() }

// Say implements [fakechat.Platform].
func (f *Fake) Say(in fakechat.Incoming) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.serial++
	chat := chatOf(cmp.Or(in.Group, in.From))
	message := object{
		"message_id": f.serial, "date": time.Now().Unix(), "chat": chat,
		"from": object{"id": json.Number(in.From), "is_bot": in.FromBot, "first_name": "User " + in.From},
	}
	text, entities := "text", "entities"
	if file := strconv.Itoa(f.serial); in.File != nil {
		text, entities, f.files[file] = "caption", "caption_entities", in.File.Data
		message["document"] = object{"file_id": file, "file_name": in.File.Name, "file_size": len(in.File.Data)}
	} else if in.Voice {
		text, entities = "caption", "caption_entities"
		message["voice"] = object{"file_id": file, "duration": 2}
	}
	if in.Mention {
		in.Text = "@" + Username + " " + in.Text
		message[entities] = []object{{"type": "mention", "offset": 0, "length": 1 + len(Username)}}
	}
	if in.Text != "" {
		message[text] = in.Text
	}
	if sent, found := f.find(in.ReplyTo); found {
		message["reply_to_message"] = messageOf(sent)
	}
	encoded, err := json.Marshal(message)
	if err != nil {
		panic("an id on Telegram is a number: " + err.Error())
	}
	f.queue(update{Message: encoded})
}

// SayJSON delivers a Message object as it stands.
func (f *Fake) SayJSON(message string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.queue(update{Message: json.RawMessage(message)})
}

// Press implements [fakechat.Presser].
func (f *Fake) Press(person string, message fakechat.Sent, label string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.serial++
	message.To = person
	f.queue(update{Press: object{
		"id": strconv.Itoa(f.serial), "data": message.Buttons[label], "message": messageOf(message), "chat_instance": person,
		"from": object{"id": json.Number(person), "is_bot": false, "first_name": "User " + person},
	}})
}

func (f *Fake) queue(next update) {
	next.ID = f.last.ID + 1
	f.last = next
	f.pending = append(f.pending, f.last)
	f.wake()
}

func (f *Fake) wake() {
	close(f.changed)
	f.changed = make(chan struct{})
}

// Repeat implements [fakechat.Platform]. The message keeps its id; the update
// gets a new one, or the bot's offset would hide it.
func (f *Fake) Repeat() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.queue(f.last)
}

// Confirmed implements [fakechat.Platform].
func (f *Fake) Confirmed() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.confirmed
}

// Commands lists the names in the bot's menu.
func (f *Fake) Commands() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.commands
}

// Thread is the forum topic that a sent message went to, or "".
func (f *Fake) Thread(id string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.threads[id]
}

func (f *Fake) find(id string) (fakechat.Sent, bool) {
	if id == "" {
		return fakechat.Sent{}, false
	}
	all := f.record.Sent()
	if i := slices.IndexFunc(all, func(s fakechat.Sent) bool { return s.ID == id }); i >= 0 {
		return all[i], true
	}
	return fakechat.Sent{}, false
}

func me() object {
	return object{"id": BotID, "is_bot": true, "first_name": "Reef", "username": Username}
}

func chatOf(id string) object {
	if id[0] == '-' {
		return object{"id": json.Number(id), "type": "supergroup"}
	}
	return object{"id": json.Number(id), "type": "private"}
}

func messageOf(sent fakechat.Sent) object {
	return object{"message_id": json.Number(sent.ID), "date": time.Now().Unix(), "from": me(), "chat": chatOf(sent.To), "text": sent.Text}
}
