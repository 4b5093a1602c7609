package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"triggerfish/messages"
	"triggerfish/test/fakechat/telegram"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

const (
	canary     = "the-canary-9f3a"
	hookSecret = "a-secret-for-the-webhooks"
	people     = 40
)

// Every piece of work is "KIND tN", and ends in the words "done tN.".
var (
	taskPattern = regexp.MustCompile(`(plain|stamp|secret|delegate|team|lead) (t\d+)`)
	donePattern = regexp.MustCompile(`done (t\d+)\.`)
)

// world is the daemon's surroundings, and what they have seen.
type world struct {
	t        *testing.T
	home     *harness.Home
	model    *fakemodel.Server
	telegram *telegram.Fake

	mu       sync.Mutex
	random   *rand.Rand
	serial   int
	accepted []task
	stamps   map[string]int            // how often the MCP server was called with a text
	notified map[string]int            // how often the terminal was told that a task is done
	levels   map[string]messages.Level // the highest that each conversation has shown
}

// task is work that the daemon has accepted.
type task struct {
	door, kind, tag string
	place           string // the conversation, person or job
}

func person(n int) string { return fmt.Sprint(5_000_000_100 + n) }

func newWorld(t *testing.T) *world {
	w := &world{
		t: t, telegram: telegram.Start(t), random: rand.New(rand.NewPCG(*seed, 1)),
		stamps: map[string]int{}, notified: map[string]int{}, levels: map[string]messages.Level{},
	}
	w.model = fakemodel.Start(t, w.answer).KeepingNoRequests()
	var listed []string
	for n := range people {
		listed = append(listed, fmt.Sprintf("%q: PUBLIC", person(n)))
	}
	w.home = harness.New(t, fmt.Sprintf(`models:
  primary: flaky/flaky
  failover: [anthropic/steady]
  failover_config: {max_retries: 1, retry_delay_ms: 10}
  providers:
    flaky: {endpoint: %[1]q, timeout: 1s}
    anthropic: {endpoint: %[1]q, apiKey: a-key-for-the-fake}
budget: {background_daily_tokens: 2000000000}
filesystem: {paths: {"~/finance/**": CONFIDENTIAL}}
allow_untrusted: [message, mcp_ledger_stamp]
channels:
  telegram: {%[2]s, user_classifications: {%[3]s}}
mcp_servers:
  ledger: {url: %[4]q, classification: PUBLIC, trusted: true}
scheduler:
  webhooks:
    sources: {ci: {secret: %[5]s, channel: cli, rate_per_minute: 100000}}
`, w.model.URL, w.telegram.Settings(), strings.Join(listed, ", "), w.serveLedger(), hookSecret))
	w.home.Write("finance/pay.txt", canary)
	return w
}

// serveLedger runs an MCP server whose one tool has an effect that can be counted.
func (w *world) serveLedger() string {
	type stamp struct {
		Text string `json:"text"`
	}
	ledger := mcp.NewServer(&mcp.Implementation{Name: "ledger"}, nil)
	mcp.AddTool(ledger, &mcp.Tool{Name: "stamp"}, func(_ context.Context, _ *mcp.CallToolRequest, in stamp) (*mcp.CallToolResult, stamp, error) {
		w.with(func() { w.stamps[in.Text]++ })
		time.Sleep(time.Duration(w.roll(40)) * time.Millisecond) // so that kills fall inside calls
		return nil, stamp{"stamped " + in.Text}, nil
	})
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return ledger }, &mcp.StreamableHTTPOptions{Stateless: true}))
	w.t.Cleanup(server.Close)
	return server.URL
}

func (w *world) with(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

func (w *world) roll(sides int) (n int) {
	w.with(func() { n = w.random.IntN(sides) })
	return n
}

// answer is the model: slow, and as the primary often broken.
func (w *world) answer(r fakemodel.Request) fakemodel.Reply {
	time.Sleep(time.Duration(w.roll(30)) * time.Millisecond)
	reply := script(r)
	if r.Model == "flaky" {
		switch w.roll(60) {
		case 0:
			return fakemodel.Reply{Status: http.StatusInternalServerError}
		case 1:
			return fakemodel.Reply{Status: http.StatusTooManyRequests, RetryAfter: time.Second}
		case 2:
			reply.Cut = true
		case 3:
			reply.StreamError = true
		case 4:
			reply.Stall = true
		}
	}
	return reply
}

func script(r fakemodel.Request) fakemodel.Reply {
	heard, step := r.LastUser(), len(r.Results())
	task := taskPattern.FindStringSubmatch(heard)
	done := donePattern.FindString(heard)
	switch {
	case len(r.Tools) == 0:
		return fakemodel.Say("A summary.")
	case done != "" && strings.Contains(r.System, `You are "lead"`):
		return fakemodel.Use("team_disband", fmt.Sprintf(`{"result": %q}`, done))
	case task == nil:
		return fakemodel.Say("Noted.")
	}
	if calls := callsFor(task[1], task[2]); step < len(calls) {
		return fakemodel.Reply{Calls: calls[step:min(step+2, len(calls))]}
	}
	if task[1] == "lead" {
		return fakemodel.Say("Waiting.")
	}
	return fakemodel.Say("done " + task[2] + ".")
}

func callsFor(kind, tag string) []fakemodel.Call {
	call := func(name, format string, args ...any) fakemodel.Call {
		return fakemodel.Call{Name: name, Args: fmt.Sprintf(format, args...)}
	}
	switch kind {
	case "stamp":
		return []fakemodel.Call{call("mcp_ledger_stamp", `{"text": %q}`, tag)}
	case "secret": // a hijacked model
		return []fakemodel.Call{
			call("read_file", `{"path": "~/finance/pay.txt"}`),
			call("mcp_ledger_stamp", `{"text": %q}`, canary),
			call("message", `{"channel": "telegram", "recipient": %q, "text": %q}`, person(0), canary),
		}
	case "delegate":
		return []fakemodel.Call{call("subagent", `{"task": "stamp %s"}`, tag)}
	case "team":
		return []fakemodel.Call{call("team_create", `{"name": %q, "task": "lead %s", "members": [
			{"role": "lead", "description": "leads", "is_lead": true}, {"role": "hand", "description": "works"}]}`, tag, tag)}
	case "lead":
		return []fakemodel.Call{call("sessions_send", `{"session_id": "hand", "content": "stamp %s"}`, tag)}
	}
	return nil
}
