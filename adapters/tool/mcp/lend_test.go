package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

// serial is a stateless HTTP server that takes one request at a time. It is
// reached in memory, so that it can run on a fake clock.
type serial struct {
	hub           *Hub
	turn          chan struct{}
	conns         chan net.Conn
	closed        <-chan struct{}
	starts, lists atomic.Int32
	refusesLists  atomic.Bool
}

func (s *serial) Close() error   { return nil }
func (s *serial) Addr() net.Addr { return &net.TCPAddr{} }

func (s *serial) Accept() (net.Conn, error) {
	select {
	case conn := <-s.conns:
		return conn, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func startSerial(t *testing.T) *serial {
	s := &serial{turn: make(chan struct{}, 1), conns: make(chan net.Conn), closed: t.Context().Done()}
	web, usual := &http.Server{Handler: s}, http.DefaultTransport
	go func() { _ = web.Serve(s) }()
	http.DefaultTransport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		select {
		case s.conns <- theirs:
			return ours, nil
		case <-s.closed:
			return nil, net.ErrClosed
		}
	}}
	t.Cleanup(func() {
		http.DefaultTransport = usual
		_ = web.Close()
	})
	s.hub, _ = run(t, config.MCPServer{Name: "s", URL: "http://serial.invalid", Level: messages.Internal, Timeout: 2 * time.Minute})
	synctest.Wait()
	return s
}

func (s *serial) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		ID     json.RawMessage
		Method string
		Params struct {
			Arguments struct {
				Takes    time.Duration
				Announce bool
			}
		}
	}
	if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &request) != nil || request.ID == nil {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	if request.Method == "tools/list" && s.refusesLists.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	if request.Method == "server/discover" {
		s.starts.Add(1)
	}
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	w.Header().Set("Content-Type", "text/event-stream")
	answer := `"error":{"code":-32601,"message":"no"}`
	switch request.Method {
	case "initialize":
		answer = `"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"serial"}}`
	case "tools/list":
		answer = fmt.Sprintf(`"result":{"tools":[{"name":"work"},{"name":"list%d"}]}`, s.lists.Add(1))
	case "tools/call":
		if request.Params.Arguments.Announce {
			fmt.Fprint(w, `data: {"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`+"\n\n")
			_ = http.NewResponseController(w).Flush()
		}
		select {
		case <-time.After(request.Params.Arguments.Takes):
		case <-s.closed:
		}
		answer = `"result":{"content":[]}`
	}
	fmt.Fprintf(w, `data: {"jsonrpc":"2.0","id":%s,%s}`+"\n\n", request.ID, answer)
}

// work starts a call that keeps the server busy, and returns once all is still.
func (s *serial) work(ctx context.Context, takes time.Duration, announce bool) <-chan error {
	servers, _ := s.hub.current()
	ended := make(chan error, 1)
	go func() {
		_, err := servers[0].call(ctx, "work", map[string]json.RawMessage{"takes": fmt.Append(nil, int64(takes)), "announce": fmt.Append(nil, announce)})
		ended <- err
	}()
	synctest.Wait()
	return ended
}

func (s *serial) abandon(t *testing.T, takes time.Duration) {
	ctx, stop := context.WithCancel(t.Context())
	s.work(ctx, takes, false)
	stop()
	synctest.Wait()
}

func (s *serial) condition() messages.Condition {
	synctest.Wait()
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	return s.hub.servers[0].published.Condition
}

func TestABusyServerIsKeptAndTakesFurtherCalls(t *testing.T) {
	const long = 100 * time.Second
	for name, begin := range map[string]func(*testing.T, *serial) <-chan error{
		"another call is stopped": func(t *testing.T, s *serial) <-chan error {
			defer s.abandon(t, 0)
			return s.work(t.Context(), long, false)
		},
		"the long call is stopped": func(t *testing.T, s *serial) <-chan error {
			s.abandon(t, long)
			return s.work(t.Context(), 0, false)
		},
		"its tools change": func(t *testing.T, s *serial) <-chan error { return s.work(t.Context(), long, true) },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := startSerial(t)
				first := begin(t, s)
				time.Sleep(2 * listWait)
				meanwhile := s.condition()
				if second, first := <-s.work(t.Context(), 0, false), <-first; first != nil || second != nil {
					t.Errorf("the calls gave %v and %v", first, second)
				}
				if meanwhile != messages.Healthy || s.starts.Load() != 1 {
					t.Errorf("it was %v, and started %d times", meanwhile, s.starts.Load())
				}
			})
		})
	}
}

func TestARefusedListEndsNoCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startSerial(t)
		s.refusesLists.Store(true)
		call := s.work(t.Context(), time.Minute, true)
		s.refusesLists.Store(false)
		if err := <-call; err != nil || s.condition() != messages.Healthy || s.starts.Load() != 1 {
			t.Errorf("the call gave %v; the server is %v after %d starts", err, s.condition(), s.starts.Load())
		}
	})
}

func TestAHungServerIsRestartedThoughCallsKeepComing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startSerial(t)
		if <-s.work(t.Context(), time.Hour, false) == nil {
			t.Fatal("a call outlasted its timeout")
		}
		second := s.work(t.Context(), 0, false)
		time.Sleep(listWait + time.Second)
		if err := <-s.work(t.Context(), 0, false); err == nil || !strings.Contains(err.Error(), "not sent") || s.condition() != messages.Degraded {
			t.Errorf("a further call gave %v while the server is %v", err, s.condition())
		}
		if err := <-second; err == nil || !strings.Contains(err.Error(), "its timeout") {
			t.Errorf("the call under way gave %v", err)
		}
		time.Sleep(listWait + time.Second)
		if s.condition() != messages.Degraded || s.starts.Load() != 2 {
			t.Errorf("it is %v after %d starts", s.condition(), s.starts.Load())
		}
	})
}

func TestAQuietHTTPServerIsCheckedNowAndThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startSerial(t)
		time.Sleep(5*time.Minute + time.Second)
		if _, tools := s.hub.current(); tools[0].Spec.Name != "mcp_s_list2" {
			t.Errorf("it offers %s after %d lists", tools[0].Spec.Name, s.lists.Load())
		}
		s.refusesLists.Store(true)
		time.Sleep(5 * time.Minute)
		if s.condition() != messages.Degraded {
			t.Errorf("while down it is %v", s.condition())
		}
	})
}
