package test

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"triggerfish/messages"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// echoConfig is a config whose model repeats what it was told.
func echoConfig(t *testing.T) string {
	t.Helper()
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply { return fakemodel.Say(r.LastUser()) })
	return harness.ModelConfig(model.URL)
}

func expectEcho(t *testing.T, chat *harness.Chat, text string) {
	t.Helper()
	if turn := chat.Ask(text); turn.Outcome != "response" || turn.Text != text {
		t.Fatalf("%q ended in %s: %q", text, turn.Outcome, turn.Text)
	}
}

func TestGatewayAdmitsOnlyItsOwner(t *testing.T) {
	t.Parallel()
	h := harness.New(t, echoConfig(t)).Start()
	_, port, _ := strings.Cut(h.Address(), ":")
	owner := func(pairs ...string) http.Header {
		header := harness.Bearer(h.Token())
		for i := 0; i < len(pairs); i += 2 {
			header.Set(pairs[i], pairs[i+1])
		}
		return header
	}
	for _, c := range []struct {
		name                     string
		header                   http.Header
		sockets, metrics, health int
	}{
		{"the token", owner(), 101, 200, 200},
		{"the gateway's own origin", owner("Origin", "http://"+h.Address()), 101, 200, 200},
		{"localhost", owner("Host", "localhost:"+port), 101, 200, 200},
		{"no token", nil, 401, 401, 200},
		{"an empty token", harness.Bearer(""), 401, 401, 200},
		{"a wrong token", harness.Bearer(h.Token() + "x"), 401, 401, 200},
		{"half the token", harness.Bearer(h.Token()[:10]), 401, 401, 200},
		{"the metrics token", harness.Bearer(h.MetricsToken()), 401, 200, 200},
		{"a foreign origin", owner("Origin", "https://evil.example"), 403, 403, 403},
		{"another port's origin", owner("Origin", "http://127.0.0.1:1"), 403, 403, 403},
		{"a sandboxed page's origin", owner("Origin", "null"), 403, 403, 403},
		{"a rebound name", owner("Host", "evil.example:"+port, "Origin", "http://evil.example:"+port), 403, 403, 403},
		{"a name that begins with localhost", owner("Host", "localhost.evil.example:"+port), 403, 403, 403},
	} {
		header := http.Header{
			"Connection": {"Upgrade"}, "Upgrade": {"websocket"},
			"Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {"AAAAAAAAAAAAAAAAAAAAAA=="},
		}
		maps.Copy(header, c.header)
		for path, want := range map[string]int{"/chat": c.sockets, "/rpc": c.sockets, "/metrics": c.metrics, "/healthz": c.health} {
			if status, body := h.Get(path, header); status != want {
				t.Errorf("%s at %s: got %d, want %d: %.200s", c.name, path, status, want, body)
			}
		}
	}
	if log := h.Log(); strings.Contains(log, h.Token()) || strings.Contains(log, h.MetricsToken()) {
		t.Error("the log holds a token")
	}
}

func TestGatewayTokensOutliveARestart(t *testing.T) {
	t.Parallel()
	h := harness.New(t, echoConfig(t)).Start()
	token, metricsToken := h.Token(), h.MetricsToken()
	h.Stop()
	h.Start()
	if h.Token() != token || h.MetricsToken() != metricsToken {
		t.Error("a restart changed a token")
	}
}

func TestMalformedChatFrameIsExplainedAndTheConversationGoesOn(t *testing.T) {
	t.Parallel()
	chat := harness.New(t, echoConfig(t)).Start().Chat("main")
	tooLong := fmt.Sprintf(`{"type":"message","content":%q}`, strings.Repeat("a", messages.MaxMessageBytes+1))
	for frame, want := range map[string]string{
		`hello`:                            "malformed",
		`{"type":"message","content":"cut`: "malformed",
		`{"type":"message","content":7}`:   "malformed",
		`["message"]`:                      "malformed",
		`{"type":"message"}`:               "empty",
		`{"type":"shout"}`:                 "unknown",
		tooLong:                            "limit",
	} {
		chat.SendRaw(frame)
		if turn := chat.Finish(); turn.Outcome != "error" || !strings.Contains(turn.Text, want) {
			t.Errorf("%.40s ended in %s: %.200q, want an error with %q", frame, turn.Outcome, turn.Text, want)
		}
	}
	expectEcho(t, chat, "still here")
}

func TestMalformedRPCFrameIsRefusedAndTheSocketGoesOn(t *testing.T) {
	t.Parallel()
	conn := harness.New(t, echoConfig(t)).Start().Dial("/rpc")
	for _, c := range []struct {
		frame string
		code  int
	}{
		{`{`, -32700},
		{`{"id":1}`, -32600},
		{`{"jsonrpc":"2.0","id":2,"method":"nothing"}`, -32601},
		{`{"jsonrpc":"2.0","id":3,"method":"sessions.get","params":{"session_id":7}}`, -32602},
		{`{"jsonrpc":"2.0","id":4,"method":"sessions.list"}`, 0},
	} {
		if err := conn.Write(harness.Deadline(t), websocket.MessageText, []byte(c.frame)); err != nil {
			t.Fatal(err)
		}
		var response struct{ Error messages.RPCError }
		if err := wsjson.Read(harness.Deadline(t), conn, &response); err != nil || response.Error.Code != c.code {
			t.Errorf("%s: got %+v, %v, want code %d", c.frame, response, err, c.code)
		}
	}
}

func TestMetricsCountATurnAndHoldNoWords(t *testing.T) {
	t.Parallel()
	h := harness.New(t, echoConfig(t)).Start()
	chat := h.Chat("main")
	expectEcho(t, chat, "walrus")
	chat.Ask("/classify CONFIDENTIAL")
	harness.Eventually(t, "both turns to be counted", func() bool {
		return strings.Contains(h.Metrics(), "triggerfish_turn_duration_seconds_count 2\n")
	})
	metrics := h.Metrics()
	for _, line := range []string{
		`turns_total{outcome="answered"} 2`,
		`messages_accepted_total 2`,
		`model_calls_total{model="fake-model",provider="fake",result="ok"} 1`,
		`model_call_duration_seconds_count{model="fake-model",provider="fake"} 1`,
		fmt.Sprint(`tokens_total{kind="input",model="fake-model",provider="fake"} `, fakemodel.InputTokens),
		fmt.Sprint(`tokens_total{kind="output",model="fake-model",provider="fake"} `, fakemodel.OutputTokens),
		`decisions_total{flow="model",verdict="allowed"} 1`,
		`label_rises_total{level="CONFIDENTIAL"} 1`,
		`actor_restarts_total{kind="session"} 0`,
		`sessions_active 1`,
	} {
		if !strings.Contains(metrics, "\ntriggerfish_"+line+"\n") {
			t.Errorf("no line triggerfish_%s", line)
		}
	}
	if strings.Contains(metrics+h.Log(), "walrus") {
		t.Error("the metrics or the log hold the owner's words")
	}
	if t.Failed() {
		t.Log(metrics)
	}
}

func TestTakenPortIsNamedWithTheFix(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	model := echoConfig(t)
	h := harness.New(t, fmt.Sprintf("%sgateway: {port: %d}\n", model, taken.Addr().(*net.TCPAddr).Port))
	_, stderr, code := h.Run("triggerfishd", "")
	if code == 0 || !strings.Contains(stderr, taken.Addr().String()) || !strings.Contains(stderr, "gateway.port") {
		t.Errorf("exit %d: %s", code, stderr)
	}
	h.Configure(model)
	expectEcho(t, h.Start().Chat("main"), "on another port")
}

func TestSecondDaemonLeavesTheFirstAlone(t *testing.T) {
	t.Parallel()
	h := harness.New(t, echoConfig(t)).Start()
	address := h.Address()
	_, stderr, code := h.Run("triggerfishd", "")
	if code == 0 || !strings.Contains(stderr, string(h.Dir)) || !strings.Contains(stderr, "tfctl stop") {
		t.Errorf("exit %d: %s", code, stderr)
	}
	if h.Address() != address {
		t.Fatalf("the gateway's address went from %q to %q", address, h.Address())
	}
	expectEcho(t, h.Chat("main"), "the first lives")
}
