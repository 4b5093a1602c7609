package messages

import "encoding/json"

// FrameType says what a chat frame is.
type FrameType string

// The frames that a client sends.
const (
	FrameMessage         FrameType = "message"
	FrameForm            FrameType = "form"
	FrameCancel          FrameType = "cancel"
	FrameClear           FrameType = "clear"
	FrameCompact         FrameType = "compact"
	FrameConfirmResponse FrameType = "confirm_prompt_response"
)

// The frames that the daemon sends.
const (
	FrameConnected     FrameType = "connected"
	FrameAccepted      FrameType = "accepted"
	FrameChunk         FrameType = "response_chunk"
	FrameReset         FrameType = "response_reset"
	FrameToolCall      FrameType = "tool_call"
	FrameToolResult    FrameType = "tool_result"
	FrameTaintChanged  FrameType = "taint_changed"
	FrameNotification  FrameType = "notification"
	FrameConfirm       FrameType = "confirm_prompt"
	FrameConfirmClosed FrameType = "confirm_closed"
	FrameResponse      FrameType = "response"
	FrameError         FrameType = "error"
	FrameCancelled     FrameType = "cancelled"
)

// Ends reports whether a frame of this type is the last about its message.
func (t FrameType) Ends() bool { return t == FrameResponse || t == FrameError || t == FrameCancelled }

// Frame is one JSON message on the gateway's /chat socket, in either direction.
type Frame struct {
	Type FrameType `json:"type"`
	// ID is the client's name for a message, repeated in each frame about it.
	ID string `json:"id,omitzero"`

	// Once has a message refused, as a Duplicate, if its ID has been accepted before.
	Once      bool `json:"once,omitzero"`
	Duplicate bool `json:"duplicate,omitzero"` // error

	Content string `json:"content,omitzero"` // message
	Quoted  string `json:"quoted,omitzero"`  // message: untrusted material
	Files   []File `json:"files,omitzero"`   // message: untrusted too

	Form   string          `json:"form,omitzero"`   // form: its id on the canvas
	Values map[string]Cell `json:"values,omitzero"` // form: by field

	Session  SessionID `json:"session_id,omitzero"` // connected
	Provider string    `json:"provider,omitzero"`   // connected
	Model    string    `json:"model,omitzero"`      // connected
	Entries  int       `json:"entries,omitzero"`    // connected: the transcript's length
	Busy     bool      `json:"busy,omitzero"`       // connected: a message has yet to be answered

	Text    string `json:"text,omitzero"`    // response_chunk, response
	Message string `json:"message,omitzero"` // error, notification, confirm_prompt

	Nonce    string `json:"nonce,omitzero"`    // the three confirm frames, and the error of an answer that failed
	Approved *bool  `json:"approved,omitzero"` // confirm_prompt_response

	Name string `json:"name,omitzero"` // tool_call, tool_result
	// Args is a JSON string where what the model sent was not JSON.
	Args    json.RawMessage `json:"args,omitzero"`    // tool_call
	Result  string          `json:"result,omitzero"`  // tool_result
	Failed  bool            `json:"failed,omitzero"`  // tool_result
	Blocked bool            `json:"blocked,omitzero"` // tool_result

	Taint     Level  `json:"taint,omitzero"`     // connected, response
	Level     Level  `json:"level,omitzero"`     // taint_changed
	Untrusted bool   `json:"untrusted,omitzero"` // beside Taint or Level
	Cause     string `json:"cause,omitzero"`     // taint_changed, when the label rose
}

// Label is the session's label, for the frames that carry it.
func (f *Frame) Label() Label { return Label{max(f.Taint, f.Level), f.Untrusted} }

// RPCVersion is the value of "jsonrpc" in every request and response.
const RPCVersion = "2.0"

// RPCRequest is a call on the gateway's /rpc socket. One without an ID gets no response.
type RPCRequest struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitzero"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params,omitzero"`
}

// RPCResponse answers an RPCRequest with either a result or an error.
type RPCResponse struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  json.RawMessage `json:"result,omitzero"`
	Error   *RPCError       `json:"error,omitzero"`
}

// RPCError is the daemon's account of a call that failed.
type RPCError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *RPCError) Error() string { return e.Message }
