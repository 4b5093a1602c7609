// Package fakemodel is a scripted model server on loopback. It speaks the
// OpenAI, Anthropic and Gemini wire formats, told apart by the URL's path, and
// answers 400 to what the real provider would refuse.
package fakemodel

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Request is what a client asked, whatever the wire.
type Request struct {
	Model    string
	System   string
	Tools    []string
	Messages []Message
	Raw      []byte
	Key      string
	// Context ends when the client hangs up or the test is over.
	Context context.Context
}

// Message is one step of a request's history.
type Message struct {
	Role   string // "user", "assistant" or "tool"
	Text   string
	Calls  []Call
	CallID string
	Media  []string // MIME types
	// Signature is the reasoning state that came back with an assistant message.
	Signature string
}

// Call is a tool call. The server makes up an ID where a reply has none.
type Call struct{ Name, Args, ID string }

// Reply is what the script answers.
type Reply struct {
	Text  string // streamed a word at a time
	Calls []Call
	// Signature, if set, is sent as reasoning state.
	Signature string
	// Truncated ends the reply at the output limit.
	Truncated bool

	// Status, if set, fails the request, with ErrorCode and Text as the error.
	Status     int
	ErrorCode  string
	RetryAfter time.Duration

	// These three break the stream after Text and Calls, before its end.
	Cut         bool // it just ends
	Stall       bool // only keep-alives follow
	StreamError bool // an "overloaded" error follows
}

// Say is a reply in words.
func Say(text string) Reply { return Reply{Text: text} }

// Use is a reply that calls one tool.
func Use(name, args string) Reply { return Reply{Calls: []Call{{Name: name, Args: args}}} }

// Last is the newest message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// LastUser is the text of the newest user message, without its clock note.
func (r Request) LastUser() string {
	text := r.Messages[r.lastUserIndex()].Text
	if at := strings.LastIndex(text, "\n\n["); at >= 0 && strings.HasSuffix(text, "]") {
		return text[:at]
	}
	return text
}

// Results are the texts of the tool results since the newest user message.
func (r Request) Results() []string {
	var results []string
	for _, message := range r.Messages[r.lastUserIndex():] {
		if message.Role == "tool" {
			results = append(results, message.Text)
		}
	}
	return results
}

func (r Request) lastUserIndex() int {
	for i, message := range slices.Backward(r.Messages) {
		if message.Role == "user" {
			return i
		}
	}
	return 0
}

// Server is a running fake. URL serves as the endpoint of any provider.
type Server struct {
	URL string

	script   func(Request) Reply
	calls    atomic.Int64
	mu       sync.Mutex
	requests []Request
	forgets  bool
	rejected []error
}

// Start serves script until the test ends. The script runs concurrently, and
// may block until its request's Context is done.
func Start(t testing.TB, script func(Request) Reply) *Server {
	t.Helper()
	s := &Server{script: script}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Requests lists every request so far, refused ones too.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// KeepingNoRequests suits a long run. It returns s.
func (s *Server) KeepingNoRequests() *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forgets = true
	return s
}

// Rejections says what was wrong with each request that a provider would have refused.
func (s *Server) Rejections() []error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rejected)
}

// wire is one provider's format.
type wire interface {
	// parse fills in req from req.Raw, and fails where the provider would.
	parse(r *http.Request, req *Request) error
	begin(out stream, reply Reply)
	end(out stream, reply Reply)
	keepAlive(out stream)
	failure(status int, code, message string) object
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	var format wire
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/chat/completions"):
		format = openAI{}
	case strings.HasSuffix(path, "/v1/messages"):
		format = anthropic{}
	case strings.HasSuffix(path, ":streamGenerateContent"):
		format = gemini{}
	default:
		http.NotFound(w, r)
		return
	}
	raw, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	req := Request{Raw: raw, Context: r.Context()}
	if err = format.parse(r, &req); err == nil {
		err = req.check()
	}
	s.mu.Lock()
	if !s.forgets {
		s.requests = append(s.requests, req)
	}
	if err != nil {
		s.rejected = append(s.rejected, err)
	}
	s.mu.Unlock()
	if err != nil {
		fail(w, format, Reply{Status: http.StatusBadRequest, Text: err.Error()})
	} else if reply := s.script(req); reply.Status != 0 {
		fail(w, format, reply)
	} else {
		s.answer(r.Context(), w, format, reply)
	}
}

func fail(w http.ResponseWriter, format wire, reply Reply) {
	if reply.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(reply.RetryAfter.Seconds())))
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Status)
	_ = json.NewEncoder(w).Encode(format.failure(reply.Status, reply.ErrorCode, cmp.Or(reply.Text, http.StatusText(reply.Status))))
}

func (s *Server) answer(ctx context.Context, w http.ResponseWriter, format wire, reply Reply) {
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		reply.Calls[i].ID = cmp.Or(reply.Calls[i].ID, fmt.Sprintf("call_%d", s.calls.Add(1)))
	}
	w.Header().Set("Content-Type", "text/event-stream")
	out := stream{w}
	format.begin(out, reply)
	switch {
	case reply.Cut:
	case reply.StreamError:
		out.send("error", format.failure(http.StatusServiceUnavailable, "", "Overloaded"))
	case reply.Stall:
		for ctx.Err() == nil {
			format.keepAlive(out)
			_ = http.NewResponseController(w).Flush()
			time.Sleep(10 * time.Millisecond)
		}
	default:
		format.end(out, reply)
	}
}

// object is a JSON object on its way out.
type object = map[string]any

// stream writes server-sent events. A client that has left is no fault of ours.
type stream struct{ w io.Writer }

func (s stream) raw(text string) { _, _ = io.WriteString(s.w, text) }

// send writes one event. Only Anthropic's wire names its events, and it
// repeats the name as the event's type.
func (s stream) send(name string, event object) {
	if event["type"] == name {
		s.raw("event: " + name + "\n")
	}
	data, err := json.Marshal(event)
	if err != nil {
		panic(fmt.Errorf("the script's reply cannot be sent on this wire: %w", err))
	}
	s.raw("data: " + string(data) + "\n\n")
}

func words(text string) []string {
	return slices.DeleteFunc(strings.SplitAfter(text, " "), func(word string) bool { return word == "" })
}

func halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

// Every reply reports this usage. InputTokens includes CachedTokens.
const (
	InputTokens  = 100
	CachedTokens = 40
	OutputTokens = 10
)
