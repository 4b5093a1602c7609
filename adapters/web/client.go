package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"time"

	"triggerfish/messages"
)

// MaxBodyBytes is how much of a body is read, counted after decompression.
const MaxBodyBytes = 5 << 20

// Client makes single requests. It follows no redirect, keeps no cookie, sends
// no Referer and reads no proxy setting.
type Client struct{ transport *http.Transport }

// NewClient makes a client whose every connection comes from dial.
func NewClient(dial func(ctx context.Context, network, addr string) (net.Conn, error)) *Client {
	return &Client{&http.Transport{
		DialContext: dial, ForceAttemptHTTP2: true, TLSHandshakeTimeout: dialTimeout,
		MaxIdleConns: 16, IdleConnTimeout: 30 * time.Second, MaxResponseHeaderBytes: 256 << 10,
	}}
}

// Response is an answer that has been read.
type Response struct {
	Status int
	Header http.Header
	Body   []byte // of a success only
	// Cut, if set, says why Body is only the beginning.
	Cut string
}

// OK reports whether the status is a success.
func (r Response) OK() bool { return r.Status/100 == 2 }

// Get reads a URL until the body ends, the bound is reached or ctx is done.
func (c *Client) Get(ctx context.Context, u *url.URL, header http.Header) (Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return Response{}, err
	}
	maps.Copy(request.Header, header)
	request.Header.Set("User-Agent", "Triggerfish/"+messages.Version)
	answer, err := c.transport.RoundTrip(request)
	if err != nil {
		return Response{}, explain(u, err)
	}
	defer func() { _ = answer.Body.Close() }()
	response := Response{Status: answer.StatusCode, Header: answer.Header}
	if !response.OK() {
		return response, nil
	}
	response.Body, err = io.ReadAll(io.LimitReader(answer.Body, MaxBodyBytes+1))
	switch {
	case len(response.Body) > MaxBodyBytes:
		response.Body, response.Cut = response.Body[:MaxBodyBytes], fmt.Sprintf("it is over %d MiB", MaxBodyBytes>>20)
	case err != nil && len(response.Body) == 0:
		return Response{}, explain(u, err)
	case err != nil:
		response.Cut = "the server broke off or was too slow"
	}
	return response, nil
}

func explain(u *url.URL, err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s did not answer in time: %w", u.Host, err)
	}
	return err
}
