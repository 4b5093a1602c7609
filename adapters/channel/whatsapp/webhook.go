package whatsapp

import (
	"context"
	"crypto/hmac"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/net/netutil"

	"triggerfish/adapters/webhook"
	"triggerfish/messages"
)

const (
	maxPostBytes   = 3 << 20 // Meta's own limit
	maxConnections = 64
	answerWithin   = 15 * time.Second
	// recheckEvery finds a token that has expired while nobody wrote.
	recheckEvery = 5 * time.Minute
)

// Listen checks the token, and then serves the webhook.
func (n *Number) Listen(ctx context.Context, port messages.Port) error {
	if n.link.AppSecret == "" || n.link.VerifyToken == "" {
		return &messages.ChannelError{Mishap: messages.Misconfigured, Cause: "the webhook cannot tell Meta from anyone else", Advice: "Set appSecret and verifyToken."}
	}
	name, err := n.identify(ctx)
	if err != nil {
		return err
	}
	address := net.JoinHostPort(n.link.Listen.Host, strconv.Itoa(n.link.Listen.Port))
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return &messages.ChannelError{
			Mishap: messages.Misconfigured, Cause: fmt.Sprintf("the webhook cannot take %s: %v", address, errors.Unwrap(err)),
			Advice: "Stop the program that has the port, or change webhookPort or host.",
		}
	}
	defer listener.Close()
	routes := http.NewServeMux()
	routes.HandleFunc("GET /webhook", n.handshake)
	routes.HandleFunc("POST /webhook", func(w http.ResponseWriter, r *http.Request) { w.WriteHeader(n.receive(w, r, port)) })
	server := &http.Server{Handler: routes, ReadTimeout: answerWithin, MaxHeaderBytes: 64 << 10, ErrorLog: log.New(io.Discard, "", 0)}
	defer server.Close()
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(netutil.LimitListener(listener, maxConnections)) }()
	port.Connected(name)
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-stopped:
			return err
		case <-time.After(recheckEvery):
			_, err := n.identify(ctx)
			if failure, ok := errors.AsType[*messages.ChannelError](err); ok && failure.Mishap == messages.Misconfigured {
				return err
			}
		}
	}
}

// identify proves the token by reading our own phone number with it.
func (n *Number) identify(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	self, err := call[struct {
		Number string `json:"display_phone_number"`
	}](ctx, n, http.MethodGet, n.link.PhoneNumberID+"?fields=display_phone_number", "", nil)
	if failure, ok := errors.AsType[*messages.ChannelError](err); ok && failure.Mishap == messages.Undeliverable {
		failure.Mishap, failure.Advice = messages.Misconfigured, "Set phoneNumberId to the id under API Setup in the Meta app, which is not the phone number."
	}
	return self.Number, err
}

func (n *Number) handshake(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if query.Get("hub.mode") != "subscribe" || !hmac.Equal([]byte(query.Get("hub.verify_token")), []byte(n.link.VerifyToken)) {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_, _ = io.WriteString(w, query.Get("hub.challenge"))
}

// receive returns the status for a post. Meta posts again after any but 200.
func (n *Number) receive(w http.ResponseWriter, r *http.Request, port messages.Port) int {
	signature := r.Header.Get("X-Hub-Signature-256")
	if signature == "" {
		return http.StatusUnauthorized
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxPostBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge
	}
	if _, genuine := webhook.Verify(n.link.AppSecret, signature, body); !genuine {
		return http.StatusUnauthorized
	}
	var posted notification
	if json.Unmarshal(body, &posted) != nil {
		return http.StatusBadRequest
	}
	// A download may outlast the time that was allowed for reading the post.
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
	if n.take(r.Context(), port, posted) != nil {
		return http.StatusServiceUnavailable
	}
	return http.StatusOK
}
