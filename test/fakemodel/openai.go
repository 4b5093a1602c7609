package fakemodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

type openAI struct{}

type openAIPart struct {
	Text     string
	ImageURL struct{ URL string } `json:"image_url"`
	File     struct {
		Data string `json:"file_data"`
	}
}

// openAIContent is a string or a list of parts.
type openAIContent []openAIPart

func (c *openAIContent) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = make(openAIContent, 1)
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]openAIPart)(c))
}

type openAIFunction struct {
	ID       string
	Function struct {
		Name, Arguments string
		Parameters      schema
	}
}

func (openAI) parse(r *http.Request, req *Request) error {
	req.Key = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	var body struct {
		Model    string
		Tools    []openAIFunction
		Messages []struct {
			Role      string
			Content   openAIContent
			Calls     []openAIFunction `json:"tool_calls"`
			CallID    string           `json:"tool_call_id"`
			Reasoning string           `json:"reasoning_content"`
		}
	}
	if err := json.Unmarshal(req.Raw, &body); err != nil {
		return err
	}
	req.Model = body.Model
	for _, tool := range body.Tools {
		req.Tools = append(req.Tools, tool.Function.Name)
		if err := tool.Function.Parameters.check(tool.Function.Name); err != nil {
			return err
		}
	}
	for _, in := range body.Messages {
		message := Message{Role: in.Role, CallID: in.CallID, Signature: in.Reasoning}
		for _, part := range in.Content {
			message.Text += part.Text
			if url, ok := strings.CutPrefix(part.ImageURL.URL+part.File.Data, "data:"); ok {
				mime, _, _ := strings.Cut(url, ";")
				message.Media = append(message.Media, mime)
			}
		}
		for _, call := range in.Calls {
			if len(call.ID) > 40 {
				return fmt.Errorf("call id %q is longer than 40 characters", call.ID)
			}
			message.Calls = append(message.Calls, Call{ID: call.ID, Name: call.Function.Name, Args: call.Function.Arguments})
		}
		if in.Role == "system" {
			req.System += message.Text
		} else {
			req.Messages = append(req.Messages, message)
		}
	}
	return nil
}

func (openAI) delta(out stream, delta object, finish any) {
	out.send("", object{"id": "chatcmpl-fake", "object": "chat.completion.chunk", "usage": nil,
		"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
}

func (o openAI) begin(out stream, reply Reply) {
	o.delta(out, object{"role": "assistant", "content": nil}, nil)
	if reply.Signature != "" {
		o.delta(out, object{"reasoning_content": reply.Signature}, nil)
	}
	for _, word := range words(reply.Text) {
		o.delta(out, object{"content": word}, nil)
	}
	for i, call := range reply.Calls {
		o.delta(out, object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function",
			"function": object{"name": call.Name, "arguments": ""}}}}, nil)
		for _, half := range halves(call.Args) {
			o.delta(out, object{"tool_calls": []object{{"index": i, "function": object{"arguments": half}}}}, nil)
		}
	}
}

func (o openAI) end(out stream, reply Reply) {
	o.delta(out, object{}, reply.stopReason("stop", "tool_calls", "length"))
	out.send("", object{"choices": []object{}, "usage": object{"prompt_tokens": InputTokens,
		"completion_tokens": OutputTokens, "prompt_tokens_details": object{"cached_tokens": CachedTokens}}})
	out.raw("data: [DONE]\n\n")
}

func (openAI) keepAlive(out stream) { out.raw(": PROCESSING\n\n") }

func (openAI) failure(status int, code, message string) object {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	return object{"error": object{"message": message, "type": kind, "param": nil, "code": code}}
}

func (r Reply) stopReason(said, called, truncated string) string {
	switch {
	case r.Truncated:
		return truncated
	case len(r.Calls) > 0:
		return called
	default:
		return said
	}
}
