package mcp

import (
	"errors"
	"mime"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"triggerfish/config"
)

const maxRedirects = 5

var errCredentials = errors.New("the server refused our credentials")

func overHTTP(entry config.MCPServer) sdk.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = max(entry.Timeout, connectWait) + listWait // a list may queue behind a call
	return &sdk.StreamableClientTransport{
		Endpoint: entry.URL, MaxEventSize: maxMessageBytes,
		HTTPClient: &http.Client{Transport: withHeaders{transport, entry.Headers}, CheckRedirect: stayOnServer},
	}
}

// stayOnServer keeps the headers and the arguments from any other host.
func stayOnServer(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > maxRedirects {
		return errors.New("it redirects elsewhere: give the final address as url")
	}
	return nil
}

// withHeaders adds an entry's headers to each request, and bounds the answer.
type withHeaders struct {
	next    http.RoundTripper
	headers map[string]string
}

func (w withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range w.headers {
		request.Header.Set(name, value)
	}
	response, err := w.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if request.Method == http.MethodPost && (response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden) {
		_ = response.Body.Close()
		return nil, errCredentials
	}
	// The SDK bounds each event of a good stream, and nothing else.
	if kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); kind != "text/event-stream" || response.StatusCode != http.StatusOK {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessageBytes)
	}
	return response, nil
}
