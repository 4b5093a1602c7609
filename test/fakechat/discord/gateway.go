package discord

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// heartbeatMillis is far below Discord's 41 seconds, so that tests need not wait.
const heartbeatMillis = 250

type payload struct {
	Op       int    `json:"op"`
	Data     any    `json:"d"`
	Sequence int    `json:"s,omitzero"`
	Type     string `json:"t,omitzero"`
}

// session outlives its connection, and keeps its events for a resume.
type session struct {
	id     string
	events []payload
	conn   *websocket.Conn // nil while away, or stalled
}

func send(conn *websocket.Conn, p payload) {
	if conn != nil {
		_ = wsjson.Write(context.Background(), conn, p)
	}
}

func (s *session) dispatch(name string, data any) {
	s.events = append(s.events, payload{Data: data, Sequence: len(s.events) + 1, Type: name})
	send(s.conn, s.events[len(s.events)-1])
}

// detach takes the session's connection from it, and has do finish it off.
func (f *Fake) detach(do func(*websocket.Conn)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if s := f.session; s != nil && s.conn != nil {
		do(s.conn)
		s.conn = nil
	}
}

// Drop cuts the connection. The session can be resumed.
func (f *Fake) Drop() { f.detach(func(conn *websocket.Conn) { _ = conn.CloseNow() }) }

// Stall leaves the connection open, and silent.
func (f *Fake) Stall() { f.detach(func(*websocket.Conn) {}) }

// AskToReconnect sends opcode 7.
func (f *Fake) AskToReconnect() { f.detach(func(conn *websocket.Conn) { send(conn, payload{Op: 7}) }) }

// Expire cuts the connection and forgets the session, as a long outage would.
func (f *Fake) Expire() {
	f.Drop()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.session = nil
}

// Refuse answers every identify and resume with a close code.
func (f *Fake) Refuse(code int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refusal = code
}

// Sessions counts the times that the bot has identified.
func (f *Fake) Sessions() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.sessions
}

func (f *Fake) gatewayURL() string {
	return "ws" + strings.TrimPrefix(f.server.URL, "http") + "/gateway"
}

func (f *Fake) serveGateway(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	send(conn, payload{Op: 10, Data: map[string]int{"heartbeat_interval": heartbeatMillis}})
	for {
		var command struct {
			Op   int             `json:"op"`
			Data json.RawMessage `json:"d"`
		}
		if err := wsjson.Read(r.Context(), conn, &command); err != nil {
			if code := websocket.CloseStatus(err); code == websocket.StatusNormalClosure || code == websocket.StatusGoingAway {
				f.Expire()
			}
			return
		}
		if code := f.obey(conn, command.Op, command.Data); code != 0 {
			_ = conn.Close(websocket.StatusCode(code), "")
			return
		}
	}
}

// obey returns a close code if it refuses the command.
func (f *Fake) obey(conn *websocket.Conn, op int, data []byte) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if op == 1 {
		f.heartbeat(conn, data)
		return 0
	}
	var greeting struct {
		Token   string `json:"token"`
		Intents int    `json:"intents"`
		Session string `json:"session_id"`
		Seq     int    `json:"seq"`
	}
	switch err := json.Unmarshal(data, &greeting); {
	case op != 2 && op != 6:
		return 4001
	case err != nil:
		return 4002
	case greeting.Token != Token || f.record.Revoked():
		return 4004
	case f.refusal != 0:
		return f.refusal
	case op == 2 && greeting.Intents == 0:
		return 4013
	case op == 2:
		f.sessions++
		f.session = &session{id: "session" + strconv.Itoa(f.sessions), conn: conn}
		f.session.dispatch("READY", map[string]any{"v": 10, "user": bot(), "session_id": f.session.id, "resume_gateway_url": f.gatewayURL()})
	case f.session == nil || f.session.id != greeting.Session:
		send(conn, payload{Op: 9, Data: false})
	case greeting.Seq > len(f.session.events):
		return 4007
	default:
		f.session.conn = conn
		for _, event := range f.session.events[greeting.Seq:] {
			send(conn, event)
		}
		f.session.dispatch("RESUMED", struct{}{})
	}
	return 0
}

func (f *Fake) heartbeat(conn *websocket.Conn, sequence []byte) {
	if f.session == nil || f.session.conn != conn {
		return
	}
	seen, _ := strconv.Atoi(string(sequence)) // null is none
	for _, event := range f.session.events[:min(seen, len(f.session.events))] {
		if m, ok := event.Data.(Message); ok {
			f.confirm(m)
		}
	}
	send(conn, payload{Op: 11})
}
