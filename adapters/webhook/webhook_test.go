package webhook

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
	"triggerfish/test/fakehook"
)

func TestGitHubsPublishedSignature(t *testing.T) {
	const signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
	if _, ok := Verify("It's a Secret to Everybody", signature, []byte("Hello, World!")); !ok {
		t.Error("it was refused")
	}
}

func TestWhatTheStoreSaysBecomesAStatus(t *testing.T) {
	cfg := &config.Config{Scheduler: config.Scheduler{MaxAge: time.Minute, Webhooks: map[string]config.Webhook{"ci": {Secret: "key", PerMinute: 7}}}}
	for err, want := range map[error]int{
		nil: 200, messages.ErrNoWebhook: 404, messages.ErrDuplicate: 409, messages.ErrTooFast: 429, errors.New("/private/path is full"): 503,
	} {
		deliver := func(context.Context, string, string, time.Duration, []byte) error { return err }
		request, answer := httptest.NewRequest(http.MethodPost, "/webhooks/ci", strings.NewReader("{}")), httptest.NewRecorder()
		request.Header = fakehook.Dated("key", time.Now(), "{}").Header
		Handler(func() *config.Config { return cfg }, deliver, slog.New(slog.DiscardHandler)).ServeHTTP(answer, request)
		if answer.Code != want || strings.Contains(answer.Body.String(), "private") || (answer.Header().Get("Retry-After") == "9") != (want == 429) {
			t.Errorf("%v gave %d %v %s", err, answer.Code, answer.Header(), answer.Body)
		}
	}
}

func TestABodyOfUnstatedLengthIsBounded(t *testing.T) {
	cfg := &config.Scheduler{Webhooks: map[string]config.Webhook{"ci": {Secret: "key"}}}
	request := httptest.NewRequest(http.MethodPost, "/", io.MultiReader(strings.NewReader(strings.Repeat(" ", maxBody+1))))
	request.Header.Set("X-Signature", "sha256=00")
	h := receiver{large: make(chan struct{}, 1)}
	if err := h.receive(request, cfg, "ci"); !errors.Is(err, errTooLarge) || len(h.large) > 0 {
		t.Errorf("got %v, with %d places held", err, len(h.large))
	}
}

func TestOnlyNestingCountsAsDepth(t *testing.T) {
	nest := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for body, want := range map[string]bool{
		nest(maxDepth): false, nest(maxDepth + 1): true, `"` + nest(500) + `"`: false,
		"[" + strings.Repeat("{},", 500) + "1]": false, "[1e999," + nest(maxDepth) + "]": true,
	} {
		if tooDeep([]byte(body)) != want {
			t.Errorf("too deep is %v for %.40s", !want, body)
		}
	}
}
