package messages

import "time"

// Approval asks the owner whether some calls may run. It can be answered once.
type Approval struct {
	ID      string    `json:"id"`
	Session SessionID `json:"session"`
	Label   Label     `json:"label"`
	// Calls are the exact calls, each with the target that it resolved to.
	Calls   []AskedCall `json:"calls"`
	Asked   time.Time   `json:"asked"`
	Expires time.Time   `json:"expires"`
	// Prompt is the question as the owner is shown it.
	Prompt Outgoing `json:"prompt"`
}

// AskedCall is a call that waits for the owner's word.
type AskedCall struct {
	ToolCall
	Target string `json:"target,omitzero"`
	// On binds the yes where Target may not name the real place, as behind a link.
	On string `json:"on,omitzero"`
}

// Answer is the owner's word on an approval.
type Answer struct {
	ID       string `json:"id"`
	Approved bool   `json:"approved"`
}

// The methods for approvals.
const (
	ListApprovals  Method[None, []Approval] = "approvals.list"
	AnswerApproval Method[Answer, None]     = "approvals.answer"
)
