// Package client talks to the gateway of the daemon that owns a data directory.
package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"triggerfish/config"
	"triggerfish/messages"
)

// ErrNotRunning says that no daemon serves the data directory.
var ErrNotRunning = errors.New("the daemon is not running")

// dialTimeout leaves time for a daemon that listens but is still starting.
const dialTimeout = 30 * time.Second

func dial(ctx context.Context, dir config.Dir, path string) (*websocket.Conn, error) {
	address, err := config.ReadText(dir.GatewayAddress())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotRunning
	} else if err != nil {
		return nil, fmt.Errorf("cannot find the daemon: %w", err)
	}
	token, err := config.ReadText(dir.GatewayToken())
	if err != nil {
		return nil, fmt.Errorf("cannot read the gateway token: %w. End triggerfishd, delete %s, and start again", err, dir.GatewayAddress())
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	//nolint:bodyclose // the connection owns the body
	ws, response, err := websocket.Dial(ctx, "ws://"+address+path, &websocket.DialOptions{
		// The token goes to that address alone: through no proxy, after no redirect.
		HTTPClient: &http.Client{
			Transport:     &http.Transport{DisableKeepAlives: true},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		HTTPHeader: http.Header{"Authorization": {"Bearer " + strings.TrimSpace(token)}},
	})
	switch {
	case err == nil:
		ws.SetReadLimit(-1) // the daemon bounds what it holds
		return ws, nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("the daemon at %s does not answer: %w. Its log is %s", address, ctx.Err(), dir.Log())
	case response == nil: // a daemon that was killed leaves its address behind
		return nil, ErrNotRunning
	case response.StatusCode == http.StatusBadRequest:
		reason, _ := io.ReadAll(response.Body)
		return nil, errors.New(strings.TrimSpace(string(reason)))
	default:
		return nil, fmt.Errorf("%w (what listens at %s answers %s)", ErrNotRunning, address, response.Status)
	}
}

// Client calls the daemon's methods, one at a time.
type Client struct {
	mu    sync.Mutex
	ws    *websocket.Conn
	calls int64
}

// Dial connects to /rpc.
func Dial(ctx context.Context, dir config.Dir) (*Client, error) {
	ws, err := dial(ctx, dir, "/rpc")
	if err != nil {
		return nil, err
	}
	return &Client{ws: ws}, nil
}

// Close ends the connection.
func (c *Client) Close() error { return c.ws.CloseNow() }

// Call runs a method. What the daemon refuses is a *messages.RPCError. If ctx
// ends first, the connection is closed.
func Call[P, R any](ctx context.Context, c *Client, method messages.Method[P, R], params P) (result R, err error) {
	raw, err := json.Marshal(params)
	if err != nil {
		return result, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls++
	var response messages.RPCResponse
	err = wsjson.Write(ctx, c.ws, messages.RPCRequest{
		Version: messages.RPCVersion, ID: strconv.AppendInt(nil, c.calls, 10), Method: string(method), Params: raw,
	})
	if err == nil {
		err = wsjson.Read(ctx, c.ws, &response)
	}
	if err != nil {
		return result, fmt.Errorf("the daemon did not answer %s: %w", method, err)
	}
	if response.Error != nil {
		return result, response.Error
	}
	err = json.Unmarshal(response.Result, &result)
	return result, err
}

// Chat is a connection to one of the owner's conversations. Send may be called
// while Next waits. If the context of either ends, the connection is closed.
type Chat struct{ ws *websocket.Conn }

// OpenChat joins a conversation. An empty name means the default. The first
// frame is messages.FrameConnected.
func OpenChat(ctx context.Context, dir config.Dir, agent, session string) (*Chat, error) {
	return openChat(ctx, dir, url.Values{"agent": {agent}, "session": {session}})
}

// OpenUnattended is [OpenChat] for a client that nobody reads, and that
// therefore leaves notifications waiting.
func OpenUnattended(ctx context.Context, dir config.Dir, agent, session string) (*Chat, error) {
	return openChat(ctx, dir, url.Values{"agent": {agent}, "session": {session}, "unattended": {""}})
}

func openChat(ctx context.Context, dir config.Dir, query url.Values) (*Chat, error) {
	ws, err := dial(ctx, dir, "/chat?"+query.Encode())
	if err != nil {
		return nil, err
	}
	return &Chat{ws}, nil
}

// Send writes a frame.
func (c *Chat) Send(ctx context.Context, frame messages.Frame) error {
	return wsjson.Write(ctx, c.ws, frame)
}

// Next waits for the daemon's next frame.
func (c *Chat) Next(ctx context.Context) (frame messages.Frame, err error) {
	err = wsjson.Read(ctx, c.ws, &frame)
	return frame, err
}

// Close leaves the conversation. A turn that is under way goes on.
func (c *Chat) Close() error { return c.ws.CloseNow() }
