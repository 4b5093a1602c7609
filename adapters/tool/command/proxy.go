package command

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/netutil"

	"triggerfish/messages"
)

const (
	maxConnections = 256
	maxFailures    = 5 // that are told to the model
)

// Dial opens a connection, if the domain and address rules allow it.
type Dial func(ctx context.Context, network, address string) (net.Conn, error)

// checked puts each host before the gate.
func (r *runner) checked(caller messages.Caller, label messages.Label) Dial {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		access := messages.Access{Target: host, Host: host, Reads: label, Exit: &messages.Exit{Name: host, Level: messages.Public}}
		if level := r.cfg.Web.Level(host); level > messages.Public {
			access.Closed = fmt.Sprintf("%s is %s, and a command with network works at PUBLIC. Use web_fetch.", host, level)
		}
		if err := caller.Judge(access); err != nil {
			return nil, err
		}
		return r.dial(ctx, network, address)
	}
}

// proxy is one command's way to the network. Its password keeps out the
// machine's other users.
type proxy struct {
	address netip.AddrPort
	login   string
	dial    Dial
	forward httputil.ReverseProxy
	stop    func()

	mu       sync.Mutex
	failures []string
}

func startProxy(ctx context.Context, dial Dial) (*proxy, error) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	silent := log.New(io.Discard, "", 0) // addresses are a model's words
	transport := &http.Transport{DialContext: dial, DisableCompression: true, MaxIdleConns: maxConnections}
	p := &proxy{address: netip.MustParseAddrPort(listener.Addr().String()), login: "command:" + rand.Text(), dial: dial}
	p.forward = httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: transport, ErrorHandler: p.fail, ErrorLog: silent}
	server := &http.Server{Handler: p, ReadHeaderTimeout: 30 * time.Second, ErrorLog: silent, BaseContext: func(net.Listener) context.Context { return ctx }}
	p.stop = func() {
		cancel()
		_ = server.Close()
		transport.CloseIdleConnections()
	}
	go func() { _ = server.Serve(netutil.LimitListener(listener, maxConnections)) }()
	return p, nil
}

func (p *proxy) environment() []string {
	url := "=http://" + p.login + "@" + p.address.String()
	return []string{"HTTP_PROXY" + url, "HTTPS_PROXY" + url, "http_proxy" + url, "https_proxy" + url, "NODE_USE_ENV_PROXY=1"}
}

// close ends every connection, and says why some failed: programs seldom show that.
func (p *proxy) close() []string {
	p.stop()
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.failures)
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	want := "Basic " + base64.StdEncoding.EncodeToString([]byte(p.login))
	switch {
	case subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(want)) != 1:
		w.Header().Set("Proxy-Authenticate", `Basic realm="triggerfish"`)
		http.Error(w, "A command reaches the network only through $HTTPS_PROXY.", http.StatusProxyAuthRequired)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	default:
		r.Host = r.URL.Host
		p.forward.ServeHTTP(w, r)
	}
}

func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	far, err := p.dial(r.Context(), "tcp", r.URL.Host)
	if err != nil {
		p.fail(w, r, err)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	defer context.AfterFunc(r.Context(), func() { _ = far.Close() })()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, buffered)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}

func (p *proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	failure := fmt.Sprintf("Not reached: %.500s", r.URL.Host+": "+err.Error())
	p.mu.Lock()
	if len(p.failures) < maxFailures && !slices.Contains(p.failures, failure) {
		p.failures = append(p.failures, failure)
	}
	p.mu.Unlock()
	http.Error(w, failure, http.StatusBadGateway)
}
