package webchat

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"triggerfish/config"
	"triggerfish/messages"
)

// desk is a Port that stores nothing. Its history names whose it is.
type desk struct {
	messages.Port
	connected chan string
	taken     chan messages.Arrival
}

func (d desk) Connected(as string) { d.connected <- as }

func (desk) History(person string, _ int) ([]messages.Entry, error) {
	return []messages.Entry{{Speaker: messages.FromUser, Text: "of " + person}}, nil
}

func (d desk) Take(_ context.Context, arrivals ...messages.Arrival) error {
	if arrivals[0].Text == "fail" {
		return errors.New("the disk is full")
	}
	d.taken <- arrivals[0]
	return nil
}

type site struct {
	*Chat
	desk
	t   *testing.T
	url string
}

func start(t *testing.T, origins ...string) site {
	chat := New(config.Link{Listen: config.Listener{Host: "127.0.0.1"}, AllowedOrigins: origins})
	d := desk{connected: make(chan string), taken: make(chan messages.Arrival, 10)}
	ended := make(chan error, 1)
	go func() { ended <- chat.Listen(t.Context(), d) }()
	t.Cleanup(func() { t.Log("Listen ended:", <-ended) })
	return site{chat, d, t, <-d.connected}
}

func (s site) dial(options websocket.DialOptions) (*websocket.Conn, int) {
	conn, response, err := websocket.Dial(s.t.Context(), s.url+"/ws", &options) //nolint:bodyclose // Dial does
	if response == nil {
		s.t.Fatal(err)
	}
	if err == nil {
		s.t.Cleanup(func() { _ = conn.CloseNow() })
	}
	return conn, response.StatusCode
}

func bringing(secret string) websocket.DialOptions {
	return websocket.DialOptions{Subprotocols: []string{protocol, secretPrefix + secret}}
}

func (s site) join(secret string) (*websocket.Conn, frame) {
	conn, _ := s.dial(bringing(secret))
	session := s.next(conn, "session")
	if got := s.next(conn, "history").Entries[0].Content; got != "of "+session.SessionID {
		s.t.Fatalf("%s was shown the history %s", session.SessionID, got)
	}
	return conn, session
}

func (s site) next(conn *websocket.Conn, kind string) (f frame) {
	s.t.Helper()
	if err := wsjson.Read(s.t.Context(), conn, &f); err != nil || f.Type != kind {
		s.t.Fatalf("got %+v, %v; want a frame of type %s", f, err, kind)
	}
	return f
}

func (s site) write(conn *websocket.Conn, text string) {
	if err := conn.Write(s.t.Context(), websocket.MessageText, []byte(text)); err != nil {
		s.t.Fatal(err)
	}
}

func TestOnlyTheSecretOpensAConversation(t *testing.T) {
	s := start(t)
	first, ann := s.join("")
	second, again := s.join(ann.Secret)
	other, bob := s.join(ann.SessionID)
	if again.SessionID != ann.SessionID || bob.SessionID == ann.SessionID {
		t.Fatalf("%s came back as %s, and its id opened %s", ann.SessionID, again.SessionID, bob.SessionID)
	}
	for _, to := range []string{"absent", ann.SessionID, bob.SessionID} {
		if _, err := s.Send(t.Context(), messages.Post{To: messages.Audience{Chat: to}, Text: to}); err != nil {
			t.Fatal(err)
		}
	}
	for conn, want := range map[*websocket.Conn]string{first: ann.SessionID, second: ann.SessionID, other: bob.SessionID} {
		if got := s.next(conn, "message").Content; got != want {
			t.Errorf("%s got the message for %s", want, got)
		}
		s.write(conn, `{"type":"message","id":"1","content":"hi"}`)
		s.next(conn, "accepted")
		if got := <-s.taken; got.Sender != want || got.Chat != want || got.ID != want+"/1" {
			t.Errorf("%s arrived as %+v", want, got)
		}
	}
}

func TestOriginsAndHosts(t *testing.T) {
	s := start(t, "https://chat.example")
	for _, c := range []struct {
		host, origin string
		refused      bool
	}{
		{"", "", false},
		{"", s.url, false},
		{"localhost:1", "http://localhost:1", false},
		{"", "https://chat.example", false},
		{"chat.example", "https://chat.example", false},
		{"", "http://chat.example", true},
		{"", "https://chat.example.other.example", true},
		{"", "null", true},
		{"rebound.example", "http://rebound.example", true},
	} {
		_, status := s.dial(websocket.DialOptions{Host: c.host, HTTPHeader: http.Header{"Origin": {c.origin}}})
		if (status == http.StatusForbidden) != c.refused || (status == http.StatusSwitchingProtocols) == c.refused {
			t.Errorf("origin %q at %s: status %d", c.origin, cmp.Or(c.host, "its address"), status)
		}
	}
}

func TestBadFramesAreAnsweredAndNotTaken(t *testing.T) {
	s := start(t)
	conn, _ := s.join("")
	for _, bad := range []string{
		`hello`, `{"type":"other","content":"x"}`, `{"type":"message","content":" "}`, `{"type":"message","content":1}`,
		`{"type":"message","content":"x","id":"` + strings.Repeat("x", maxIDBytes+1) + `"}`,
	} {
		s.write(conn, bad)
		s.next(conn, "error")
	}
	for text, want := range map[string]websocket.StatusCode{
		`{"type":"message","id":"1","content":"fail"}`: websocket.StatusTryAgainLater,
		strings.Repeat("x", maxFrameBytes+1):           websocket.StatusMessageTooBig,
	} {
		conn, _ := s.join("")
		s.write(conn, text)
		if _, _, err := conn.Read(t.Context()); websocket.CloseStatus(err) != want {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	if len(s.taken) > 0 {
		t.Errorf("took %+v", <-s.taken)
	}
}

func TestSocketsAreBounded(t *testing.T) {
	s := start(t)
	_, session := s.join("")
	for range maxVisitorSockets - 1 {
		s.join(session.Secret)
	}
	if _, status := s.dial(bringing(session.Secret)); status != http.StatusServiceUnavailable {
		t.Errorf("one window too many got status %d", status)
	}
	s.join("")
}

func TestASlowReaderIsCutOff(t *testing.T) {
	s := start(t)
	conn, session := s.join("")
	conn.SetReadLimit(-1)
	big := frame{Type: "message", Content: strings.Repeat("x", 256<<10)}
	for range 4 * maxBacklog {
		s.room.tell(session.SessionID, big)
	}
	for range 4 * maxBacklog {
		if _, _, err := conn.Read(t.Context()); err != nil {
			return
		}
	}
	t.Error("every frame was kept for it")
}
