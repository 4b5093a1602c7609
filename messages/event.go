package messages

import "time"

// Event is something that happened. Actors publish events on one stream, and
// subscribers must not block.
type Event interface{ event() }

// About says which message of which session an event belongs to.
type About struct {
	Session SessionID `json:"session"`
	Seq     uint64    `json:"seq"`
	Ref     string    `json:"ref,omitzero"`
	// Audience is who sees the turn as it happens.
	Audience Audience `json:"-"`
	// From is set if nobody in that audience sent the message.
	From SessionID `json:"from,omitzero"`
}

// ShownIn names the channel that shows the event.
func (a About) ShownIn() string { return a.Audience.Channel }

// Posted says that a message which answers no other is in the outbox.
type Posted struct{ Outgoing }

// ShownIn names the channel that shows the event.
func (p Posted) ShownIn() string { return p.To.Channel }

// TurnStarted says that a session is working on a message, or has taken it up again.
type TurnStarted struct {
	About
	Route string
}

// MessageAccepted says that a message is on disk. It comes before every other
// event about that message.
type MessageAccepted struct{ About }

// Reported says that an errand's report is on disk.
type Reported struct{ Report }

// TurnPaused says that a turn is waiting for the owner's approval.
type TurnPaused struct{ About }

// ApprovalClosed says that an approval was answered, withdrawn or has expired.
type ApprovalClosed struct {
	ID    string
	Shown SessionID // the conversation in which it was asked
}

// TextStreamed is the next piece of what the model is saying.
type TextStreamed struct {
	About
	Text  string
	Label Label
}

// TextWithdrawn says that the model call that was streaming failed, and that
// another will start from the beginning.
type TextWithdrawn struct{ About }

// ToolCalled says that a call is about to be judged.
type ToolCalled struct {
	About
	Call ToolCall
}

// ToolReturned carries a call's result, once it is on disk.
type ToolReturned struct {
	About
	Result Entry
}

// LabelRose says that a session's label has risen on disk.
type LabelRose struct {
	About
	Rise Rise
}

// SessionRenewed says that a conversation goes on in a new session.
type SessionRenewed struct {
	About
	Label Label
}

// TurnEnded closes a message. Reply holds the answer, or why there is none.
type TurnEnded struct {
	About
	Outcome Outcome
	Reply   Outgoing
	Took    time.Duration // since the message was accepted
}

// Verdict is the gate's answer.
type Verdict string

// The verdicts.
const (
	Allowed        Verdict = "allowed"
	AboveClearance Verdict = "above_clearance"
	WriteDown      Verdict = "write_down"
	Forbidden      Verdict = "forbidden"
	Asked          Verdict = "asked" // it waits for the owner
	Approved       Verdict = "approved"
	Denied         Verdict = "denied"
	OverBudget     Verdict = "over_budget"
)

// Refuses reports whether the verdict is a no.
func (v Verdict) Refuses() bool { return v != Allowed && v != Asked && v != Approved }

// Flow is a kind of thing that passes the gate.
type Flow string

// The flows.
const (
	ToolFlow    Flow = "tool"
	ModelFlow   Flow = "model"
	MessageFlow Flow = "message"
)

// Decided records one decision of the gate. It holds nobody's words.
type Decided struct {
	Session SessionID `json:"session"`
	Flow    Flow      `json:"flow"`
	Name    string    `json:"name"` // of the tool, model or channel
	Label   Label     `json:"label"`
	Reads   Level     `json:"reads,omitzero"`
	Exit    Level     `json:"exit,omitzero"`
	Verdict Verdict   `json:"verdict"`
}

// ModelCalled closes one attempt at a model call. Fault is empty if it worked.
type ModelCalled struct {
	Session SessionID
	Agent   string
	Model   ModelRef
	Usage   Usage
	Fault   Fault
	Took    time.Duration
}

// SendTried closes one attempt to hand a message, or a part of one, to a
// channel's platform. Failure is nil if it worked.
type SendTried struct {
	Channel string
	Failure *ChannelError
}

// ActorRestarted says that a supervisor restarted or replaced an actor.
type ActorRestarted struct {
	Kind  string // session, channel, ...
	Name  string
	Since time.Time // when it was last known to work
}

// Condition is how well a part of the daemon is doing.
type Condition string

// The conditions.
const (
	Starting Condition = "starting"
	Healthy  Condition = "ok"
	Degraded Condition = "degraded" // failing, and expected to recover
	Down     Condition = "down"     // until the owner acts
)

// Health is the state of one part, published when it changes. One with no
// Condition says that the part is gone.
type Health struct {
	Name      string    `json:"name"` // such as "model/openai/gpt-4o"
	Condition Condition `json:"condition"`
	Cause     string    `json:"cause,omitzero"`
	Advice    string    `json:"advice,omitzero"`
}

func (About) event()          {}
func (ApprovalClosed) event() {}
func (Reported) event()       {}
func (Posted) event()         {}
func (Decided) event()        {}
func (ModelCalled) event()    {}
func (SendTried) event()      {}
func (ActorRestarted) event() {}
func (Health) event()         {}
