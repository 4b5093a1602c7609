package messages

import (
	"encoding/json"
	"time"
)

// Speaker says who an entry is from.
type Speaker string

// The speakers of a transcript.
const (
	FromUser      Speaker = "user"
	FromAssistant Speaker = "assistant"
	FromTool      Speaker = "tool"
)

// Entry is one step of a transcript. It never changes once written, so every
// request to a model begins with the one before it.
//
// An assistant entry with Calls is followed at once by one tool entry for each
// call, in order. Two user entries may follow each other.
type Entry struct {
	Speaker Speaker   `json:"role"`
	Text    string    `json:"text,omitzero"`
	At      time.Time `json:"at"`

	// Citable says that the model did not write this, so that fetching a URL in
	// it carries nothing of the model's choosing.
	Citable bool `json:"citable,omitzero"`
	// Clock is the time as the model is told it, after a user's words.
	Clock string `json:"clock,omitzero"`
	// Media are the images and PDF documents that came with a user's words.
	Media []File `json:"media,omitzero"`

	Calls     []ToolCall `json:"calls,omitzero"`
	Reasoning *Reasoning `json:"reasoning,omitzero"`

	// CallID and Tool say which call a tool entry answers.
	CallID  string `json:"call_id,omitzero"`
	Tool    string `json:"tool,omitzero"`
	Failed  bool   `json:"failed,omitzero"`
	Blocked bool   `json:"blocked,omitzero"` // by the gate; Failed is set too
}

// Prompt is a user entry's text as a model reads it.
func (e *Entry) Prompt() string {
	if e.Clock == "" {
		return e.Text
	}
	return e.Text + "\n\n[" + e.Clock + "]"
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Args is the text that the model sent, which may not be JSON at all.
	Args string `json:"args"`
}

// Reasoning is state that a provider wants back untouched, such as signed
// thinking. It is replayed only to the model that made it.
type Reasoning struct {
	Model ModelRef        `json:"model"`
	State json.RawMessage `json:"state"`
}

// File is a named piece of content that travels with a message.
type File struct {
	Name string `json:"name"`
	MIME string `json:"mime"`
	Data []byte `json:"data"`
}
