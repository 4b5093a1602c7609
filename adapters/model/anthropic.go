package model

import (
	"context"
	"encoding/json"
	"net"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"triggerfish/config"
	"triggerfish/messages"
)

// claudeMaxTokens is an output limit that every model since Claude 4 allows. The API demands one.
const claudeMaxTokens = 32000

// claude speaks Anthropic's Messages format.
type claude struct {
	post   poster
	vendor vendor
	tools  toolCache[[]byte]
}

func newAnthropic(p config.Provider) *claude {
	c := &claude{vendor: vendorNamed(p.Name)}
	// NewClient would link in every service that the SDK has.
	client := &anthropic.Client{Options: []option.RequestOption{
		option.WithBaseURL(p.Endpoint), option.WithAPIKey(p.APIKey), option.WithMaxRetries(0),
	}}
	c.post = func(ctx context.Context, body net.Buffers) (res *http.Response, err error) {
		err = client.Post(ctx, "v1/messages", nil, &res, option.WithHTTPClient(carrier{c.vendor, body}))
		return res, err
	}
	c.tools.convert = func(spec *messages.ToolSpec) []byte {
		return listed(claudeTool{spec.Name, spec.Description, portableSchema(spec.Schema)})
	}
	return c
}

func (c *claude) exchange(ctx context.Context, req *messages.ModelRequest, reply *draft) error {
	res, err := c.post(ctx, c.encode(req)) //nolint:bodyclose // reading the stream closes it
	if err != nil {
		return err
	}
	stream := claudeStream{draft: reply, vendor: c.vendor}
	err = reply.read(res, stream.take)
	reply.reasoning = stream.state()
	return err
}

type claudeHead struct {
	Model     string        `json:"model"`
	MaxTokens int           `json:"max_tokens"`
	Stream    bool          `json:"stream"`
	System    []claudeBlock `json:"system,omitzero"`
}

type claudeTool struct {
	Name        string  `json:"name"`
	Description string  `json:"description,omitzero"`
	Schema      *schema `json:"input_schema"`
}

type claudeMessage struct {
	Role    messages.Speaker `json:"role"`
	Content []claudeBlock    `json:"content"`
}

type claudeBlock struct {
	Type string `json:"type"`
	Text string `json:"text,omitzero"`

	Thinking  *string `json:"thinking,omitzero"` // sent back even when empty
	Signature string  `json:"signature,omitzero"`
	Data      string  `json:"data,omitzero"`

	ID    string          `json:"id,omitzero"`
	Name  string          `json:"name,omitzero"`
	Input json.RawMessage `json:"input,omitzero"`

	CallID  string `json:"tool_use_id,omitzero"`
	Content string `json:"content,omitzero"`
	IsError bool   `json:"is_error,omitzero"`

	Source *claudeSource `json:"source,omitzero"`
	Cache  cacheControl  `json:"cache_control,omitzero"`
}

type claudeSource struct {
	Type string `json:"type"`
	MIME string `json:"media_type"`
	Data []byte `json:"data"`
}

func (c *claude) encode(req *messages.ModelRequest) net.Buffers {
	head := claudeHead{Model: req.Model.Model, MaxTokens: claudeMaxTokens, Stream: true}
	if !isBlank(req.System) {
		// Tools stand before the system prompt in the cache, so this mark covers both.
		head.System = []claudeBlock{{Type: "text", Text: req.System, Cache: cacheMark()}}
	}
	b := newBody(req, &head)
	b.tools(c.tools.get(req.Tools))
	b.openMessages()

	var message claudeMessage
	marks := cachePointsOf(req.History)
	for i, step := range steps(req, true) {
		switch step.Speaker {
		case messages.FromAssistant:
			message.Role, message.Content = step.Speaker, claudeAnswer(step)
		case messages.FromTool:
			message.Role = messages.FromUser
			message.Content = append(message.Content, claudeBlock{Type: "tool_result", CallID: step.CallID, Content: step.Text, IsError: step.Failed})
		default:
			message.Role, message.Content = step.Speaker, claudePrompt(step)
		}
		if marks.has(i) && step.Speaker != messages.FromAssistant {
			message.Content[len(message.Content)-1].Cache = cacheMark()
		}
		if !resultsGoOn(req.History, i) {
			b.item(&message)
			message.Content = message.Content[:0]
		}
	}
	return b.finish()
}

func claudePrompt(step *messages.Entry) (blocks []claudeBlock) {
	for _, file := range step.Media {
		block := claudeBlock{Type: "image", Source: &claudeSource{"base64", file.MIME, file.Data}}
		if file.MIME == pdf {
			block.Type = "document"
		}
		blocks = append(blocks, block)
	}
	return append(blocks, claudeBlock{Type: "text", Text: step.Text})
}

// claudeAnswer rebuilds an assistant message. Its reasoning state is its blocks
// in their first order, which the API checks, with a gap for each call.
func claudeAnswer(step *messages.Entry) (blocks []claudeBlock) {
	layout := stateOf[[]claudeBlock](step)
	if layout == nil && step.Text != "" {
		blocks = append(blocks, claudeBlock{Type: "text", Text: step.Text})
	}
	calls := step.Calls
	addCall := func() {
		blocks = append(blocks, claudeBlock{Type: "tool_use", ID: calls[0].ID, Name: calls[0].Name, Input: json.RawMessage(calls[0].Args)})
		calls = calls[1:]
	}
	for _, block := range layout {
		if block.Type != "tool_use" {
			blocks = append(blocks, block)
		} else if len(calls) > 0 {
			addCall()
		}
	}
	for len(calls) > 0 {
		addCall()
	}
	return blocks
}
