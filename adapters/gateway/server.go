// Package gateway is the daemon's door for its owner's programs: /chat, /rpc and
// /events over WebSocket, /metrics and /healthz over plain HTTP. Webhooks share its port.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

// Server is a listening gateway.
type Server struct {
	dir      config.Dir
	log      *slog.Logger
	listener net.Listener
	addr     string
	guard    guard
	http     *http.Server
	chats    Chats

	// closing asks every socket to flush and hang up; closed cuts them off.
	closing, closed      context.Context
	beginClose, cutLoose context.CancelFunc
	drained              sync.WaitGroup

	mu        sync.RWMutex
	sockets   int
	methods   map[string]handler
	watchers  map[messages.SessionID][]*watcher
	onlookers map[chan messages.Activity]struct{}
	tidepool  tidepool
}

// Listen takes the port, makes the tokens if this is the first start, and
// leaves its address in dir. Clients wait until Serve is called.
func Listen(dir config.Dir, at config.Listener, log *slog.Logger) (*Server, error) {
	guard, err := newGuard(dir, at.Host)
	if err != nil {
		return nil, err
	}
	listener, err := listen(at)
	if err != nil {
		return nil, fmt.Errorf("the gateway cannot %w. Stop the program that has the port, or change gateway.port or gateway.host in %s", err, dir.File())
	}
	s := &Server{
		dir: dir, log: log, listener: listener, addr: dialable(listener), guard: guard,
		http:      newHTTPServer(log),
		onlookers: map[chan messages.Activity]struct{}{},
		tidepool:  tidepool{off: errTidepoolOff},
		methods:   map[string]handler{},
		watchers:  map[messages.SessionID][]*watcher{},
	}
	if err := writePrivate(dir.GatewayAddress(), s.addr); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s.closing, s.beginClose = context.WithCancel(context.Background())
	s.closed, s.cutLoose = context.WithCancel(context.Background())
	return s, nil
}

func listen(at config.Listener) (net.Listener, error) {
	return net.Listen("tcp", net.JoinHostPort(at.Host, strconv.Itoa(at.Port)))
}

func newHTTPServer(log *slog.Logger) *http.Server {
	return &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
}

// dialable is the address at which this machine reaches a listener.
func dialable(listener net.Listener) string {
	if tcp, ok := listener.Addr().(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(tcp.Port))
	}
	return listener.Addr().String()
}

// Addr is the host and port that clients dial.
func (s *Server) Addr() string { return s.addr }

// Tokens returns the gateway token and the metrics token, for the log to redact.
func (s *Server) Tokens() []string { return []string{s.guard.gatewayToken, s.guard.metricsToken} }

// Serve starts answering, and returns at once.
func (s *Server) Serve(chats Chats, metrics, webhooks http.Handler) {
	s.chats = chats
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.Handle("GET /metrics", bearing(metrics.ServeHTTP, s.Tokens()...))
	s.handleSockets(mux, func(next http.HandlerFunc) http.HandlerFunc { return bearing(next, s.guard.gatewayToken) })
	door := http.NewServeMux()
	door.Handle("/", s.guard.local(mux))
	door.Handle("/webhooks/", webhooks) // signed, and sent through proxies under any name
	s.http.Handler = door
	go func() {
		if err := s.http.Serve(s.listener); s.closing.Err() == nil {
			s.log.Error("the gateway stopped listening", "error", err)
		}
	}()
}

func (s *Server) handleSockets(mux *http.ServeMux, guarded func(http.HandlerFunc) http.HandlerFunc) {
	mux.Handle("GET /chat", guarded(s.serveChat))
	mux.Handle("GET /rpc", guarded(s.serveRPC))
	mux.Handle("GET /events", guarded(s.serveEvents))
}

// Close stops listening, and hangs up on each client once its queued frames
// and running calls are answered. Those left when ctx ends are cut off.
func (s *Server) Close(ctx context.Context) error {
	defer s.cutLoose()
	s.mu.Lock()
	s.beginClose()
	s.stopTidepool()
	s.mu.Unlock()

	var err error
	if left, _ := os.ReadFile(s.dir.GatewayAddress()); string(left) == s.addr { // not another daemon's
		err = os.Remove(s.dir.GatewayAddress())
	}
	_ = s.http.Close()
	_ = s.listener.Close() // in case Serve was never called

	drained := make(chan struct{})
	go func() {
		s.drained.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-ctx.Done():
		s.log.Warn("the gateway cut off clients that were not reading")
	}
	return err
}
