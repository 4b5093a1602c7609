package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"go.uber.org/goleak"

	"triggerfish/adapters/gateway/client"
	"triggerfish/config"
	"triggerfish/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// echo is a daemon that answers each message with its own text.
type echo struct {
	*Server
	Chats     // for what no test here calls
	held      []messages.Outgoing
	onGreet   func()
	delivered chan string
}

func (e *echo) Open(_, name string) (messages.Inbound, error) {
	if name == "bad" {
		return messages.Inbound{}, errors.New("no such name")
	}
	return messages.Inbound{Session: messages.SessionID(name)}, nil
}

func (e *echo) Greet(messages.SessionID, bool) (messages.Greeting, error) {
	if e.onGreet != nil {
		e.onGreet()
	}
	return messages.Greeting{Label: messages.Label{Level: messages.Public}, Held: e.held}, nil
}

func (e *echo) Deliver(_ context.Context, in messages.Inbound, _ ...messages.Write) error {
	if in.Text == "refuse" {
		return errors.New("the queue is full")
	}
	about := messages.About{Session: in.Session, Ref: in.Ref}
	e.Observe(messages.MessageAccepted{About: about})
	e.Observe(answer(about, in.Text+in.Quoted))
	return nil
}

func (e *echo) Answer(_ context.Context, answer messages.Answer) (messages.None, error) {
	if answer.ID != "abc" {
		return messages.None{}, errors.New("no such approval")
	}
	e.Observe(messages.ApprovalClosed{ID: answer.ID, Shown: "a"})
	return messages.None{}, nil
}

func TestAnApprovalIsAskedAnsweredAndClosed(t *testing.T) {
	e := serve(t, &echo{held: []messages.Outgoing{{Text: "May I?", Approval: "abc"}}})
	e.dial(t, "/chat?session=a").expect("connected", `"type":"confirm_prompt","message":"May I?","nonce":"abc"`).
		send(`{"type":"confirm_prompt_response","nonce":"abc"}`).expect("incomplete").
		send(`{"type":"confirm_prompt_response","nonce":"x","approved":true}`).expect(`no such approval","nonce":"x"`).
		send(`{"type":"confirm_prompt_response","nonce":"abc","approved":false}`).expect(`{"type":"confirm_closed","nonce":"abc"}`)
}

func (e *echo) Delivered(out messages.Outgoing) {
	select {
	case e.delivered <- out.Text:
	default:
	}
}

func answer(about messages.About, text string) messages.TurnEnded {
	return messages.TurnEnded{About: about, Outcome: messages.Answered, Reply: messages.Outgoing{Text: text}}
}

func serve(t testing.TB, e *echo) *echo {
	t.Helper()
	var err error
	e.delivered = make(chan string, 16)
	e.Server, err = Listen(config.Dir(t.TempDir()), config.Listener{Host: "127.0.0.1"}, slog.New(slog.DiscardHandler))
	check(t, err)
	e.Serve(e, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), http.NotFoundHandler())
	t.Cleanup(func() { check(t, e.Close(context.Background())) })
	return e
}

// peer is a client that sends and expects exact text.
type peer struct {
	t  testing.TB
	ws *websocket.Conn
}

func (e *echo) dial(t testing.TB, path string) peer {
	t.Helper()
	ws, _, err := websocket.Dial(t.Context(), "ws://"+e.Addr()+path, &websocket.DialOptions{ //nolint:bodyclose // Dial closes it
		HTTPHeader: http.Header{"Authorization": {"Bearer " + e.Tokens()[0]}},
	})
	check(t, err)
	ws.SetReadLimit(-1)
	t.Cleanup(func() { _ = ws.CloseNow() })
	return peer{t, ws}
}

func (p peer) send(text string) peer {
	p.t.Helper()
	check(p.t, p.ws.Write(context.Background(), websocket.MessageText, []byte(text)))
	return p
}

// expect reads one frame for each part, which it must contain.
func (p peer) expect(parts ...string) peer {
	p.t.Helper()
	for _, part := range parts {
		_, frame, err := p.ws.Read(context.Background())
		if err != nil || !strings.Contains(string(frame), part) {
			p.t.Fatalf("got %.300s (%v), want %s", frame, err, part)
		}
	}
	return p
}

func TestOnlyTheOwnersProgramsComeIn(t *testing.T) {
	e := serve(t, &echo{})
	owner, scraper := "Bearer "+e.Tokens()[0], "bearer "+e.Tokens()[1]
	for _, c := range []struct {
		path, token, host, origin string
		want                      int
	}{
		{"/healthz", "", "", "", 200},
		{"/healthz", "", "LocalHost:1", "", 200},
		{"/healthz", "", "[::1]:1", "", 200},
		{"/healthz", "", "rebound.example", "http://rebound.example", 403},
		{"/metrics", owner, "", "http://" + e.Addr(), 200},
		{"/metrics", scraper, "", "", 200},
		{"/metrics", "Bearer ", "", "", 401},
		{"/chat", scraper, "", "", 401},
		{"/rpc", scraper, "", "", 401},
		{"/rpc", "", "", "", 401},
		{"/chat", owner, "", "http://127.0.0.1:1", 403},
		{"/chat", owner, "", "null", 403},
		{"/chat?session=bad", owner, "", "", 400},
	} {
		request, err := http.NewRequest(http.MethodGet, "http://"+e.Addr()+c.path, http.NoBody)
		check(t, err)
		request.Host, request.Close = c.host, true
		request.Header = http.Header{"Authorization": {c.token}, "Origin": {c.origin}}
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		check(t, response.Body.Close())
		if response.StatusCode != c.want {
			t.Errorf("%+v: got %d", c, response.StatusCode)
		}
	}
}

func TestTokensOutliveTheDaemonAndItsAddressDoesNot(t *testing.T) {
	e := serve(t, &echo{})
	taken := config.Listener{Host: "127.0.0.1", Port: e.listener.Addr().(*net.TCPAddr).Port}
	if _, err := Listen(e.dir, taken, e.log); err == nil || !strings.Contains(err.Error(), "gateway.port") {
		t.Errorf("a taken port gave %v", err)
	}
	check(t, e.Close(t.Context()))
	if _, err := client.Dial(t.Context(), e.dir); !errors.Is(err, client.ErrNotRunning) {
		t.Errorf("dialling a closed gateway gave %v", err)
	}
	check(t, os.WriteFile(e.dir.GatewayToken(), []byte("\ufeff"+e.Tokens()[0]+"\r\n"), 0o600))
	again, err := Listen(e.dir, config.Listener{Host: "127.0.0.1"}, e.log)
	check(t, err)
	check(t, again.Close(t.Context()))
	if !slices.Equal(again.Tokens(), e.Tokens()) {
		t.Error("the tokens changed")
	}
}

func TestBadFramesAreAnsweredAndTheSocketLives(t *testing.T) {
	p := serve(t, &echo{}).dial(t, "/chat").expect(`"connected"`)
	p.send(`{`).expect("malformed")
	p.send(`{"type":"dance","id":"a"}`).expect(`"id":"a","message":"the frame type`)
	p.send(`{"type":"message"}`).expect("empty")
	p.send(`{"type":"clear","id":"` + cancelRef + `"}`).expect("reserved")
	p.send(strings.Repeat("x", maxFrameBytes+10)).expect("28 MiB")
	p.send(`{"type":"message","content":"refuse"}`).expect("queue is full")
	p.send(`{"type":"message","content":"a","quoted":"b","id":"1"}`).expect(`{"type":"accepted","id":"1"}`, `"text":"ab"`)
}

func TestCancelHasNoFramesOfItsOwn(t *testing.T) {
	e := serve(t, &echo{})
	e.dial(t, "/chat").send(`{"type":"cancel"}`).send(`{"type":"clear"}`).expect("connected", "accepted", "/new")
	if got := <-e.delivered; got != "/stop" {
		t.Errorf("the first receipt is for %q, so the reply to /stop would be held", got)
	}
}

func TestTheGreetingComesFirstAndNothingComesTwice(t *testing.T) {
	e := &echo{held: []messages.Outgoing{{Text: "old"}, {Text: "just ended"}}}
	e.onGreet = func() {
		about := messages.About{Session: "s"}
		e.Observe(messages.TextStreamed{About: about, Text: "just "})
		e.Observe(messages.TextStreamed{About: messages.About{Session: "other"}, Text: "secret"})
		e.Observe(messages.TextStreamed{About: about, Text: "ended"})
		e.Observe(messages.ToolCalled{About: about, Call: messages.ToolCall{Args: "{oops"}})
		e.Observe(messages.ToolReturned{About: about})
		e.Observe(answer(about, "just ended"))
	}
	serve(t, e).dial(t, "/chat?session=s").expect("connected", `"notification","message":"old"`,
		`"response_chunk","text":"just ended"`, `"args":"{oops"`, `"result":"","blocked":false`, `"response"`)
	if first, second := <-e.delivered, <-e.delivered; first != "old" || second != "just ended" {
		t.Errorf("receipts: %q, %q", first, second)
	}
}

func TestASlowReaderIsToldAndHoldsNobodyUp(t *testing.T) {
	e := serve(t, &echo{})
	slow := e.dial(t, "/chat?session=slow").expect("connected")
	big := messages.ToolReturned{About: messages.About{Session: "slow"}, Result: messages.Entry{Text: strings.Repeat("x", 1<<20)}}
	for range 100 {
		e.Observe(big)
	}
	e.dial(t, "/chat").send(`{"type":"clear"}`).expect("connected", "accepted", "/new")
	var err error
	for err == nil {
		_, _, err = slow.ws.Read(t.Context())
	}
	if websocket.CloseStatus(err) != websocket.StatusTryAgainLater {
		t.Errorf("the slow reader got %v", err)
	}
}

func TestCloseAnswersWhatIsUnderWay(t *testing.T) {
	e := serve(t, &echo{})
	p := e.dial(t, "/chat").expect("connected")
	Handle(e.Server, messages.Shutdown, func(context.Context, messages.None) (messages.None, error) {
		e.Observe(answer(messages.About{}, "last words"))
		go func() { _ = e.Close(context.Background()) }()
		<-e.closing.Done()
		return messages.None{}, nil
	})
	c, err := client.Dial(t.Context(), e.dir)
	check(t, err)
	defer c.Close()
	_, err = client.Call(t.Context(), c, messages.Shutdown, messages.None{})
	check(t, err)
	p.expect("last words")
	if _, _, err := p.ws.Read(t.Context()); websocket.CloseStatus(err) != websocket.StatusGoingAway {
		t.Errorf("the chat ended with %v", err)
	}
}

func TestRPCFollowsTheSpecification(t *testing.T) {
	e := serve(t, &echo{})
	release := make(chan struct{})
	Handle(e.Server, messages.Method[messages.SessionRef, string]("do"), func(_ context.Context, ref messages.SessionRef) (string, error) {
		switch ref.Session {
		case "wait":
			<-release
		case "fail":
			return "", errors.New("no such session")
		case "panic":
			panic("bug")
		}
		return string(ref.Session), nil
	})
	const do = `{"jsonrpc":"2.0","method":"do"`
	p := e.dial(t, "/rpc").send(do + `,"id":"slow","params":{"session_id":"wait"}}`)
	p.send(`{`).expect(`"id":null,"error":{"code":-32700`)
	p.send(`[]`).expect("-32600")
	p.send(`{"id":1,"method":"do"}`).expect("-32600")
	p.send(`{"jsonrpc":"2.0","id":1,"method":"nope"}`).expect("-32601")
	p.send(do + `,"id":1,"params":{"sesion":1}}`).expect("-32602")
	p.send(do + `,"id":1,"params":{"session_id":"panic"}}`).expect("-32603")
	p.send(do + `,"id":1,"params":{"session_id":"fail"}}`).expect("no such session")
	p.send(`[` + do + `},` + do + `,"id":2}]`).expect(`[{"jsonrpc":"2.0","id":2,"result":""}]`)
	close(release)
	p.expect(`"id":"slow","result":"wait"`)
}

// BenchmarkTurn counts the client's work too.
func BenchmarkTurn(b *testing.B) {
	p := serve(b, &echo{}).dial(b, "/chat").expect("connected")
	for b.Loop() {
		p.send(`{"type":"message","content":"Hello"}`).expect("accepted", "Hello")
	}
}
