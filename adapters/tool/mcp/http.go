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
		Endpoint: entry.URL, MaxEventSize: -1, // exactEvents bounds them, and may lengthen them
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

// withHeaders adds an entry's headers to each request, and keeps the answer bounded and exact.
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
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	if kind == "text/event-stream" && response.StatusCode < http.StatusMultipleChoices {
		response.Body = exactEvents(response.Body)
	} else {
		response.Body = exactBody(http.MaxBytesReader(nil, response.Body, maxMessageBytes))
	}
	return response, nil
}
