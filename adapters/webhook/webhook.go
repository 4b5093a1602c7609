// Package webhook takes signed deliveries over HTTP, and hands the genuine ones
// on. It is open to anyone who can reach it: the signature is the only credential.
package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"math"
	"net/http"
	"strconv"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

const (
	maxBody  = 1 << 20
	readTime = 10 * time.Second
	// Only so many bodies past smallBody are held at once. That bounds what
	// unsigned traffic can pin in memory, and never keeps a small delivery out.
	smallBody   = 64 << 10
	largeAtOnce = 64
	// maxHeardOut is the most that GitHub sends.
	maxHeardOut = 25 << 20
)

// Deliver stores a genuine delivery, and returns nil once it is on disk. It
// refuses the same proof for as long as remember says.
type Deliver func(ctx context.Context, source, proof string, remember time.Duration, body []byte) error

// refusal is an answer other than 200.
type refusal struct {
	status int
	reason string
}

func (r refusal) Error() string { return r.reason }

var (
	errSignature = refusal{http.StatusUnauthorized, "the signature is missing or wrong: X-Signature is sha256= and the hex HMAC-SHA256 of <X-Timestamp>.<body>, " +
		"or of the body alone if the source has allow_body_signature"}
	errTooLarge    = refusal{http.StatusRequestEntityTooLarge, "the body is over 1 MiB: send less"}
	errUnavailable = refusal{http.StatusServiceUnavailable, "the delivery could not be stored: send it again later"}
)

type receiver struct {
	config  func() *config.Config
	deliver Deliver
	log     *slog.Logger
	large   chan struct{}
}

// Handler serves POST /webhooks/<source>, under the config of the moment.
func Handler(cfg func() *config.Config, deliver Deliver, log *slog.Logger) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /webhooks/{source}", &receiver{cfg, deliver, log, make(chan struct{}, largeAtOnce)})
	return mux
}

func (h *receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(readTime)) // fails only if the sender has gone
	w.Header().Set("Content-Type", "application/json")
	cfg, name := &h.config().Scheduler, r.PathValue("source")
	err := h.receive(r, cfg, name)
	if err == nil {
		_, _ = io.WriteString(w, `{"ok":true}`)
		return
	}
	refused := errUnavailable
	switch {
	case errors.As(err, &refused):
	case errors.Is(err, messages.ErrNoWebhook):
		refused = refusal{http.StatusNotFound, messages.ErrNoWebhook.Error()}
	case errors.Is(err, messages.ErrDuplicate):
		refused = refusal{http.StatusConflict, "this delivery has been taken already"}
	case errors.Is(err, messages.ErrTooFast):
		refused = refusal{http.StatusTooManyRequests, messages.ErrTooFast.Error()}
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(60/float64(max(cfg.Webhooks[name].PerMinute, 1))))))
	case r.Context().Err() == nil:
		h.log.Error("a webhook could not be stored", "source", name, "error", err)
	}
	// A sender that is cut off while it writes never reads the reason.
	if r.Header.Get("Expect") == "" && r.ContentLength <= maxHeardOut {
		_, _ = io.CopyN(io.Discard, r.Body, maxHeardOut)
	}
	w.WriteHeader(refused.status)
	_ = json.NewEncoder(w).Encode(struct {
		OK    bool   `json:"ok"`
		Error string `json:"error"`
	}{Error: refused.reason})
}

func (h *receiver) receive(r *http.Request, cfg *config.Scheduler, name string) error {
	source, found := cfg.Webhooks[name]
	switch {
	case !found:
		return messages.ErrNoWebhook
	case r.ContentLength > maxBody:
		return errTooLarge
	case signatureOf(r.Header) == "":
		return errSignature
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, smallBody+1))
	if err == nil && len(body) > smallBody {
		select {
		case h.large <- struct{}{}:
			defer func() { <-h.large }()
		case <-time.After(readTime / 2):
			return errUnavailable
		}
		var rest []byte
		rest, err = io.ReadAll(io.LimitReader(r.Body, maxBody-smallBody))
		body = append(body, rest...)
	}
	switch {
	case err != nil:
		return refusal{http.StatusBadRequest, "the body did not arrive whole within " + readTime.String()}
	case len(body) > maxBody:
		return errTooLarge
	}
	proved, err := prove(source, cfg.MaxAge, r.Header, body)
	if err != nil {
		return err
	}
	event := r.Header.Get("X-GitHub-Event")
	shown, err := payload(event, body)
	if err != nil || event == "ping" { // GitHub is only trying the address
		return err
	}
	return h.deliver(r.Context(), name, proved.digest, proved.lasts, shown)
}
