// Package discord is a loopback fake of Discord's gateway and REST API, version 10.
package discord

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"

	"triggerfish/test/fakechat"
)

// The bot, and the one server that it is in.
const (
	Token   = "fake-discord-bot-token"
	BotID   = "900000000000000001"
	Channel = "800000000000000001"
	Thread  = "800000000000000002" // in Channel
	guild   = "700000000000000001"
)

const (
	limit        = 2000
	directPrefix = "1" // before a person's id, it makes that of their direct chat
	voiceFlag    = 1 << 13
)

// Message is Discord's message object.
type Message struct {
	ID          string       `json:"id"`
	ChannelID   string       `json:"channel_id"`
	GuildID     string       `json:"guild_id,omitzero"` // on the gateway only
	Type        int          `json:"type"`
	Flags       int          `json:"flags"`
	Author      User         `json:"author"`
	Content     string       `json:"content"`
	Mentions    []User       `json:"mentions"`
	Attachments []Attachment `json:"attachments"`
	Referenced  *Message     `json:"referenced_message,omitzero"`
	Snapshots   []Snapshot   `json:"message_snapshots,omitzero"`
}

// User is Discord's user object.
type User struct {
	ID       string `json:"id"`
	Username string `json:"username"`
	Bot      bool   `json:"bot,omitzero"`
}

// Attachment is Discord's attachment object.
type Attachment struct {
	Filename string `json:"filename"`
	Size     int    `json:"size"`
	URL      string `json:"url"`
}

// Snapshot is a forwarded message.
type Snapshot struct {
	Message Message `json:"message"`
}

func bot() User { return User{ID: BotID, Username: "triggerfish", Bot: true} }

// Fake implements [fakechat.Platform].
type Fake struct {
	server *httptest.Server
	record fakechat.Record

	mu        sync.Mutex
	history   []Message
	last      Message // from a person
	files     [][]byte
	nonces    map[string]Message
	confirmed map[string]bool
	session   *session
	sessions  int
	refusal   int // the close code for whoever connects
}

// Start serves until the test ends.
func Start(t testing.TB) *Fake {
	f := &Fake{nonces: map[string]Message{}, confirmed: map[string]bool{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /gateway/", f.serveGateway)
	mux.HandleFunc("GET /attachments/{n}", f.serveFile)
	for pattern, call := range map[string]func(*http.Request) (int, any){
		"GET /api/v10/gateway/bot":                         f.getGateway,
		"POST /api/v10/users/@me/channels":                 f.openDirect,
		"GET /api/v10/channels/{channel}":                  f.getChannel,
		"GET /api/v10/channels/{channel}/messages":         f.listMessages,
		"POST /api/v10/channels/{channel}/messages":        f.createMessage,
		"PATCH /api/v10/channels/{channel}/messages/{id}":  f.editMessage,
		"POST /api/v10/channels/{channel}/typing":          f.typing,
		"POST /api/v10/interactions/{id}/{token}/callback": f.answerPress,
	} {
		mux.HandleFunc(pattern, f.rest(call))
	}
	f.server = httptest.NewServer(mux)
	t.Cleanup(func() { f.Drop(); f.server.Close() })
	return f
}

// Facts describes Discord.
func (*Fake) Facts() fakechat.Facts {
	return fakechat.Facts{
		Name: "discord", OwnerKey: "ownerId", Group: Channel, Limit: limit, Edits: true, Typing: true, Files: true, Pairs: true,
		People: [4]string{"100000000000000001", "100000000000000002", "100000000000000003", "100000000000000004"},
	}
}

// Endpoint is the API root.
func (f *Fake) Endpoint() string { return f.server.URL + "/api/v10" }

// Settings reach this fake.
func (f *Fake) Settings() string {
	return fmt.Sprintf("type: discord, botToken: %q, endpoint: %q", Token, f.Endpoint())
}

// Record is what the bot has sent.
func (f *Fake) Record() *fakechat.Record { return &f.record }

// Say has a person write. Group may be Thread.
func (f *Fake) Say(in fakechat.Incoming) {
	f.mu.Lock()
	m := Message{ChannelID: in.Group, Content: in.Text, Author: User{ID: in.From, Username: "user" + in.From, Bot: in.FromBot}}
	if in.Group == "" {
		m.ChannelID = directPrefix + in.From
	}
	if in.Mention {
		m.Content, m.Mentions = "<@"+BotID+"> "+m.Content, []User{bot()}
	}
	if i := f.find(in.ReplyTo); i >= 0 {
		m.Type, m.Referenced = 19, new(f.history[i])
	}
	if in.Voice {
		m.Flags, in.File = voiceFlag, &fakechat.File{Name: "voice-message.ogg", Data: []byte("OggS")}
	}
	if in.File != nil {
		m.Attachments = []Attachment{{in.File.Name, len(in.File.Data), fmt.Sprintf("%s/attachments/%d", f.server.URL, len(f.files))}}
		f.files = append(f.files, in.File.Data)
	}
	f.mu.Unlock()
	f.Deliver(m)
}

// Deliver is Say for what only Discord has. It gives the message its id.
func (f *Fake) Deliver(m Message) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last = f.publish(m)
}

// Press implements [fakechat.Presser]. The token names the message and who pressed it.
func (f *Fake) Press(person string, message fakechat.Sent, label string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.session.dispatch("INTERACTION_CREATE", map[string]any{
		"id": strconv.Itoa(1_400_000_000_000_000_000 + len(f.session.events)), "token": message.ID + "-" + person, "type": 3,
		"channel_id": directPrefix + person, "user": User{ID: person, Username: "user" + person},
		"data": map[string]any{"component_type": 2, "custom_id": message.Buttons[label]},
	})
}

// Repeat dispatches the last message again.
func (f *Fake) Repeat() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.announce(f.last)
}

// Confirmed counts the messages that a heartbeat has covered, or that the bot has fetched.
func (f *Fake) Confirmed() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.confirmed)
}

func (f *Fake) confirm(m Message) {
	if m.Author.ID != BotID {
		f.confirmed[m.ID] = true
	}
}

func (f *Fake) publish(m Message) Message {
	m.ID = strconv.Itoa(1_300_000_000_000_000_000 + len(f.history))
	f.history = append(f.history, m)
	f.announce(m)
	return m
}

func (f *Fake) announce(m Message) {
	if m.ChannelID == Channel || m.ChannelID == Thread {
		m.GuildID = guild
	}
	if f.session != nil {
		f.session.dispatch("MESSAGE_CREATE", m)
	}
}

func (f *Fake) find(id string) int {
	return slices.IndexFunc(f.history, func(m Message) bool { return m.ID == id })
}

func (f *Fake) serveFile(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	files := f.files
	f.mu.Unlock()
	n, err := strconv.Atoi(r.PathValue("n"))
	if err != nil || n < 0 || n >= len(files) {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(files[n])
}
