package webchat

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"triggerfish/adapters/channel/markup"
	"triggerfish/messages"
)

const (
	maxFrameBytes = 256 << 10 // page/chat.js knows it too
	maxIDBytes    = 64
	historyLength = 100
	patience      = 20 * time.Second
	pingEvery     = 30 * time.Second

	// A returning visitor offers the subprotocols "triggerfish" and
	// "secret.SECRET". It is the one header that a page can set, and unlike the
	// URL it stays out of a proxy's log.
	protocol     = "triggerfish"
	secretPrefix = "secret."
	// minSecretBytes is the length of what rand.Text gives.
	minSecretBytes = 26
)

// frame is what the daemon sends.
type frame struct {
	Type      string `json:"type"`
	SessionID string `json:"sessionId,omitzero"`
	Secret    string `json:"secret,omitzero"`
	ID        string `json:"id,omitzero"`
	Content   string `json:"content,omitzero"`
	HTML      string `json:"html,omitzero"`
	Message   string `json:"message,omitzero"` // of an error
	Entries   []line `json:"entries,omitzero"`
}

// line is one entry of the history.
type line struct {
	Role    messages.Speaker `json:"role"`
	Content string           `json:"content"`
	HTML    string           `json:"html,omitzero"`
}

// identify gives a new secret to whoever brings none. The id is public, and
// does not lead back to the secret.
func identify(r *http.Request) (id, secret string) {
	for offered := range strings.SplitSeq(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), ",") {
		if brought, ok := strings.CutPrefix(strings.TrimSpace(offered), secretPrefix); ok && len(brought) >= minSecretBytes {
			secret = brought
		}
	}
	secret = cmp.Or(secret, rand.Text())
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:16]), secret
}

// visit serves one socket until it closes or ctx ends.
func (c *Chat) visit(ctx context.Context, port messages.Port, w http.ResponseWriter, r *http.Request) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	visitor, secret := identify(r)
	// Entering comes before reading the history, so that no reply falls between the two.
	own := &window{backlog: make(chan *frame, maxBacklog), hangUp: hangUp}
	if !c.room.enter(visitor, own) {
		http.Error(w, "Too many chat windows are open. Close one, or try again later.", http.StatusServiceUnavailable)
		return
	}
	defer c.room.leave(visitor, own)
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		Subprotocols:       []string{protocol},
		InsecureSkipVerify: true, // the guard has checked the origin
	})
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(maxFrameBytes)

	entries, err := port.History(visitor, historyLength)
	if err != nil {
		_ = conn.Close(websocket.StatusTryAgainLater, "the history cannot be read")
		return
	}
	if !write(ctx, conn, &frame{Type: "session", SessionID: visitor, Secret: secret}) ||
		len(entries) > 0 && !write(ctx, conn, history(entries)) {
		return
	}
	go own.deliver(ctx, conn)
	for {
		_, data, err := conn.Read(ctx)
		if err != nil {
			return
		}
		answer, err := take(ctx, port, visitor, data)
		if err != nil {
			_ = conn.Close(websocket.StatusTryAgainLater, "the message was not stored: send it again")
			return
		}
		if answer != nil {
			own.show(answer)
		}
	}
}

// take hands over a visitor's frame, and gives the answer if one is due.
func take(ctx context.Context, port messages.Port, visitor string, data []byte) (*frame, error) {
	var said struct{ Type, ID, Content string }
	readable := json.Unmarshal(data, &said) == nil
	switch {
	case len(said.ID) > maxIDBytes:
		return &frame{Type: "error", Message: "The id is too long. Use at most 64 bytes."}, nil
	case !readable || said.Type != "message" || strings.TrimSpace(said.Content) == "":
		return &frame{Type: "error", ID: said.ID, Message: `That is not a message. Send {"type":"message","content":"TEXT"}.`}, nil
	}
	err := port.Take(ctx, messages.Arrival{
		ID: visitor + "/" + cmp.Or(said.ID, rand.Text()), Chat: visitor, Sender: visitor, Text: said.Content,
	})
	if err != nil || said.ID == "" {
		return nil, err
	}
	return &frame{Type: "accepted", ID: said.ID}, nil
}

func history(entries []messages.Entry) *frame {
	lines := make([]line, len(entries))
	for i, entry := range entries {
		lines[i] = line{Role: entry.Speaker, Content: entry.Text}
		if entry.Speaker != messages.FromUser {
			lines[i].HTML = markup.HTML(entry.Text)
		}
	}
	return &frame{Type: "history", Entries: lines}
}

// deliver writes the backlog, and hangs up on a peer that no longer answers.
func (w *window) deliver(ctx context.Context, conn *websocket.Conn) {
	defer w.hangUp()
	pings := time.Tick(pingEvery)
	for alive := true; alive; {
		select {
		case f := <-w.backlog:
			alive = write(ctx, conn, f)
		case <-pings:
			limited, cancel := context.WithTimeout(ctx, patience)
			alive = conn.Ping(limited) == nil
			cancel()
		case <-ctx.Done():
			return
		}
	}
}

func write(ctx context.Context, conn *websocket.Conn, f *frame) (written bool) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return wsjson.Write(ctx, conn, f) == nil
}
