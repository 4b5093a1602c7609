package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

// tidepool is the gateway's second listener, which serves the owner's page and
// the same sockets to it.
type tidepool struct {
	at     config.Tidepool
	addr   string
	http   *http.Server
	signIn *signIn
	// off says why there is no listener.
	off error
}

var errTidepoolOff = errors.New("the page is switched off: run `tfctl config set tidepool.enabled true`")

// ServeTidepool starts, moves or stops Tidepool's listener. The rest of the
// gateway works whether it fails or not.
func (s *Server) ServeTidepool(at config.Tidepool, page http.Handler) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tidepool.http != nil && s.tidepool.at == at {
		return nil
	}
	s.stopTidepool()
	if !at.Enabled {
		return nil
	}
	listener, err := listen(at.Listener)
	if err != nil {
		s.tidepool.off = fmt.Errorf("%w. Stop the program that has the port, or change tidepool.port", err)
		return s.tidepool.off
	}
	door := &signIn{secret: s.guard.gatewayToken, tickets: map[string]time.Time{}}
	mux := http.NewServeMux()
	mux.Handle("GET /", page)
	mux.HandleFunc("POST /signin", door.exchange)
	s.handleSockets(mux, door.keyed)
	server := newHTTPServer(s.log)
	server.Handler = guard{host: at.Host}.local(mux)
	s.tidepool = tidepool{at: at, addr: dialable(listener), http: server, signIn: door}
	go func() { _ = server.Serve(listener) }() // until it is closed
	return nil
}

func (s *Server) stopTidepool() {
	if s.tidepool.http != nil {
		_ = s.tidepool.http.Close()
	}
	s.tidepool = tidepool{off: errTidepoolOff}
}

// OpenTidepool makes a link that signs a browser in.
func (s *Server) OpenTidepool(context.Context, messages.None) (messages.TidepoolLink, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.tidepool.off != nil {
		return messages.TidepoolLink{}, s.tidepool.off
	}
	ticket, expires := s.tidepool.signIn.issue()
	return messages.TidepoolLink{URL: "http://" + s.tidepool.addr + "/#ticket=" + ticket, Expires: expires}, nil
}
