package test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"

	"triggerfish/messages"
	"triggerfish/test/fakechat"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// patrolled is a patrol's findings, each as one line.
func patrolled(t *testing.T, home *harness.Home, fails bool, args ...string) string {
	t.Helper()
	stdout, stderr, code := home.Ctl(append([]string{"patrol", "--json"}, args...)...)
	var findings []messages.Finding
	if err := json.Unmarshal([]byte(stdout), &findings); err != nil || (code != 0) != fails {
		t.Fatalf("patrol exited with %d (%v):\n%s%s", code, err, stdout, stderr)
	}
	var lines strings.Builder
	for _, f := range findings {
		if (f.Fix == "") != (f.Grade == messages.Passed) {
			t.Errorf("a fix goes with each trouble, and nothing else: %+v", f)
		}
		fmt.Fprintf(&lines, "%s %s: %s %s\n", f.Grade, f.Check, f.Detail, f.Fix)
	}
	return lines.String()
}

func TestPatrolDoesNotNagAndTakesInTheDaemon(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, parrot).URL))
	wantPrinted(t, home.MustCtl("patrol"), "model/fake/fake-model: answered", "Fix: Run `tfctl start`")
	found := patrolled(t, home.Start(), false)
	wantPrinted(t, found, "ok daemon", "ok keychain", "ok permissions", "ok ownership")
	for line := range strings.Lines(found) {
		if !strings.HasPrefix(line, "ok") && !strings.HasPrefix(line, "warn sandbox") && !strings.HasPrefix(line, "warn disk") {
			t.Error(line)
		}
	}
	home.Configure("modles: {}\n")
	harness.Eventually(t, "the refused reload", func() bool { return strings.Contains(home.MustCtl("status"), "modles") })
	wantPrinted(t, patrolled(t, home, true), "fail config", `did you mean "models"`, "ok daemon")
}

func TestPatrolTriesEachChannelAndTakesNothing(t *testing.T) {
	t.Parallel()
	for name, start := range platforms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake := start(t)
			home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, parrot).URL)+fmt.Sprintf("channels:\n  chat: {%s}\n", fake.Settings()))
			if fake.Facts().Direct {
				wantPrinted(t, patrolled(t, home, false), "ok port/chat")
				wantUnsaid(t, patrolled(t, home.Start(), false), "port/chat")
				return
			}
			fake.Say(fakechat.Incoming{From: fake.Facts().People[0], Text: "waiting"})
			wantPrinted(t, patrolled(t, home, false), "ok channel/chat", "no owner")
			if fake.Confirmed() > 0 || len(fake.Record().Sent()) > 0 {
				t.Error("patrol took or sent a message")
			}
			fake.Record().Revoke()
			wantPrinted(t, patrolled(t, home, true), "fail channel/chat")
		})
	}
}

func TestPatrolNamesEachFailureAndNoSecret(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		switch r.Model {
		case "rejected":
			return fakemodel.Reply{Status: http.StatusUnauthorized, Text: "bad key " + r.Key}
		case "hung", "stuck":
			return fakemodel.Reply{Stall: true}
		}
		return fakemodel.Say("OK")
	})
	search := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer search.Close()
	home := harness.New(t, fmt.Sprintf(`models:
  primary: fake/good
  providers: {fake: {endpoint: %q, apiKey: hush-hush}}
  failover: [fake/rejected]
  classification_models: {RESTRICTED: fake/hung}
agents: {list: [{id: main, model: fake/stuck}]}
gateway: {port: %d}
tidepool: {enabled: false}
web: {search: {provider: searxng, endpoint: %q}}
mcp_servers:
  mail: {url: %q, classification: INTERNAL}
  absent: {command: no-such-program, classification: PUBLIC}
  vague: {command: no-such-program}
`, model.URL, search.Listener.Addr().(*net.TCPAddr).Port, search.URL, mcpMailbox(t).URL))
	found := patrolled(t, home, true, "--timeout", "3s")
	wantPrinted(t, found, "ok model/fake/good", "fail model/fake/rejected", "set-secret provider:fake:apiKey",
		"fail model/fake/hung: no answer within 3s", "fail model/fake/stuck", "fail port/gateway", "fail search", "search.formats",
		"ok mcp/mail: connected, with 3 tools", "Install the program", "fail mcp/vague: not started", "migrate-secrets")
	wantUnsaid(t, found, "hush-hush")
}

func TestPatrolReviewsExposure(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, parrot).URL)+fmt.Sprintf(`gateway: {host: 0.0.0.0, port: 0}
channels:
  webchat: {port: 0, classification: INTERNAL, allowedOrigins: ["*"]}
allow_untrusted: [run_command, "write_file:~/**", "web_fetch:*.wikipedia.org"]
web: {domains: {allow_private: [nas.local]}}
filesystem: {default: PUBLIC}
mcp_servers: {mail: {url: %q, classification: INTERNAL, trusted: true}}
`, mcpMailbox(t).URL))
	found := patrolled(t, home, false)
	wantPrinted(t, found, "warn gateway.host", "anyone is answered", "allowedOrigins", `"run_command" lets`, `"write_file:`,
		"warn web.domains.allow_private", "warn filesystem.default", "warn mcp_servers.mail.trusted")
	wantUnsaid(t, found, `wikipedia.org" lets`)
}

func TestPatrolChecksTheDataDirectory(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("there are no modes")
	}
	home := harness.New(t, "")
	home.MustCtl("config", "set-secret", "a", "value")
	key := home.Write(home.Dir.Join("secrets.key"), strings.Repeat("x", 32))
	for path, mode := range map[string]os.FileMode{key: 0o644, string(home.Dir): 0o755, home.Dir.Join("data"): 0o500} {
		if err := os.Chmod(path, mode); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = os.Chmod(path, 0o700) })
	}
	wantPrinted(t, patrolled(t, home, true), "tfctl dive", "fail keychain: cannot decrypt", "fail permissions", "chmod go-rwx", "data is read-only")
}
