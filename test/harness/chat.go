package harness

import (
	"context"
	"encoding/json"
	"net/url"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// Frame is a chat frame from the daemon. It is spelled out here, apart from the
// product's own type, so that a change to the wire format fails the tests.
type Frame struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	Message   string          `json:"message"`
	Provider  string          `json:"provider"`
	Model     string          `json:"model"`
	Taint     string          `json:"taint"`
	Level     string          `json:"level"`
	Untrusted bool            `json:"untrusted"`
	Name      string          `json:"name"`
	Args      json.RawMessage `json:"args"`
	Result    string          `json:"result"`
	Blocked   bool            `json:"blocked"`
	Nonce     string          `json:"nonce"`
}

// Turn is all that the daemon sent for one message.
type Turn struct {
	Frames  []Frame
	Outcome string  // the last frame's type: response, error or cancelled
	Text    string  // the response's text, or the error's message
	Taint   string  // the level after the turn
	Results []Frame // the tool_result frames
}

// Chat is a connection to one of the owner's conversations.
type Chat struct {
	// Connected is the frame with which the daemon greeted.
	Connected Frame

	t     testing.TB
	conn  *websocket.Conn
	taint string
}

// Chat joins the default agent's conversation of that name.
func (h *Home) Chat(session string) *Chat {
	h.t.Helper()
	return h.ChatAs("", session)
}

// ChatAs joins an agent's conversation of that name.
func (h *Home) ChatAs(agent, session string) *Chat {
	h.t.Helper()
	query := url.Values{"session": {session}}
	if agent != "" {
		query.Set("agent", agent)
	}
	return h.ChatAt(query.Encode())
}

// ChatAt joins the conversation that a query of /chat names.
func (h *Home) ChatAt(query string) *Chat {
	h.t.Helper()
	c := &Chat{t: h.t, conn: h.Dial("/chat?" + query)}
	if c.Connected = c.Next(); c.Connected.Type != "connected" {
		h.t.Fatalf("the daemon greeted with %+v", c.Connected)
	}
	return c
}

// Dial opens a WebSocket to a path of the gateway, until the test ends.
func (h *Home) Dial(path string) *websocket.Conn {
	h.t.Helper()
	//nolint:bodyclose // the connection owns the body
	conn, _, err := websocket.Dial(Deadline(h.t), "ws://"+h.Address()+path,
		&websocket.DialOptions{HTTPClient: client, HTTPHeader: Bearer(h.Token())})
	h.check(err)
	conn.SetReadLimit(-1)
	h.t.Cleanup(func() { _ = conn.CloseNow() })
	return conn
}

// Deadline is a context for one wait.
func Deadline(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	t.Cleanup(cancel)
	return ctx
}

// Send sends a message, or a slash command, and does not wait.
func (c *Chat) Send(text string) {
	c.t.Helper()
	frame, err := json.Marshal(map[string]string{"type": "message", "content": text})
	if err != nil {
		c.t.Fatal(err)
	}
	c.SendRaw(string(frame))
}

// SendRaw sends a text frame as it stands.
func (c *Chat) SendRaw(frame string) {
	c.t.Helper()
	if err := c.conn.Write(Deadline(c.t), websocket.MessageText, []byte(frame)); err != nil {
		c.t.Fatalf("sending a frame: %v", err)
	}
}

// Next waits for a frame.
func (c *Chat) Next() Frame {
	c.t.Helper()
	var frame Frame
	if err := wsjson.Read(Deadline(c.t), c.conn, &frame); err != nil {
		c.t.Fatalf("waiting for a frame: %v", err)
	}
	switch {
	case frame.Taint != "":
		c.taint = frame.Taint
	case frame.Type == "taint_changed":
		c.taint = frame.Level
	}
	return frame
}

// Until skips to the next frame of that type, and returns it.
func (c *Chat) Until(frameType string) Frame {
	c.t.Helper()
	for {
		frame := c.Next()
		if frame.Type == frameType {
			return frame
		}
		if frame.Type == "error" {
			c.t.Logf("skipped an error while waiting for %s: %s", frameType, frame.Message)
		}
	}
}

// Ask sends a message and waits for the end of its turn.
func (c *Chat) Ask(text string) Turn {
	c.t.Helper()
	c.Send(text)
	return c.Finish()
}

// Finish collects frames up to the next one that ends a turn.
func (c *Chat) Finish() Turn {
	c.t.Helper()
	var turn Turn
	for {
		frame := c.Next()
		turn.Frames = append(turn.Frames, frame)
		switch frame.Type {
		case "tool_result":
			turn.Results = append(turn.Results, frame)
		case "response", "error", "cancelled":
			turn.Outcome, turn.Text, turn.Taint = frame.Type, frame.Text+frame.Message, c.taint
			return turn
		}
	}
}

// Close hangs up, as a client that crashes does.
func (c *Chat) Close() { _ = c.conn.CloseNow() }
