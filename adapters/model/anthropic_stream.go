package model

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"triggerfish/messages"
)

// claudeStream reads the events of Anthropic's Messages format.
type claudeStream struct {
	*draft
	vendor vendor
	blocks []*openBlock

	fresh, written int64 // input tokens not read from the cache
}

type openBlock struct {
	index           int64
	kind            string
	text, signature strings.Builder
	call            *draftCall
}

func (s *claudeStream) take(event gjson.Result) error {
	switch event.Get("type").Str {
	case "content_block_delta":
		index := event.Get("index").Int()
		for _, block := range slices.Backward(s.blocks) {
			if block.index == index {
				s.extend(block, event.Get("delta"))
				break
			}
		}
	case "content_block_start":
		s.start(event.Get("index").Int(), event.Get("content_block"))
	case "message_start":
		s.count(event.Get("message.usage"))
	case "message_delta":
		s.count(event.Get("usage"))
		return s.stop(event.Get("delta.stop_reason").Str)
	case "message_stop":
		s.closed = true
	case "message": // from a server that does not stream
		for i, block := range event.Get("content").Array() {
			s.start(int64(i), block)
		}
		s.count(event.Get("usage"))
		return s.stop(event.Get("stop_reason").Str)
	case "error":
		return s.vendor.failure(0, event.Get("error"))
	}
	return nil
}

func (s *claudeStream) start(index int64, content gjson.Result) {
	block := &openBlock{index: index, kind: content.Get("type").Str}
	s.progress(len(content.Raw))
	s.blocks = append(s.blocks, block)
	if block.kind == "tool_use" {
		block.call = s.startCall(content.Get("id").Str, content.Get("name").Str)
		if input := content.Get("input"); len(input.Map()) > 0 {
			block.call.args.WriteString(input.Raw)
		}
	}
	s.extend(block, content)
}

func (s *claudeStream) extend(block *openBlock, delta gjson.Result) {
	for key, value := range delta.ForEach {
		switch key.Str {
		case "text":
			block.text.WriteString(value.Str)
			s.say(value.Str)
		case "thinking", "data":
			s.write(&block.text, value.Str)
		case "signature":
			s.write(&block.signature, value.Str)
		case "partial_json":
			if block.call != nil {
				s.write(&block.call.args, value.Str)
			}
		}
	}
}

// count takes running totals, each of which an event may leave out.
func (s *claudeStream) count(usage gjson.Result) {
	s.fresh = max(s.fresh, usage.Get("input_tokens").Int())
	s.written = max(s.written, usage.Get("cache_creation_input_tokens").Int())
	cached := max(s.usage.Cached, usage.Get("cache_read_input_tokens").Int())
	s.usage = messages.Usage{Input: s.fresh + s.written + cached, Cached: cached, Output: max(s.usage.Output, usage.Get("output_tokens").Int())}
}

func (s *claudeStream) stop(reason string) error {
	s.finished = s.finished || reason != ""
	switch reason {
	case "max_tokens":
		s.truncated = true
	case "model_context_window_exceeded":
		return s.windowFull()
	case "refusal":
		return filtered(reason)
	}
	return nil
}

// state is the layout that claudeAnswer reads, or nil if the model did not think.
func (s *claudeStream) state() json.RawMessage {
	var layout []claudeBlock
	thought := false
	for _, block := range s.blocks {
		switch text := block.text.String(); {
		case block.kind == "thinking" && block.signature.Len() > 0:
			layout, thought = append(layout, claudeBlock{Type: block.kind, Thinking: &text, Signature: block.signature.String()}), true
		case block.kind == "redacted_thinking":
			layout, thought = append(layout, claudeBlock{Type: block.kind, Data: text}), true
		case block.kind == "tool_use", block.kind == "text" && !isBlank(text):
			layout = append(layout, claudeBlock{Type: block.kind, Text: text})
		}
	}
	if !thought {
		return nil
	}
	return encode(layout)
}
