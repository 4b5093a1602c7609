package model

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"triggerfish/messages"
)

const (
	// maxStream allows for some 300 bytes of framing around each token.
	maxStream    = 128 << 20
	maxErrorBody = 64 << 10
	maxIdleConns = 1024
	// maxConns is for one provider. Further calls wait, and leave the store its descriptors.
	maxConns = 8192
	// bufferBytes is small because each waiting call keeps two buffers. Larger reads and writes go around them.
	bufferBytes = 1024
)

// connections is shared by all providers, so that a reload strands none.
var connections = sync.OnceValue(func() *http.Transport {
	return &http.Transport{
		Proxy:               proxyFor,
		MaxIdleConns:        maxIdleConns,
		MaxIdleConnsPerHost: maxIdleConns,
		MaxConnsPerHost:     maxConns,
		ReadBufferSize:      bufferBytes,
		WriteBufferSize:     bufferBytes,
		IdleConnTimeout:     90 * time.Second,
		TLSHandshakeTimeout: 10 * time.Second,
		DisableCompression:  true,
		ForceAttemptHTTP2:   true,
		// Without pings, calls would keep going to a connection that died in a laptop's sleep.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}
})

// proxyFor honours the proxy settings, but not for this machine by any name:
// what is pinned to a local model must not leave it.
func proxyFor(req *http.Request) (*url.URL, error) {
	if isThisMachine(req.URL.Hostname()) {
		return nil, nil
	}
	return http.ProxyFromEnvironment(req)
}

func isThisMachine(host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.IsLoopback() || addr.IsUnspecified()
	}
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// poster sends a request through an SDK's client. It is a closure because a
// client in a field makes the linker keep the whole SDK, tens of megabytes.
type poster func(ctx context.Context, body net.Buffers) (*http.Response, error)

// carrier gives an SDK's request its body, which the SDKs take only in one piece.
type carrier struct {
	vendor vendor
	body   net.Buffers
}

func (c carrier) Do(req *http.Request) (*http.Response, error) {
	req.Header.Set("Content-Type", "application/json")
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(new(slices.Clone(c.body))), nil }
	req.Body, _ = req.GetBody()
	for _, piece := range c.body {
		req.ContentLength += int64(len(piece))
	}
	return transport{c.vendor}.RoundTrip(req)
}

// transport lies under all three SDKs. It bounds every body, and turns every
// status but success into a typed failure, so no redirect is ever followed.
type transport struct{ vendor vendor }

func (t transport) RoundTrip(req *http.Request) (*http.Response, error) {
	res, err := connections().RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if res.StatusCode/100 == 2 {
		res.Body = http.MaxBytesReader(nil, res.Body, maxStream)
		return res, nil
	}
	defer func() { _ = res.Body.Close() }()
	if res.StatusCode/100 == 3 {
		return nil, failed(messages.NoSuchModel, "the endpoint redirects to "+res.Header.Get("Location")+", and redirects are not followed")
	}
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBody)) // the status is enough to go on
	failure := t.vendor.failure(res.StatusCode, errorObject(string(body)))
	failure.RetryAfter = cmp.Or(retryAfter(res.Header), failure.RetryAfter)
	return nil, failure
}

// errorObject finds the error in a body, which may be a proxy's page of text.
func errorObject(body string) gjson.Result {
	if !isJSON(body) {
		return gjson.Result{Type: gjson.String, Str: body}
	}
	if object := gjson.Get(body, "error"); object.Exists() {
		return object
	}
	return gjson.Parse(body)
}
