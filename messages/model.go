package messages

import (
	"fmt"
	"time"
)

// ModelRef names a model at a configured provider.
type ModelRef struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
}

func (r ModelRef) String() string { return r.Provider + "/" + r.Model }

// ModelRequest asks a model for its next step. A provider must not change
// anything that it points to.
type ModelRequest struct {
	Model  ModelRef
	System string
	// Tools are shared between requests and never change, so a provider may
	// keep their encoded form by pointer.
	Tools   []*ToolSpec
	History []Entry
}

// BytesPerToken errs towards more tokens than a provider would count: it is low
// for prose, and about right for code and JSON.
const BytesPerToken = 3

// ToolBytes is the size of the tools' descriptions.
func (r *ModelRequest) ToolBytes() (size int) {
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	return size
}

// ModelReply is a model's whole step. A stream that was cut gives none.
type ModelReply struct {
	Text      string
	Calls     []ToolCall // each with an ID that no other call of the reply has
	Reasoning *Reasoning
	Usage     Usage
	// Truncated says that the model stopped at its output limit. A call that
	// it had not finished is left out.
	Truncated bool
}

// Usage counts the tokens of a model call. Input includes Cached.
type Usage struct {
	Input  int64 `json:"input"`
	Output int64 `json:"output"`
	Cached int64 `json:"cached"`
}

// Fault is the kind of a failed model call.
type Fault string

// The first three are the conditions of failover_config.
const (
	RateLimited Fault = "rate_limited"
	ServerError Fault = "server_error" // also: unreachable, or a broken stream
	Timeout     Fault = "timeout"
	KeyRejected Fault = "key_rejected" // also: an account that is out of credit
	NoSuchModel Fault = "no_such_model"
	Overflow    Fault = "context_overflow"
	BadRequest  Fault = "bad_request"
)

// ModelError is a failed model call.
type ModelError struct {
	Model      ModelRef
	Fault      Fault
	RetryAfter time.Duration
	// Detail is the provider's own account. It may quote the prompt, so it is
	// for the conversation and never for a log.
	Detail string
}

func (e *ModelError) Error() string {
	return fmt.Sprintf("%s %s (%s)", e.Model, e.Cause(), e.Detail)
}

// Cause says what went wrong, in words that are safe to log.
func (e *ModelError) Cause() string {
	switch e.Fault {
	case RateLimited:
		return "is limiting our rate"
	case Timeout:
		return "stopped answering"
	case KeyRejected:
		return "rejected the key"
	case NoSuchModel:
		return "is not a model that the provider knows"
	case Overflow:
		return "cannot hold a conversation this long"
	case BadRequest:
		return "refused the request"
	default:
		return "is unavailable"
	}
}

// Advice says what the owner can do about it.
func (e *ModelError) Advice() string {
	switch e.Fault {
	case KeyRejected:
		return fmt.Sprintf("Check the account's credit, or store a valid key with `tfctl config set-secret provider:%s:apiKey`.", e.Model.Provider)
	case NoSuchModel:
		return "Check the model's name and the provider's endpoint in triggerfish.yaml."
	case Overflow, BadRequest:
		return "Start a clean session with /new."
	default:
		return "Check that the provider is up and try again, or list another model under models.failover."
	}
}
