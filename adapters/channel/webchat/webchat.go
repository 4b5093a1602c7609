// Package webchat serves a chat page, a widget that embeds it in other sites,
// and the WebSocket behind both. Everyone who comes is a stranger.
package webchat

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/net/netutil"

	"triggerfish/adapters/channel/markup"
	"triggerfish/config"
	"triggerfish/messages"
)

//go:embed page
var page embed.FS

// Chat is one WebChat listener.
type Chat struct {
	link config.Link
	room room
}

// New makes a Chat that does not listen yet.
func New(link config.Link) *Chat { return &Chat{link: link} }

// Traits sets no limit, so that each reply is exactly one frame.
func (*Chat) Traits() messages.Traits { return messages.Traits{TypingLasts: 5 * time.Second} }

// Listen serves visitors until ctx ends.
func (c *Chat) Listen(ctx context.Context, port messages.Port) error {
	files, err := fs.Sub(page, "page")
	if err != nil {
		return err
	}
	address := net.JoinHostPort(c.link.Listen.Host, strconv.Itoa(c.link.Listen.Port))
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return &messages.ChannelError{
			Mishap: messages.Misconfigured,
			Cause:  fmt.Sprintf("WebChat cannot take %s: %v", address, err),
			Advice: "Stop the program that has the port, or change this channel's port or host.",
		}
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp() // closing the server leaves its WebSockets open

	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.HandleFunc("GET /ws", func(w http.ResponseWriter, r *http.Request) { c.visit(ctx, port, w, r) })
	server := &http.Server{
		Handler:     newGuard(c.link, listener.Addr()).before(mux),
		ReadTimeout: patience, WriteTimeout: patience, IdleTimeout: patience,
		MaxHeaderBytes: 32 << 10,
		ErrorLog:       slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	port.Connected("http://" + listener.Addr().String())
	// Beyond the sockets there is room to load the page, and to be told that it is full.
	return server.Serve(netutil.LimitListener(listener, 2*maxSockets))
}

// Send shows a reply in each of the visitor's windows. One who is away finds it
// in the history.
func (c *Chat) Send(_ context.Context, post messages.Post) (string, error) {
	if post.File != nil {
		return "", &messages.ChannelError{Mishap: messages.Undeliverable, Cause: "WebChat carries no files"}
	}
	c.room.tell(post.To.Chat, frame{Type: "message", ID: post.Key, Content: post.Text, HTML: markup.HTML(post.Text)})
	return "", nil // a visitor cannot reply to one message, so no id is worth keeping
}

// Typing shows that a reply is on its way.
func (c *Chat) Typing(_ context.Context, to messages.Audience, _ string) error {
	c.room.tell(to.Chat, frame{Type: "typing"})
	return nil
}
