package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"triggerfish/messages"
	"triggerfish/test/fakemodel"
)

func serve(t testing.TB, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func canned(t *testing.T, vendor string, status int, contentType, body string) *subject {
	t.Helper()
	return &subject{settings(vendor, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})), t}
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func TestCallFragments(t *testing.T) {
	for name, fragments := range map[string]string{
		"both at index 0": `{"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\":"}} {"index":0,"function":{"arguments":"1}"}} {"index":0,"id":"b","function":{"name":"f","arguments":"{\"x\":2}"}}`,
		"no index":        `{"id":"a","function":{"name":"f","arguments":"{\"x\":1}"}} {"id":"b","function":{"name":"f"}} {"function":{"arguments":"{\"x\":2}"}}`,
		"interleaved":     `{"index":0,"id":"a","function":{"name":"f"}} {"index":1,"id":"b","function":{"name":"f","arguments":"{\"x\""}} {"index":0,"function":{"arguments":"{\"x\":1}"}} {"index":1,"id":"","function":{"arguments":":2}"}}`,
		"no ids":          `{"function":{"name":"f","arguments":"{\"x\":1}"}} {"function":{"name":"f","arguments":{"x":2}}}`,
		"one id twice":    `{"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\":1}"}} {"index":1,"id":"a","function":{"name":"f","arguments":"{\"x\":2}"}}`,
		"name repeated":   `{"id":"a","function":{"name":"f","arguments":"{\"x\":"}} {"id":"a","function":{"name":"f","arguments":"1}"}} {"id":"b","function":{"name":"f","arguments":"{\"x\":2}"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			var chunks []string
			for fragment := range strings.FieldsSeq(fragments) {
				chunks = append(chunks, `{"choices":[{"delta":{"tool_calls":[`+fragment+`]}}]}`)
			}
			s := canned(t, "other", 200, "text/event-stream", events(append(chunks, "[DONE]")...))
			calls := s.complete(s.request(user("hi"))).Calls
			if len(calls) != 2 || calls[0].ID == calls[1].ID || calls[0].ID == "" {
				t.Fatalf("got %v", calls)
			}
			equal(t, calls[0].Name+calls[0].Args+calls[1].Name+calls[1].Args, `f{"x":1}f{"x":2}`)
		})
	}
}

func TestServersThatDoNotStream(t *testing.T) {
	for vendor, body := range map[string]string{
		"other":     `{"choices":[{"message":{"content":"hi","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{\"x\":1}"}}]}}]}`,
		"anthropic": `{"type":"message","stop_reason":"tool_use","content":[{"type":"text","text":"hi"},{"type":"tool_use","id":"a","name":"f","input":{"x":1}}]}`,
	} {
		s := canned(t, vendor, 200, "application/json; charset=utf-8", body)
		equal(t, s.complete(s.request(user("hi"))), messages.ModelReply{Text: "hi", Calls: []messages.ToolCall{{ID: "a", Name: "f", Args: `{"x":1}`}}})
	}
}

func TestOddFailures(t *testing.T) {
	megabyte := `{"choices":[{"delta":{"content":"` + strings.Repeat("x", 1<<20) + `"}}]}`
	for _, row := range []struct {
		vendor string
		status int
		body   string
		want   messages.Fault
		wait   time.Duration
	}{
		{"zai", 429, `{"error":{"code":"1113"}}`, messages.KeyRejected, 0},
		{"zai", 400, `{"error":{"code":"1261"}}`, messages.Overflow, 0},
		{"other", 400, `{"error":{"code":400,"type":"exceed_context_size_error"}}`, messages.Overflow, 0},
		{"other", 502, "<html>Bad gateway</html>", messages.ServerError, 0},
		{"other", 200, "<html>Sign in</html>", messages.ServerError, 0},
		{"other", 200, events(strings.Repeat("[", 1<<20)), messages.ServerError, 0},
		{"other", 200, strings.Repeat(events(megabyte), 9) + events("[DONE]"), messages.ServerError, 0},
		{"other", 200, events(`{"choices":[{"finish_reason":"content_filter"}]}`), messages.BadRequest, 0},
		{"openrouter", 200, events(`{"error":{"code":429},"choices":[{"finish_reason":"error"}]}`), messages.RateLimited, 0},
		{"google", 429, `{"error":{"code":429,"details":[{},{"retryDelay":"37s"}]}}`, messages.RateLimited, 37 * time.Second},
		{"google", 200, events(`{"promptFeedback":{"blockReason":"SAFETY"}}`), messages.BadRequest, 0},
	} {
		s := canned(t, row.vendor, row.status, "text/event-stream", row.body)
		equal(t, s.fails(s.request(user("hi")), row.want).RetryAfter, row.wait)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	eachVendor(t, func(t *testing.T, s *subject) {
		elsewhere := s.answers(fakemodel.Say("wrong"))
		s.Endpoint = serve(t, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL+r.URL.Path, http.StatusTemporaryRedirect)
		})
		_ = s.fails(s.request(user("hi")), messages.NoSuchModel)
		equal(t, len(elsewhere.Requests()), 0)
	})
}

// Some servers take no chunked body.
func TestABodyStatesItsTypeAndLength(t *testing.T) {
	eachVendor(t, func(t *testing.T, s *subject) {
		s.Endpoint = serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if r.ContentLength != int64(len(body)) || r.Header.Get("Content-Type") != "application/json" || !json.Valid(body) {
				t.Errorf("%v came with %s", r.Header, body)
			}
			w.WriteHeader(http.StatusBadRequest)
		})
		_ = s.fails(s.request(user("hi")), messages.BadRequest)
	})
}

// HTTP/2 sends a body again when a connection is retired.
func TestABodyCanBeSentAgain(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server, nil)
	res, err := carrier{body: net.Buffers{[]byte("["), []byte("1]")}}.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	first, _ := io.ReadAll(res.Body)
	again, _ := req.GetBody()
	second, _ := io.ReadAll(again)
	equal(t, []string{string(first), string(second)}, []string{"[1]", "[1]"})
}

func TestThisMachineIsNeverProxied(t *testing.T) {
	for host, want := range map[string]bool{"LocalHost.": true, "a.localhost": true, "0.0.0.0": true, "::1": true, "localhost.example": false} {
		equal(t, isThisMachine(host), want)
	}
}

// The recordings are real exchanges, kept beside the checkout. Each first reply
// must come back in the second request as the real service accepted it.
func TestRecordings(t *testing.T) {
	for file, state := range map[string]string{
		"anthropic-thinking": "messages.1.content", "anthropic-tools": "messages.1.content",
		"google-thinking": "contents.1.parts", "google-tools": "contents.1.parts",
		"llama-cpp-thinking": "messages.2", "openai-tools": "messages.2", "zai-thinking": "messages.2",
		"openrouter-thinking": "messages.2.[tool_calls,reasoning_details]",
	} {
		t.Run(file, func(t *testing.T) {
			data, err := os.ReadFile(filepath.Join("..", "..", "..", "shared", "recordings", file+".json"))
			if errors.Is(err, fs.ErrNotExist) {
				t.Skip("no recordings")
			}
			recorded := gjson.ParseBytes(data).Array()
			var step atomic.Int64
			sent := make(chan []byte, len(recorded))
			vendor, _, _ := strings.Cut(file, "-")
			s := &subject{settings(vendor, serve(t, func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				sent <- body
				_, _ = io.WriteString(w, recorded[step.Add(1)-1].Get("response").Str)
			})), t}
			first := s.complete(s.request(user("hi")))
			second := s.complete(s.request(append([]messages.Entry{user("hi")}, answered(first, "5")...)...))
			if len(first.Calls) == 0 || second.Text == "" || second.Usage.Input == 0 || second.Usage.Output == 0 {
				t.Fatalf("got %+v, then %+v", first, second)
			}
			<-sent
			equal(t, gjson.GetBytes(<-sent, state).Value(), recorded[1].Get("request").Get(state).Value())
		})
	}
}

func FuzzStreams(f *testing.F) {
	f.Add(`{"choices":[{"delta":{"reasoning_details":[{"text":"a"}],"tool_calls":[{"id":"a","extra_content":{},"function":{"name":"f"}}]}}]}`)
	f.Add(`{"type":"content_block_start","content_block":{"type":"thinking","signature":"s"}}` + "\n" + `{"type":"content_block_start","content_block":{"type":"tool_use"}}`)
	f.Fuzz(func(t *testing.T, lines string) {
		reply := &draft{watchdog: time.NewTimer(time.Hour)}
		chat, messagesStream := chatStream{draft: reply}, claudeStream{draft: reply}
		for line := range strings.Lines(lines) {
			_, _ = reply.parse(line, chat.take), reply.parse(line, messagesStream.take)
		}
		for _, reply.reasoning = range []json.RawMessage{chat.state(), messagesStream.state()} {
			req := &messages.ModelRequest{History: answered(reply.result(messages.ModelRef{}), "")}
			for _, body := range []net.Buffers{new(openAI).encode(req), new(claude).encode(req)} {
				equal(t, json.Valid(bytes.Join(body, nil)), true)
			}
		}
	})
}
