package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"google.golang.org/genai"

	"triggerfish/config"
	"triggerfish/messages"
)

// foreignSignature is what Google says to send with a call that Gemini did not make.
const foreignSignature = "skip_thought_signature_validator"

// gemini speaks Google's generateContent format.
type gemini struct {
	client *genai.Client
	broken error // why there is no client
	vendor vendor
	tools  toolCache[*genai.FunctionDeclaration]
}

// geminiState is a reply's thought signatures, by the part that bore each.
type geminiState struct {
	Text  []byte         `json:"text,omitzero"`
	Calls map[int][]byte `json:"calls,omitempty"`
}

func newGemini(p config.Provider) *gemini {
	g := &gemini{vendor: vendorNamed(p.Name)}
	// The SDK fills whatever is left empty here from the environment.
	g.client, g.broken = genai.NewClient(context.Background(), &genai.ClientConfig{
		Backend:     genai.BackendGeminiAPI,
		APIKey:      cmp.Or(p.APIKey, "none"),
		HTTPClient:  &http.Client{Transport: transport{g.vendor}},
		HTTPOptions: genai.HTTPOptions{BaseURL: p.Endpoint, APIVersion: "v1beta"},
	})
	g.tools.convert = func(spec *messages.ToolSpec) *genai.FunctionDeclaration {
		return &genai.FunctionDeclaration{Name: spec.Name, Description: spec.Description, ParametersJsonSchema: encode(portableSchema(spec.Schema))}
	}
	return g
}

func (g *gemini) exchange(ctx context.Context, req *messages.ModelRequest, reply *draft) error {
	if g.broken != nil {
		return g.broken
	}
	settings := &genai.GenerateContentConfig{HTTPOptions: &genai.HTTPOptions{ExtrasRequestProvider: g.bulkOf(req)}}
	if !isBlank(req.System) {
		settings.SystemInstruction = genai.NewContentFromText(req.System, genai.RoleUser)
	}
	// Thinking is silent unless its summaries are asked for, and silence would count as a stall.
	if thinks(req.Model.Model) {
		settings.ThinkingConfig = &genai.ThinkingConfig{IncludeThoughts: true}
	}
	stream := geminiStream{draft: reply, state: geminiState{Calls: map[int][]byte{}}}
	for chunk, err := range g.client.Models.GenerateContentStream(ctx, req.Model.Model, nil, settings) {
		if refusal, ok := errors.AsType[genai.APIError](err); ok {
			return g.vendor.failure(0, gjson.ParseBytes(encode(refusal)))
		}
		if err != nil {
			return err
		}
		if err := cmp.Or(stream.take(chunk), reply.checkBounds()); err != nil {
			return err
		}
	}
	if len(stream.state.Text)+len(stream.state.Calls) > 0 {
		reply.reasoning = encode(stream.state)
	}
	return nil
}

// bulkOf adds the history and the tools to a body as it is about to be encoded.
// Given as arguments, they would be encoded, decoded and copied first.
func (g *gemini) bulkOf(req *messages.ModelRequest) genai.ExtrasRequestProvider {
	return func(body map[string]any) map[string]any {
		body["contents"] = geminiContents(req)
		if len(req.Tools) > 0 {
			body["tools"] = []*genai.Tool{{FunctionDeclarations: g.tools.get(req.Tools)}}
		}
		return body
	}
}

// thinks reports whether a model is known to take a thinking configuration, which others refuse.
func thinks(model string) bool {
	version, ok := strings.CutPrefix(strings.TrimPrefix(model, "models/"), "gemini-")
	return ok && version >= "2.5" && !strings.Contains(version, "image")
}

func geminiContents(req *messages.ModelRequest) (contents []*genai.Content) {
	var parts []*genai.Part
	for i, step := range steps(req, true) {
		role := genai.RoleUser
		switch step.Speaker {
		case messages.FromAssistant:
			role, parts = genai.RoleModel, geminiAnswer(step)
		case messages.FromTool:
			key := "output"
			if step.Failed {
				key = "error"
			}
			parts = append(parts, &genai.Part{FunctionResponse: &genai.FunctionResponse{
				ID: step.CallID, Name: step.Tool, Response: map[string]any{key: step.Text},
			}})
		default:
			for _, file := range step.Media {
				parts = append(parts, genai.NewPartFromBytes(file.Data, file.MIME))
			}
			parts = append(parts, genai.NewPartFromText(step.Text))
		}
		if !resultsGoOn(req.History, i) {
			contents, parts = append(contents, &genai.Content{Role: role, Parts: parts}), nil
		}
	}
	return contents
}

func geminiAnswer(step *messages.Entry) (parts []*genai.Part) {
	state := stateOf[geminiState](step)
	if step.Text != "" {
		parts = append(parts, &genai.Part{Text: step.Text, ThoughtSignature: state.Text})
	}
	for i, call := range step.Calls {
		part := &genai.Part{FunctionCall: &genai.FunctionCall{ID: call.ID, Name: call.Name}, ThoughtSignature: state.Calls[i]}
		if err := json.Unmarshal([]byte(call.Args), &part.FunctionCall.Args); err != nil {
			part.FunctionCall.Args = map[string]any{"invalid_json": call.Args} // a number too large for the SDK
		}
		if i == 0 && part.ThoughtSignature == nil {
			part.ThoughtSignature = []byte(foreignSignature)
		}
		parts = append(parts, part)
	}
	return parts
}

type geminiStream struct {
	*draft
	state geminiState
}

func (s *geminiStream) take(chunk *genai.GenerateContentResponse) error {
	if usage := chunk.UsageMetadata; usage != nil {
		s.usage = messages.Usage{
			Input:  int64(usage.PromptTokenCount),
			Output: int64(usage.CandidatesTokenCount) + int64(usage.ThoughtsTokenCount),
			Cached: int64(usage.CachedContentTokenCount),
		}
	}
	if feedback := chunk.PromptFeedback; feedback != nil && feedback.BlockReason != "" {
		return filtered(string(feedback.BlockReason))
	}
	if len(chunk.Candidates) == 0 || chunk.Candidates[0] == nil {
		return nil
	}
	candidate := chunk.Candidates[0]
	if candidate.Content != nil {
		for _, part := range candidate.Content.Parts {
			s.takePart(part)
		}
	}
	switch reason := candidate.FinishReason; reason {
	case "", genai.FinishReasonUnspecified:
	case genai.FinishReasonStop, genai.FinishReasonMaxTokens:
		s.finished, s.truncated = true, reason == genai.FinishReasonMaxTokens
	case genai.FinishReasonMalformedFunctionCall, genai.FinishReasonUnexpectedToolCall, genai.FinishReasonOther:
		return failed(messages.ServerError, "the reply ended with "+string(reason))
	default:
		return filtered(string(reason))
	}
	return nil
}

func (s *geminiStream) takePart(part *genai.Part) {
	if part == nil {
		return
	}
	if part.ThoughtSignature != nil {
		s.size += len(part.ThoughtSignature)
		if part.FunctionCall != nil {
			s.state.Calls[len(s.calls)] = part.ThoughtSignature
		} else {
			s.state.Text = part.ThoughtSignature
		}
	}
	switch function := part.FunctionCall; {
	case function != nil:
		args := "{}"
		if function.Args != nil {
			args = string(encode(function.Args))
		}
		s.write(&s.startCall(function.ID, function.Name).args, args)
	case part.Thought:
		s.progress(len(part.Text))
	default:
		s.say(part.Text)
	}
}
