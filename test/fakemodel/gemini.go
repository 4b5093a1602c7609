package fakemodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"path"
	"strings"
)

type gemini struct{}

type geminiContent struct {
	Role  string
	Parts []struct {
		Text             string
		ThoughtSignature []byte
		InlineData       *struct{ MIMEType string }
		FunctionCall     *struct {
			ID, Name string
			Args     json.RawMessage
		}
		FunctionResponse *struct {
			ID       string
			Response struct{ Output, Error string }
		}
	}
}

func (g gemini) parse(r *http.Request, req *Request) error {
	req.Key = r.Header.Get("X-Goog-Api-Key")
	req.Model, _, _ = strings.Cut(path.Base(r.URL.Path), ":")
	var body struct {
		SystemInstruction geminiContent
		Contents          []geminiContent
		Tools             []struct {
			FunctionDeclarations []struct {
				Name                 string
				ParametersJSONSchema schema
			}
		}
	}
	if err := json.Unmarshal(req.Raw, &body); err != nil {
		return err
	}
	for _, part := range body.SystemInstruction.Parts {
		req.System += part.Text
	}
	for _, tool := range body.Tools {
		for _, function := range tool.FunctionDeclarations {
			req.Tools = append(req.Tools, function.Name)
			if err := function.ParametersJSONSchema.check(function.Name); err != nil {
				return err
			}
		}
	}
	calls := 0
	for _, content := range body.Contents {
		var err error
		if calls, err = g.parseContent(req, content, calls); err != nil {
			return err
		}
	}
	return nil
}

// parseContent takes the number of calls that content must answer, and returns the number that it makes.
func (gemini) parseContent(req *Request, content geminiContent, calls int) (int, error) {
	message, results := Message{Role: strings.Replace(content.Role, "model", "assistant", 1)}, 0
	for _, part := range content.Parts {
		message.Text += part.Text
		message.Signature += string(part.ThoughtSignature)
		switch call, result := part.FunctionCall, part.FunctionResponse; {
		case call != nil && len(message.Calls) == 0 && part.ThoughtSignature == nil:
			return 0, errors.New("function call is missing a thought_signature")
		case call != nil:
			message.Calls = append(message.Calls, Call{ID: call.ID, Name: call.Name, Args: cmp.Or(string(call.Args), "{}")})
		case result != nil:
			results++
			req.Messages = append(req.Messages, Message{Role: "tool", CallID: result.ID, Text: result.Response.Output + result.Response.Error})
		case part.InlineData != nil:
			message.Media = append(message.Media, part.InlineData.MIMEType)
		case part.Text == "":
			return 0, errors.New("a part must have one initialized data field")
		}
	}
	if results != calls {
		return 0, errors.New("the number of function response parts must equal the number of function call parts")
	}
	if results == 0 {
		req.Messages = append(req.Messages, message)
	}
	return len(message.Calls), nil
}

func (gemini) candidate(part object) object {
	return object{"index": 0, "content": object{"role": "model", "parts": []object{part}}}
}

func (g gemini) begin(out stream, reply Reply) {
	for _, word := range words(reply.Text) {
		out.send("", object{"candidates": []object{g.candidate(object{"text": word})}})
	}
	for i, call := range reply.Calls {
		part := object{"functionCall": object{"id": call.ID, "name": call.Name, "args": json.RawMessage(cmp.Or(call.Args, "{}"))}}
		if i == 0 {
			part["thoughtSignature"] = []byte(cmp.Or(reply.Signature, "signed"))
		}
		out.send("", object{"candidates": []object{g.candidate(part)}})
	}
}

func (g gemini) end(out stream, reply Reply) {
	part := object{"text": ""}
	if reply.Signature != "" && len(reply.Calls) == 0 {
		part["thoughtSignature"] = []byte(reply.Signature)
	}
	last := g.candidate(part)
	last["finishReason"] = reply.stopReason("STOP", "STOP", "MAX_TOKENS")
	out.send("", object{"candidates": []object{last}, "usageMetadata": object{"promptTokenCount": InputTokens,
		"cachedContentTokenCount": CachedTokens, "candidatesTokenCount": OutputTokens}})
}

func (gemini) keepAlive(out stream) { out.raw("\n\n") }

func (gemini) failure(status int, code, message string) object {
	kind := map[int]string{400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED",
		404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}[status]
	failure := object{"code": status, "message": message, "status": cmp.Or(kind, "INTERNAL")}
	if code != "" {
		failure["details"] = []object{{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": code}}
	}
	return object{"error": failure}
}
