package model

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"triggerfish/config"
	"triggerfish/messages"
)

// openAI speaks Chat Completions, the format of every compatible vendor.
type openAI struct {
	post   poster
	vendor vendor
	tools  toolCache[[]byte]
}

func newOpenAI(p config.Provider) *openAI {
	o := &openAI{vendor: vendorNamed(p.Name)}
	// NewClient would take keys and headers from the environment.
	client := &openai.Client{Options: []option.RequestOption{
		option.WithBaseURL(p.Endpoint), option.WithAPIKey(p.APIKey), option.WithMaxRetries(0),
	}}
	o.post = func(ctx context.Context, body net.Buffers) (res *http.Response, err error) {
		err = client.Post(ctx, "chat/completions", nil, &res, option.WithHTTPClient(carrier{o.vendor, body}))
		return res, err
	}
	o.tools.convert = func(spec *messages.ToolSpec) []byte {
		return listed(chatTool{Type: "function", Function: chatFunction{
			Name: spec.Name, Description: spec.Description, Parameters: portableSchema(spec.Schema),
		}})
	}
	return o
}

func (o *openAI) exchange(ctx context.Context, req *messages.ModelRequest, reply *draft) error {
	res, err := o.post(ctx, o.encode(req)) //nolint:bodyclose // reading the stream closes it
	if err != nil {
		return err
	}
	stream := chatStream{draft: reply, vendor: o.vendor}
	err = reply.read(res, stream.take)
	reply.reasoning = stream.state()
	return err
}

type chatHead struct {
	Model         string `json:"model"`
	MaxTokens     int    `json:"max_tokens,omitzero"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

// chatTool is a tool on offer, or a call to one.
type chatTool struct {
	ID       string          `json:"id,omitzero"`
	Type     string          `json:"type"`
	Function chatFunction    `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitzero"`
}

type chatFunction struct {
	Name        string  `json:"name"`
	Description string  `json:"description,omitzero"`
	Parameters  *schema `json:"parameters,omitzero"`
	Arguments   string  `json:"arguments,omitzero"`
}

type chatMessage[Content string | []chatPart] struct {
	Role    messages.Speaker `json:"role"`
	Content Content          `json:"content"`
	CallID  string           `json:"tool_call_id,omitzero"`
}

type chatAnswer struct {
	Role    messages.Speaker `json:"role"`
	Content string           `json:"content,omitzero"`
	Calls   []chatTool       `json:"tool_calls,omitempty"`
	chatThought
}

// chatThought is reasoning under each name that vendors give it. It goes back
// under the name that it came with.
type chatThought struct {
	Content   string            `json:"reasoning_content,omitzero"`
	Reasoning string            `json:"reasoning,omitzero"`
	Details   []json.RawMessage `json:"reasoning_details,omitempty"`
}

type chatState struct {
	chatThought
	// Extras holds, by a call's position, the signatures of Gemini's compatible endpoint.
	Extras map[int]json.RawMessage `json:"extras,omitempty"`
}

type chatPart struct {
	Type  string       `json:"type"`
	Text  string       `json:"text,omitzero"`
	Image chatImage    `json:"image_url,omitzero"`
	File  chatFile     `json:"file,omitzero"`
	Cache cacheControl `json:"cache_control,omitzero"`
}

type chatImage struct {
	URL string `json:"url"`
}

type chatFile struct {
	Name string `json:"filename"`
	Data string `json:"file_data"`
}

func (o *openAI) encode(req *messages.ModelRequest) net.Buffers {
	head := chatHead{Model: req.Model.Model, MaxTokens: o.vendor.maxTokens, Stream: true}
	head.StreamOptions.IncludeUsage = true
	b := newBody(req, &head)
	b.tools(o.tools.get(req.Tools))
	b.openMessages()

	marking := o.vendor.marksCache != "" && strings.HasPrefix(req.Model.Model, o.vendor.marksCache)
	var plain chatMessage[string]
	add := func(step *messages.Entry, marked bool) {
		if marked || len(step.Media) > 0 {
			b.item(&chatMessage[[]chatPart]{step.Speaker, chatParts(step, marked), step.CallID})
			return
		}
		plain = chatMessage[string]{step.Speaker, step.Text, step.CallID}
		b.item(&plain)
	}
	if !isBlank(req.System) {
		add(&messages.Entry{Speaker: "system", Text: req.System}, marking)
	}
	marks := cachePointsOf(req.History)
	for i, step := range steps(req, o.vendor.readsPDF) {
		if step.Speaker == messages.FromAssistant && (len(step.Calls) > 0 || step.Reasoning != nil) {
			b.item(chatAnswerOf(step))
		} else {
			add(step, marking && marks.has(i))
		}
	}
	return b.finish()
}

func chatAnswerOf(step *messages.Entry) *chatAnswer {
	state := stateOf[chatState](step)
	answer := &chatAnswer{Role: step.Speaker, Content: step.Text, chatThought: state.chatThought}
	for i, call := range step.Calls {
		answer.Calls = append(answer.Calls, chatTool{
			ID: call.ID, Type: "function", Function: chatFunction{Name: call.Name, Arguments: call.Args}, Extra: state.Extras[i],
		})
	}
	return answer
}

func chatParts(step *messages.Entry, marked bool) (parts []chatPart) {
	for _, file := range step.Media {
		url := "data:" + file.MIME + ";base64," + base64.StdEncoding.EncodeToString(file.Data)
		if file.MIME == pdf {
			parts = append(parts, chatPart{Type: "file", File: chatFile{file.Name, url}})
		} else {
			parts = append(parts, chatPart{Type: "image_url", Image: chatImage{url}})
		}
	}
	text := chatPart{Type: "text", Text: step.Text}
	if marked {
		text.Cache = cacheMark()
	}
	return append(parts, text)
}
