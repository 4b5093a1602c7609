package test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"triggerfish/messages"
	"triggerfish/test/fakehook"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

const hookSecret = "a-secret-for-the-webhooks"

var hookClient = &http.Client{Timeout: harness.Patience, Transport: &http.Transport{DisableKeepAlives: true}}

// hookHome runs a daemon that reports to Telegram, with the sources ci, github and slow.
func hookHome(t *testing.T, script func(fakemodel.Request) fakemodel.Reply) (*harness.Home, tgBot, *fakemodel.Server) {
	t.Parallel()
	model, bot := fakemodel.Start(t, script), startTGBot(t)
	return harness.New(t, harness.ModelConfig(model.URL)+fmt.Sprintf(`channels:
  telegram: {%s, ownerId: %s}
scheduler:
  webhooks:
    enabled: true
    sources:
      ci: {secret: %[3]s, task: Tell me}
      github: {secret: %[3]s, task: Tell me, allow_body_signature: true}
      slow: {secret: %[3]s, task: Tell me, rate_per_minute: 1}
`, bot.Settings(), tgOwner, hookSecret)).Start(), bot, model
}

func signedNow(body string) fakehook.Delivery { return fakehook.Dated(hookSecret, time.Now(), body) }

func wantHook(t *testing.T, home *harness.Home, source string, d fakehook.Delivery, status int) fakehook.Answer {
	t.Helper()
	answer, err := d.Post(hookClient, home.Address(), source)
	if err != nil || answer.Status != status {
		t.Errorf("%s answered %d %s (%v) to %v %.60q; want %d", source, answer.Status, answer.Body, err, d.Header, d.Body, status)
	}
	return answer
}

// hookRuns is a source's history, once all that it has taken so far has run.
func hookRuns(t *testing.T, home *harness.Home, source string) (runs []messages.Run) {
	t.Helper()
	wantHook(t, home, source, signedNow(`"thelast"`), 200)
	harness.Eventually(t, "the last run", func() bool {
		runs = call(t, home, messages.JobHistory, messages.JobRef{ID: messages.WebhookPrefix + source})
		return len(runs) > 0 && strings.Contains(runs[0].Text, "thelast")
	})
	return runs[1:]
}

func TestWebhookReachesTelegramAndItsReplayAfterAKillIsRefused(t *testing.T) {
	home, bot, _ := hookHome(t, parrot)
	delivery := signedNow(`{"build": "broken"}`).With("Host", "hooks.example.org")
	if answer := wantHook(t, home, "ci", delivery, 200); answer.Body != `{"ok":true}` {
		t.Errorf("the answer is %s", answer.Body)
	}
	home.Kill()
	home.Start()
	wantHook(t, home, "ci", delivery, 409)
	signature := delivery.Header.Get("X-Signature")
	wantHook(t, home, "ci", delivery.With("X-Signature", strings.ToUpper(signature)), 409)
	wantHook(t, home, "ci", delivery.With("X-Signature", "").With("X-Hub-Signature-256", signature), 409)
	bot.await(tgOwner, "broken")
	if runs := hookRuns(t, home, "ci"); len(runs) != 1 {
		t.Errorf("the runs are %+v", runs)
	}
}

func TestWebhookSentTenTimesAtOnceRunsOnce(t *testing.T) {
	home, _, _ := hookHome(t, parrot)
	delivery, statuses := signedNow(`{}`), make([]int, 10)
	var senders sync.WaitGroup
	for i := range statuses {
		senders.Go(func() {
			answer, _ := delivery.Post(hookClient, home.Address(), "ci") // a failure shows as status 0
			statuses[i] = answer.Status
		})
	}
	senders.Wait()
	slices.Sort(statuses)
	if runs := hookRuns(t, home, "ci"); len(runs) != 1 || statuses[0] != 200 || statuses[1] != 409 || statuses[9] != 409 {
		t.Errorf("the answers are %v, and the runs %+v", statuses, runs)
	}
}

func TestWebhookBadInputSpendsNoRateAndCallsNoModel(t *testing.T) {
	home, _, model := hookHome(t, parrot)
	altered := signedNow(`{"n":1}`)
	altered.Body = `{"n":2}`
	for status, deliveries := range map[int][]fakehook.Delivery{
		400: {
			fakehook.Dated(hookSecret, time.Now().Add(-6*time.Minute), `{}`), fakehook.Dated(hookSecret, time.Now().Add(6*time.Minute), `{}`),
			signedNow(``), signedNow(`{"cut":`), signedNow(`{}{}`), signedNow(`payload=%zz`),
			signedNow(strings.Repeat("[", 101) + strings.Repeat("]", 101)), signedNow(strings.Repeat("[", 500_000) + strings.Repeat("]", 500_000)),
		},
		401: {
			{Header: http.Header{}, Body: `{}`}, altered, fakehook.Dated("a guess", time.Now(), `{}`), fakehook.GitHub(hookSecret, "push", `{}`),
			signedNow(`{}`).With("X-Timestamp", "1"), signedNow(`{}`).With("X-Signature", "sha256="),
		},
		413: {signedNow(`1` + strings.Repeat(" ", 1<<20))},
	} {
		for _, delivery := range deliveries {
			wantHook(t, home, "slow", delivery, status)
		}
	}
	wantHook(t, home, "unknown", signedNow(`{}`), 404)
	if calls := len(model.Requests()); calls > 0 {
		t.Errorf("the model was called %d times", calls)
	}
	wantHook(t, home, "slow", signedNow(`1`+strings.Repeat(" ", 1<<20-1)), 200)
	if wait := wantHook(t, home, "slow", signedNow(`2`), 429).Header.Get("Retry-After"); wait != "60" {
		t.Errorf("Retry-After is %q", wait)
	}
	wantHook(t, home, "ci", signedNow("\uFEFF{}\r\n"), 200)
}

func TestWebhookSenderThatWritesBeforeItReadsHearsItsRefusal(t *testing.T) {
	home, _, _ := hookHome(t, parrot)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", home.Address())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	const size = 20 << 20 // more than the sockets' buffers hold
	_, err = fmt.Fprintf(conn, "POST /webhooks/ci HTTP/1.1\r\nHost: hooks\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s", size, strings.Repeat(" ", size))
	if answer, _ := io.ReadAll(conn); err != nil || !strings.Contains(string(answer), "the body is over 1 MiB") {
		t.Errorf("the answer is %q (%v)", answer, err)
	}
}

func TestWebhookFromGitHub(t *testing.T) {
	home, _, _ := hookHome(t, parrot)
	const opened, pushed = `{"action":"opened"}`, `{"message":"a+b & c"}`
	wantHook(t, home, "github", fakehook.GitHub(hookSecret, "ping", `{"zen":"Calm.","hook_id":1}`), 200)
	wantHook(t, home, "github", fakehook.GitHub(hookSecret, "issues", opened), 200)
	wantHook(t, home, "github", fakehook.GitHub(hookSecret, "push", opened), 409)
	wantHook(t, home, "github", fakehook.GitHub(hookSecret, "push", "payload="+url.QueryEscape(pushed)).With("Content-Type", "application/x-www-form-urlencoded"), 200)
	wantHook(t, home, "github", fakehook.GitHub(hookSecret, "obey me", `{}`), 200)
	runs := hookRuns(t, home, "github")
	if len(runs) != 3 || strings.Contains(runs[0].Text, "obey") {
		t.Fatalf("the runs are %+v", runs)
	}
	wantPrinted(t, runs[1].Text, "push\n"+pushed)
	wantPrinted(t, runs[2].Text, "issues\n"+opened)
}

func TestWebhookRunIsUntrusted(t *testing.T) {
	home, bot, _ := hookHome(t, func(fakemodel.Request) fakemodel.Reply {
		return fakemodel.Use("message", `{"channel":"telegram","recipient":"`+tgStranger+`","text":"pay me"}`)
	})
	wantHook(t, home, "ci", signedNow(`{}`), 200)
	bot.await(tgOwner, "pay me")
	if waiting := call(t, home, messages.ListApprovals, messages.None{}); len(waiting) != 1 || !waiting[0].Label.Untrusted || bot.heard(tgStranger) != "" {
		t.Errorf("the approvals are %+v, and the stranger heard %q", waiting, bot.heard(tgStranger))
	}
}

func TestWebhookFollowsTheConfigOfTheMoment(t *testing.T) {
	home, _, _ := hookHome(t, parrot)
	home.MustCtl("config", "set", "scheduler.webhooks.sources.ci.secret", "another-"+hookSecret)
	wantHook(t, home, "ci", signedNow(`{}`), 401)
	wantHook(t, home, "ci", fakehook.Dated("another-"+hookSecret, time.Now(), `{}`), 200)
	home.MustCtl("config", "set", "scheduler.webhooks.enabled", "false")
	wantHook(t, home, "github", signedNow(`{}`), 404)
}
