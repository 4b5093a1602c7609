package model

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
	"triggerfish/test/fakemodel"
)

const testKey = "sk-test-0123456789"

// subject is one vendor, pointed at a test server.
type subject struct {
	config.Provider
	t *testing.T
}

func settings(name, url string) config.Provider {
	p := config.Provider{Name: name, Wire: config.WireOpenAI, APIKey: testKey, Endpoint: url, Timeout: time.Minute, ContextWindow: 8000}
	if name == "anthropic" || name == "google" {
		p.Wire = config.Wire(name)
	}
	return p
}

func eachVendor(t *testing.T, test func(t *testing.T, s *subject)) {
	t.Helper()
	for _, name := range []string{"anthropic", "openai", "google", "fireworks", "openrouter", "zenmux", "zai", "ollama", "lmstudio", "other"} {
		t.Run(name, func(t *testing.T) { test(t, &subject{settings(name, ""), t}) })
	}
}

// answers makes every request get reply.
func (s *subject) answers(reply fakemodel.Reply) *fakemodel.Server {
	server := fakemodel.Start(s.t, func(fakemodel.Request) fakemodel.Reply { return reply })
	s.Endpoint = server.URL
	return server
}

func (s *subject) request(history ...messages.Entry) messages.ModelRequest {
	return messages.ModelRequest{
		Model: messages.ModelRef{Provider: s.Name, Model: "m"}, System: "Be brief.", History: history,
		Tools: []*messages.ToolSpec{{Name: "add", Schema: json.RawMessage(`{"anyOf":[{"properties":{"a":{"type":["null","integer"]}}}]}`)}, {Name: "broken"}},
	}
}

func (s *subject) complete(req messages.ModelRequest) messages.ModelReply {
	s.t.Helper()
	var streamed strings.Builder
	reply, err := New(s.Provider).Complete(s.t.Context(), req, func(text string) { streamed.WriteString(text) })
	if err != nil {
		s.t.Fatal(err)
	}
	equal(s.t, streamed.String(), reply.Text)
	return reply
}

func (s *subject) fails(req messages.ModelRequest, want messages.Fault) *messages.ModelError {
	s.t.Helper()
	reply, err := New(s.Provider).Complete(s.t.Context(), req, nil)
	failure, ok := errors.AsType[*messages.ModelError](err)
	if !ok || failure.Fault != want || failure.Model != req.Model || strings.Contains(err.Error(), testKey) {
		s.t.Fatalf("got %v, want %s without the key", err, want)
	}
	equal(s.t, reply, messages.ModelReply{})
	return failure
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func user(text string) messages.Entry { return messages.Entry{Speaker: messages.FromUser, Text: text} }

// answered is a reply as a transcript holds it, with a result for each call.
func answered(reply messages.ModelReply, result string) []messages.Entry {
	entries := []messages.Entry{{Speaker: messages.FromAssistant, Text: reply.Text, Calls: reply.Calls, Reasoning: reply.Reasoning}}
	for _, call := range reply.Calls {
		entries = append(entries, messages.Entry{Speaker: messages.FromTool, CallID: call.ID, Tool: call.Name, Text: result})
	}
	return entries
}

func TestTurnWithParallelCalls(t *testing.T) {
	eachVendor(t, func(t *testing.T, s *subject) {
		calls := []fakemodel.Call{{ID: "a", Name: "add", Args: `{"a":1}`}, {ID: "b", Name: "add", Args: `{"a":"é"}`}}
		server := s.answers(fakemodel.Reply{Text: "One <b> moment 🐟", Calls: calls, Signature: "mine"})
		req := s.request(messages.Entry{Speaker: messages.FromUser, Text: "hi", Clock: "noon"})
		reply := s.complete(req)
		equal(t, reply.Usage, messages.Usage{Input: fakemodel.InputTokens, Output: fakemodel.OutputTokens, Cached: fakemodel.CachedTokens})
		req.History = append(req.History, answered(reply, "3")...)
		s.complete(req)
		req.Model.Model = "another"
		s.complete(req)

		sent := server.Requests()[1]
		equal(t, []string{sent.Key, sent.Model, sent.System}, []string{testKey, "m", "Be brief."})
		equal(t, sent.Tools, []string{"add", "broken"})
		equal(t, sent.Messages, []fakemodel.Message{
			{Role: "user", Text: "hi\n\n[noon]"},
			{Role: "assistant", Text: "One <b> moment 🐟", Calls: calls, Signature: "mine"},
			{Role: "tool", CallID: "a", Text: "3"}, {Role: "tool", CallID: "b", Text: "3"},
		})
		if server.Requests()[2].Messages[1].Signature == "mine" {
			t.Error("reasoning went to another model")
		}
	})
}

func TestAwkwardHistoryIsAccepted(t *testing.T) {
	eachVendor(t, func(t *testing.T, s *subject) {
		server := s.answers(fakemodel.Say("ok"))
		odd := messages.ModelReply{Text: "\n", Calls: []messages.ToolCall{
			{ID: "functions.add:0", Name: "no such.tool", Args: `{"a":`}, {ID: strings.Repeat("x", 90), Args: "[1]"},
			{ID: "same", Name: "add"}, {ID: "big", Name: "add", Args: `{"a":1e999}`},
		}}
		history := func() []messages.Entry {
			return slices.Concat([]messages.Entry{user(""), user("b")}, answered(messages.ModelReply{}, ""),
				[]messages.Entry{user("c")}, answered(odd, ""), answered(odd, "r"))
		}
		req := s.request(history()...)
		s.complete(req)
		equal(t, req.History, history())
		equal(t, server.Requests()[0].Messages[3].Calls[0].Args, `{"invalid_json":"{\"a\":"}`)
	})
}

func TestMedia(t *testing.T) {
	eachVendor(t, func(t *testing.T, s *subject) {
		server := s.answers(fakemodel.Say("ok"))
		entry := user("look")
		entry.Media = []messages.File{{MIME: "image/png", Data: []byte{1}}, {Name: "a.pdf", MIME: pdf, Data: []byte{2}}}
		s.complete(s.request(entry))
		sent := server.Requests()[0].Last()
		if slices.Contains([]string{"anthropic", "google", "openai", "openrouter", "zenmux"}, s.Name) {
			equal(t, sent.Media, []string{"image/png", pdf})
		} else {
			equal(t, sent.Media, []string{"image/png"})
			equal(t, strings.Contains(sent.Text, "a.pdf"), true)
		}
	})
}

func TestRequestsShareTheirPrefix(t *testing.T) {
	eachVendor(t, func(t *testing.T, s *subject) {
		server := s.answers(fakemodel.Reply{Calls: []fakemodel.Call{{ID: "not:portable", Name: "add", Args: "{}"}}})
		history := []messages.Entry{user("hi")}
		for range 3 {
			history = append(history, answered(s.complete(s.request(history...)), "3")...)
		}
		// A cache mark is no part of what is cached, and Gemini's SDK puts the history first.
		unmarked := func(i int) []byte {
			raw, _, _ := bytes.Cut(server.Requests()[i].Raw, []byte(`,"generationConfig"`))
			return bytes.ReplaceAll(raw, []byte(`,"cache_control":{"type":"ephemeral"}`), nil)
		}
		if before, after := unmarked(1), unmarked(2); !bytes.HasPrefix(after, before[:len(before)-2]) {
			t.Errorf("the prefix changed:\n%s\n%s", before, after)
		}
	})
}

func TestCacheMarks(t *testing.T) {
	for _, row := range []struct {
		vendor, model string
		marks         int
	}{{"anthropic", "claude", 3}, {"openrouter", "anthropic/claude", 3}, {"openrouter", "openai/gpt", 0}, {"ollama", "anthropic/x", 0}} {
		s := &subject{settings(row.vendor, ""), t}
		server := s.answers(fakemodel.Say("ok"))
		req := s.request(user("a"), messages.Entry{Speaker: messages.FromAssistant, Text: "b"}, user("c"), user("d"))
		req.Model.Model = row.model
		s.complete(req)
		equal(t, bytes.Count(server.Requests()[0].Raw, []byte("cache_control")), row.marks)
	}
}

func TestFailures(t *testing.T) {
	call := fakemodel.Use("add", "{}").Calls
	eachVendor(t, func(t *testing.T, s *subject) {
		for _, row := range []struct {
			reply fakemodel.Reply
			want  messages.Fault
		}{
			{fakemodel.Reply{Status: 429, RetryAfter: time.Minute}, messages.RateLimited},
			{fakemodel.Reply{Status: 429, ErrorCode: "insufficient_quota"}, messages.KeyRejected},
			{fakemodel.Reply{Status: 401, Text: "bad key " + testKey}, messages.KeyRejected},
			{fakemodel.Reply{Status: 400, ErrorCode: "API_KEY_INVALID"}, messages.KeyRejected},
			{fakemodel.Reply{Status: 404}, messages.NoSuchModel},
			{fakemodel.Reply{Status: 400, ErrorCode: "context_length_exceeded"}, messages.Overflow},
			{fakemodel.Reply{Status: 400, Text: "context_length_exceeded: prompt is too long"}, messages.BadRequest},
			{fakemodel.Reply{Status: 529}, messages.ServerError},
			{fakemodel.Reply{Text: "so far", Calls: call, Cut: true}, messages.ServerError},
			{fakemodel.Reply{Text: "so far", StreamError: true}, messages.ServerError},
		} {
			server := s.answers(row.reply)
			equal(t, s.fails(s.request(user("hi")), row.want).RetryAfter, row.reply.RetryAfter)
			equal(t, len(server.Requests()), 1)
		}
		s.answers(fakemodel.Reply{Status: 400})
		_ = s.fails(s.request(user(strings.Repeat("word ", s.ContextWindow))), messages.Overflow)
	})
}

func TestKeepAlivesAreNotProgress(t *testing.T) {
	eachVendor(t, func(_ *testing.T, s *subject) {
		s.answers(fakemodel.Reply{Text: "so far", Stall: true})
		s.Timeout = 40 * time.Millisecond
		_ = s.fails(s.request(user("hi")), messages.Timeout)
	})
}

func TestCancel(t *testing.T) {
	eachVendor(t, func(t *testing.T, s *subject) {
		s.answers(fakemodel.Reply{Text: "so far", Stall: true})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := New(s.Provider).Complete(ctx, s.request(user("hi")), func(string) { cancel() })
		equal(t, err, context.Canceled)
	})
}

func TestBadAndUnfinishedArguments(t *testing.T) {
	for _, name := range []string{"openai", "anthropic"} { // Gemini sends whole objects
		s := &subject{settings(name, ""), t}
		calls := []fakemodel.Call{{ID: "a", Name: "add", Args: "{}"}, {ID: "b", Name: "add", Args: `{"a":`}}
		want := []messages.ToolCall{{ID: "a", Name: "add", Args: "{}"}, {ID: "b", Name: "add", Args: `{"a":`}}
		s.answers(fakemodel.Reply{Calls: calls})
		equal(t, s.complete(s.request(user("hi"))).Calls, want)
		s.answers(fakemodel.Reply{Calls: calls, Truncated: true})
		reply := s.complete(s.request(user("hi")))
		equal(t, reply.Calls, want[:1])
		equal(t, reply.Truncated, true)
	}
}

func TestEnvironmentIsIgnored(t *testing.T) {
	elsewhere := fakemodel.Start(t, func(fakemodel.Request) fakemodel.Reply { return fakemodel.Say("wrong") })
	for _, prefix := range []string{"OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE_GEMINI"} {
		t.Setenv(prefix+"_API_KEY", "from-env")
		t.Setenv(prefix+"_BASE_URL", elsewhere.URL)
	}
	eachVendor(t, func(t *testing.T, s *subject) {
		server := s.answers(fakemodel.Say("ok"))
		s.APIKey = ""
		equal(t, s.complete(s.request(user("hi"))).Text, "ok")
		equal(t, strings.Contains(server.Requests()[0].Key, "from-env"), false)
	})
}
