package model

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"triggerfish/messages"
)

// chatStream reads Chat Completions chunks. Servers disagree on the types of
// their fields, and a chunk comes with every token, so it walks each one once
// instead of decoding it.
type chatStream struct {
	*draft
	vendor vendor

	reasoningContent, reasoningText strings.Builder

	details []*reasoningDetail
	extras  map[int]json.RawMessage
}

// reasoningDetail is one of OpenRouter's reasoning_details, put together from its fragments.
type reasoningDetail struct {
	identity  string
	fields    map[string]json.RawMessage
	textField string
	text      strings.Builder
}

func (s *chatStream) take(chunk gjson.Result) (err error) {
	for key, value := range chunk.ForEach {
		switch {
		case value.Type == gjson.Null:
		case key.Str == "error":
			return s.vendor.failure(0, value)
		case key.Str == "choices":
			err = s.takeChoice(value.Get("0"))
		case key.Str == "usage":
			s.usage = messages.Usage{
				Input:  value.Get("prompt_tokens").Int(),
				Output: value.Get("completion_tokens").Int(),
				Cached: value.Get("prompt_tokens_details.cached_tokens").Int(),
			}
		}
	}
	return err
}

func (s *chatStream) takeChoice(choice gjson.Result) error {
	var finish string
	whole := false
	for key, value := range choice.ForEach {
		switch {
		case value.Type == gjson.Null:
		case key.Str == "error":
			return s.vendor.failure(0, value)
		case key.Str == "finish_reason":
			finish = value.Str
		case key.Str == "delta":
			s.takeDelta(value)
		case key.Str == "message" && !choice.Get("delta").IsObject():
			s.takeDelta(value)
			whole = true
		}
	}
	s.finished = s.finished || whole || finish != ""
	switch finish {
	case "length":
		s.truncated = true
	case "model_context_window_exceeded":
		return s.windowFull()
	case "content_filter", "sensitive":
		return filtered(finish)
	case "error", "network_error":
		return failed(messages.ServerError, "the reply ended with "+finish)
	}
	return nil
}

func (s *chatStream) takeDelta(delta gjson.Result) {
	for key, value := range delta.ForEach {
		switch key.Str {
		case "content", "refusal":
			s.say(value.Str)
			if value.IsArray() {
				for _, part := range value.Array() {
					s.say(part.Get("text").Str)
				}
			}
		case "reasoning_content":
			s.write(&s.reasoningContent, value.Str)
		case "reasoning":
			s.write(&s.reasoningText, value.Str)
		case "reasoning_details":
			for _, fragment := range value.Array() {
				s.takeDetail(fragment)
			}
		case "tool_calls":
			for _, fragment := range value.Array() {
				if len(s.calls) <= maxCalls {
					s.takeCall(fragment)
				}
			}
		}
	}
}

func (s *chatStream) takeCall(fragment gjson.Result) {
	id, index, function := fragment.Get("id").Str, fragment.Get("index"), fragment.Get("function")
	name, args := function.Get("name").Str, function.Get("arguments").String()
	at := s.continued(id, index)
	if at < 0 || name != "" && s.calls[at].endsBefore(id, name, args) {
		if id == "" && name == "" && args == "" {
			return
		}
		at = len(s.calls)
		s.startCall(id, name).index = index.Int()
	}
	call := s.calls[at]
	call.id, call.name = cmp.Or(call.id, id), cmp.Or(call.name, name)
	s.write(&call.args, args)
	if extra := fragment.Get("extra_content"); extra.IsObject() {
		if s.extras == nil {
			s.extras = map[int]json.RawMessage{}
		}
		s.progress(len(extra.Raw))
		s.extras[at] = json.RawMessage(extra.Raw)
	}
}

// continued finds the newest call that agrees with the id and the index of a
// fragment, as far as it has them, or returns -1.
func (s *chatStream) continued(id string, index gjson.Result) int {
	for at, call := range slices.Backward(s.calls) {
		if (id == "" || id == call.id) && (index.Type == gjson.Null || index.Int() == call.index) {
			return at
		}
	}
	return -1
}

// endsBefore reports whether a fragment that has a name, and nothing else to
// tell it from c, is another call. Some servers repeat the name throughout.
func (c *draftCall) endsBefore(id, name, args string) bool {
	if c.name != "" && c.name != name {
		return true
	}
	opens := strings.HasPrefix(args, "{") || id == "" && args == ""
	return opens && strings.HasSuffix(c.args.String(), "}") && isObject(c.args.String())
}

func (s *chatStream) takeDetail(fragment gjson.Result) {
	kind := fragment.Get("type").Str
	identity := kind + fragment.Get("index").Raw
	// Text and summaries come in pieces; encrypted reasoning comes whole.
	if last := len(s.details) - 1; last < 0 || s.details[last].identity != identity || kind == "reasoning.encrypted" {
		s.progress(len(fragment.Raw))
		s.details = append(s.details, &reasoningDetail{identity: identity, fields: map[string]json.RawMessage{}})
	}
	detail := s.details[len(s.details)-1]
	for key, value := range fragment.ForEach {
		switch {
		case value.Type == gjson.String && (key.Str == "text" || key.Str == "summary"):
			detail.textField = key.Str
			s.write(&detail.text, value.Str)
		case detail.fields[key.Str] == nil || value.String() != "":
			detail.fields[key.Str] = json.RawMessage(value.Raw)
		}
	}
}

func (s *chatStream) state() json.RawMessage {
	if s.reasoningContent.Len()+s.reasoningText.Len()+len(s.details)+len(s.extras) == 0 {
		return nil
	}
	thought := chatThought{Content: s.reasoningContent.String(), Reasoning: s.reasoningText.String()}
	for _, detail := range s.details {
		if detail.textField != "" {
			detail.fields[detail.textField] = encode(detail.text.String())
		}
		thought.Details = append(thought.Details, encode(detail.fields))
	}
	return encode(chatState{thought, s.extras})
}
