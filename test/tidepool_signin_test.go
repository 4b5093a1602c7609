package test

import (
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"triggerfish/messages"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func tidepoolLink(t *testing.T, home *harness.Home) (origin, ticket string) {
	t.Helper()
	origin, ticket, _ = strings.Cut(call(t, home, messages.OpenTidepool, messages.None{}).URL, "/#ticket=")
	return origin, ticket
}

func signIn(t *testing.T, origin, ticket string) (key string) {
	t.Helper()
	request, err := http.NewRequestWithContext(harness.Deadline(t), http.MethodPost, origin+"/signin", strings.NewReader(ticket))
	check(t, err)
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	return string(body)
}

// pageDial is the status that a page of an origin gets as it opens Tidepool's /rpc.
func pageDial(t *testing.T, tidepool, origin, host, key string) int {
	t.Helper()
	//nolint:bodyclose // the connection owns the body
	ws, response, err := websocket.Dial(harness.Deadline(t), tidepool+"/rpc",
		&websocket.DialOptions{Subprotocols: []string{"tidepool", key}, Host: host, HTTPHeader: http.Header{"Origin": {origin}}})
	if err == nil {
		_ = ws.CloseNow()
	} else if response == nil {
		t.Fatal(err)
	}
	return response.StatusCode
}

func TestOnlyTheOwnersPageGetsIntoTidepool(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)).Start()
	origin, ticket := tidepoolLink(t, home)
	key := signIn(t, origin, ticket)
	if again := signIn(t, origin, ticket); key == "" || again != "" {
		t.Fatalf("a ticket gave %q, and then %q", key, again)
	}
	for _, row := range []struct {
		origin, host, key string
		want              int
	}{
		{origin, "", key, http.StatusSwitchingProtocols},
		{origin, "", ticket, http.StatusUnauthorized},
		{origin, "", "9" + key, http.StatusUnauthorized},
		{"http://127.0.0.1:1", "", key, http.StatusForbidden},
		{"http://rebound.example", "rebound.example", key, http.StatusForbidden},
	} {
		if got := pageDial(t, origin, row.origin, row.host, row.key); got != row.want {
			t.Errorf("%+v got %d", row, got)
		}
	}
	home.Kill()
	if origin, _ = tidepoolLink(t, home.Start()); signIn(t, origin, key) != key {
		t.Error("a restart signed the browser out")
	}
	home.Kill()
	check(t, os.Remove(home.Dir.GatewayToken()))
	if origin, _ = tidepoolLink(t, home.Start()); signIn(t, origin, key) != "" {
		t.Error("a new gateway token left the browser signed in")
	}
}

func TestTidepoolsPortIsTakenAndThenChanged(t *testing.T) {
	t.Parallel()
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	defer taken.Close()
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)+"tidepool: {port: "+port+"}\n").Start()
	wantTurn(t, home.Chat("main").Ask("hello"), "response", "PUBLIC", "heard")
	if status, _, _ := home.Ctl("status"); !strings.Contains(status, "tidepool.port") {
		t.Fatalf("status says:\n%s", status)
	}
	home.MustCtl("config", "set", "tidepool.port", "0")
	if origin, ticket := tidepoolLink(t, home); signIn(t, origin, ticket) == "" {
		t.Fatal("it does not serve at its new port")
	}
}

func TestEventsAndTheTreeFollowASessionWithoutItsWords(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)).Start()
	events, told := home.Dial("/events"), ""
	hear := func(until string) {
		for !strings.Contains(told, until) {
			_, frame, err := events.Read(harness.Deadline(t))
			check(t, err)
			told += string(frame)
		}
	}
	hear(`"events":[]`)
	chat := home.Chat("main")
	chat.SendRaw(`{"type":"message","content":"canary","files":[{"name":"canary.txt","data":"` + base64.StdEncoding.EncodeToString([]byte("minutes")) + `"}]}`)
	wantTurn(t, chat.Finish(), "response", "PUBLIC", "minutes")
	if hear(`"kind":"turn"`); strings.Contains(told, "canary") || !strings.Contains(told, `"kind":"label"`) {
		t.Errorf("the events were %s", told)
	}
	for _, node := range call(t, home, messages.GetTree, messages.None{}) {
		if node.ID == "session/main:cli:main" && node.Parent == "sessions" && node.Label.Untrusted {
			return
		}
	}
	t.Error("the tree does not show the session as untrusted")
}

func TestAMessageSentOnceIsNotAnsweredTwice(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, obedient)
	home := harness.New(t, harness.ModelConfig(model.URL)).Start()
	const frame = `{"type":"message","id":"a","once":true,"content":"hello"}`
	chat := home.Chat("main")
	chat.SendRaw(frame)
	wantTurn(t, chat.Finish(), "response", "PUBLIC", "heard")
	home.Kill()
	socket := home.Start().Dial("/chat")
	check(t, socket.Write(harness.Deadline(t), websocket.MessageText, []byte(frame)))
	for _, want := range []string{`"entries":2`, `"duplicate":true`} {
		var got []byte
		for got == nil || strings.Contains(string(got), `"notification"`) { // a kill may have a reply shown again
			var err error
			_, got, err = socket.Read(harness.Deadline(t))
			check(t, err)
		}
		if !strings.Contains(string(got), want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
