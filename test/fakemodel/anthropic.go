package fakemodel

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
)

type anthropic struct{}

type anthropicBlock struct {
	Type, Text, ID, Name, Signature, Content string

	Input  json.RawMessage
	CallID string `json:"tool_use_id"`
	Source struct {
		MIME string `json:"media_type"`
	}
}

func (a anthropic) parse(r *http.Request, req *Request) error {
	req.Key = cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	var body struct {
		Model     string
		MaxTokens int `json:"max_tokens"`
		System    []anthropicBlock
		Tools     []struct {
			Name   string
			Schema schema `json:"input_schema"`
		}
		Messages []struct {
			Role    string
			Content []anthropicBlock
		}
	}
	if err := json.Unmarshal(req.Raw, &body); err != nil {
		return err
	}
	req.Model = body.Model
	if body.MaxTokens == 0 || r.Header.Get("Anthropic-Version") == "" {
		return errors.New("max_tokens and the anthropic-version header are required")
	}
	if bytes.Count(req.Raw, []byte(`"cache_control":`)) > 4 {
		return errors.New("a maximum of 4 blocks with cache_control may be provided")
	}
	for _, block := range body.System {
		req.System += block.Text
	}
	for _, tool := range body.Tools {
		req.Tools = append(req.Tools, tool.Name)
		if err := tool.Schema.check(tool.Name); err != nil {
			return err
		}
	}
	for _, message := range body.Messages {
		if err := a.parseMessage(req, message.Role, message.Content); err != nil {
			return err
		}
	}
	return nil
}

func (anthropic) parseMessage(req *Request, role string, blocks []anthropicBlock) error {
	message, results := Message{Role: role}, 0
	for _, block := range blocks {
		switch block.Type {
		case "text":
			if strings.TrimSpace(block.Text) == "" {
				return errors.New("text content blocks must contain non-whitespace text")
			}
			message.Text += block.Text
		case "thinking":
			if message.Signature = block.Signature; block.Signature == "" {
				return errors.New("invalid signature in thinking block")
			}
		case "tool_use":
			if !callID.MatchString(block.ID) {
				return fmt.Errorf("tool_use.id should match pattern %s", callID)
			}
			message.Calls = append(message.Calls, Call{ID: block.ID, Name: block.Name, Args: string(block.Input)})
		case "tool_result":
			results++
			req.Messages = append(req.Messages, Message{Role: "tool", CallID: block.CallID, Text: block.Content})
		case "image", "document":
			message.Media = append(message.Media, block.Source.MIME)
		}
	}
	if results == 0 || results < len(blocks) {
		req.Messages = append(req.Messages, message)
	}
	return nil
}

func (anthropic) event(out stream, name string, fields object) {
	fields["type"] = name
	out.send(name, fields)
}

func (a anthropic) begin(out stream, reply Reply) {
	a.event(out, "message_start", object{"message": object{"id": "msg_fake", "role": "assistant", "content": []object{},
		"usage": object{"input_tokens": InputTokens - CachedTokens, "cache_read_input_tokens": CachedTokens, "output_tokens": 1}}})
	index := 0
	block := func(start object, kind, field string, pieces []string) {
		a.event(out, "content_block_start", object{"index": index, "content_block": start})
		for _, piece := range pieces {
			a.event(out, "content_block_delta", object{"index": index, "delta": object{"type": kind, field: piece}})
		}
		a.event(out, "content_block_stop", object{"index": index})
		index++
	}
	if reply.Signature != "" {
		block(object{"type": "thinking", "thinking": "", "signature": ""}, "signature_delta", "signature", []string{reply.Signature})
	}
	if reply.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", words(reply.Text))
	}
	for _, call := range reply.Calls {
		block(object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": object{}}, "input_json_delta", "partial_json", halves(call.Args))
	}
}

func (a anthropic) end(out stream, reply Reply) {
	a.event(out, "message_delta", object{"delta": object{"stop_reason": reply.stopReason("end_turn", "tool_use", "max_tokens")},
		"usage": object{"output_tokens": OutputTokens}})
	a.event(out, "message_stop", object{})
}

func (a anthropic) keepAlive(out stream) { a.event(out, "ping", object{}) }

func (anthropic) failure(status int, code, message string) object {
	kind := map[int]string{400: "invalid_request_error", 401: "authentication_error", 403: "permission_error",
		404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 503: "overloaded_error", 529: "overloaded_error"}[status]
	return object{"type": "error", "error": object{"type": cmp.Or(code, kind, "api_error"), "message": message}}
}
