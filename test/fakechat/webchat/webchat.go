// Package webchat plays the visitors of a WebChat channel. Like the page, each
// reconnects, sends again what was not accepted, and catches up from the history.
package webchat

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"html"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"triggerfish/test/fakechat"
)

// Fake is four visitors, who each connect when they first speak.
type Fake struct {
	t        testing.TB
	port     int
	people   [4]string
	record   fakechat.Record
	visiting sync.WaitGroup

	mu        sync.Mutex
	visitors  map[string]*visitor
	confirmed int
	repeat    func()
}

type visitor struct {
	id, secret string
	come       sync.Once
	conn       *websocket.Conn // nil while away
	pending    []frame
	shown      []reply
}

// reply is a message in a visitor's window. One from the history has no id.
type reply struct{ id, content string }

type frame struct {
	Type    string  `json:"type"`
	ID      string  `json:"id"`
	Content string  `json:"content"`
	Role    string  `json:"role,omitzero"`
	HTML    string  `json:"html,omitzero"`
	Entries []frame `json:"entries,omitzero"`
}

// Start chooses a free port for the channel.
func Start(t testing.TB) *Fake {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	f := &Fake{t: t, port: listener.Addr().(*net.TCPAddr).Port, visitors: map[string]*visitor{}}
	for i := range f.people {
		secret := rand.Text()
		sum := sha256.Sum256([]byte(secret))
		f.people[i] = hex.EncodeToString(sum[:16])
		f.visitors[f.people[i]] = &visitor{id: f.people[i], secret: secret}
	}
	t.Cleanup(f.visiting.Wait)
	return f
}

// URL is the address of the page.
func (f *Fake) URL() string { return fmt.Sprintf("http://127.0.0.1:%d", f.port) }

// Facts implements [fakechat.Platform].
func (f *Fake) Facts() fakechat.Facts {
	return fakechat.Facts{Name: "webchat", People: f.people, Typing: true, Direct: true}
}

// Settings implements [fakechat.Platform].
func (f *Fake) Settings() string { return fmt.Sprintf("type: webchat, port: %d", f.port) }

// Record implements [fakechat.Platform]. No fault applies: there is no service to fail.
func (f *Fake) Record() *fakechat.Record { return &f.record }

// Say implements [fakechat.Platform].
func (f *Fake) Say(message fakechat.Incoming) {
	f.mu.Lock()
	defer f.mu.Unlock()
	v, said := f.visitors[message.From], frame{Type: "message", ID: rand.Text(), Content: message.Text}
	f.repeat = func() {
		v.pending = append(v.pending, said)
		v.send(f.t.Context(), said)
	}
	f.repeat()
	v.come.Do(func() { f.visiting.Go(func() { f.stay(v) }) })
}

// Repeat implements [fakechat.Platform].
func (f *Fake) Repeat() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.repeat()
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
	for _, v := range f.visitors {
		if v.conn != nil {
			_ = v.conn.CloseNow()
		}
	}
}

func (v *visitor) send(ctx context.Context, said frame) {
	if v.conn != nil {
		_ = wsjson.Write(ctx, v.conn, said) // else it goes on the next connection
	}
}

func (f *Fake) stay(v *visitor) {
	options := &websocket.DialOptions{Subprotocols: []string{"triggerfish", "secret." + v.secret}}
	for ctx := f.t.Context(); ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		conn, _, err := websocket.Dial(ctx, f.URL()+"/ws", options) //nolint:bodyclose // Dial does
		if err != nil {
			continue
		}
		conn.SetReadLimit(-1)
		for got := (frame{}); wsjson.Read(ctx, conn, &got) == nil; got = (frame{}) {
			f.hear(v, conn, got)
		}
		_ = conn.CloseNow()
	}
}

func (f *Fake) hear(v *visitor, conn *websocket.Conn, got frame) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch got.Type {
	case "session":
		v.conn = conn
		for _, said := range v.pending {
			v.send(f.t.Context(), said)
		}
	case "accepted":
		if i := slices.IndexFunc(v.pending, func(said frame) bool { return said.ID == got.ID }); i >= 0 {
			v.pending = slices.Delete(v.pending, i, i+1)
			f.confirmed++
		}
	case "typing":
		f.record.Typed()
	case "history":
		for _, entry := range got.Entries {
			if entry.Role != "user" && !slices.ContainsFunc(v.shown, func(r reply) bool { return r.content == entry.Content }) {
				f.show(v, entry)
			}
		}
	case "message":
		if i := slices.Index(v.shown, reply{content: got.Content}); i >= 0 {
			v.shown[i].id = got.ID
		} else if !slices.Contains(v.shown, reply{got.ID, got.Content}) {
			f.show(v, got)
		}
	}
}

var tag = regexp.MustCompile(`<[^>]*>`)

func (f *Fake) show(v *visitor, got frame) {
	v.shown = append(v.shown, reply{got.ID, got.Content})
	text := html.UnescapeString(tag.ReplaceAllString(got.HTML, ""))
	f.record.Add(fakechat.Sent{ID: rand.Text(), To: v.id, Text: strings.TrimSpace(text)})
}
