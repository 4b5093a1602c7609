package messages

import (
	"sync/atomic"
	"time"
)

// MaxMessageBytes bounds the text of one message to a session.
const MaxMessageBytes = 1 << 20

// Inbound is a message for a session. It stays in the inbox from the moment it
// is accepted until the commit that ends its turn.
type Inbound struct {
	Seq     uint64    `json:"seq"` // given on acceptance; rises with each message
	Session SessionID `json:"session"`
	// Agent and Audience open the session if this is its first message.
	Agent    string   `json:"agent"`
	Audience Audience `json:"audience"`

	Text string `json:"text"`
	// Quoted is material that came with the words but that the sender did not
	// write, such as piped input. It is untrusted, and never a command.
	Quoted string `json:"quoted,omitzero"`
	Media  []File `json:"media,omitzero"` // untrusted too
	// Answers is the message of ours that this one replies to.
	Answers   *Quote `json:"answers,omitzero"`
	Speaker   string `json:"speaker,omitzero"` // in a group, who wrote
	Route     string `json:"route,omitzero"`   // as in Arrival
	FromOwner bool   `json:"from_owner,omitzero"`
	// From is set on a message that was not typed in the session's own
	// conversation, and Label is then its sender's.
	From  SessionID `json:"from,omitzero"`
	Label Label     `json:"label,omitzero"`
	// Hops counts the hand-overs since a person or a trigger last spoke.
	Hops int `json:"hops,omitzero"`
	// Overtakes ends the turn under way, and has the messages before it read without an answer.
	Overtakes bool `json:"overtakes,omitzero"`
	// Verbatim has the session note Text and pass it on to its audience, with no model.
	Verbatim bool `json:"verbatim,omitzero"`
	// Root, on a sub-agent's task, is the session whose fan-out it counts against.
	Root SessionID `json:"root,omitzero"`
	// Dismiss, on a message with nothing else, ends an errand's work for good.
	Dismiss bool `json:"dismiss,omitzero"`
	// Answer, on a message with nothing else, is the owner's word on an approval.
	Answer *Answer `json:"answer,omitzero"`
	// Refused says why the /approve or /deny in Text had no effect.
	Refused Refusal `json:"refused,omitzero"`
	// Ref is the sender's own name for the message, repeated in its events.
	Ref string    `json:"ref,omitzero"`
	At  time.Time `json:"at"`
}

// Sender is From, and not empty either for a message that only steers the session.
func (in *Inbound) Sender() SessionID {
	if in.Answer != nil || in.Dismiss {
		return TheOwner
	}
	return in.From
}

// Size counts the bytes of text that the message brings.
func (in *Inbound) Size() int {
	size := len(in.Text) + len(in.Quoted)
	if in.Answers != nil {
		size += len(in.Answers.Text)
	}
	return size
}

// Outcome is how the work on a message ended.
type Outcome string

// Every message ends in exactly one of these.
const (
	Answered  Outcome = "answered"
	Failed    Outcome = "failed"
	Cancelled Outcome = "cancelled"
)

// Outgoing is a message for an audience. It stays in the outbox from the
// commit that made it until it has been handed over.
type Outgoing struct {
	Seq     uint64    `json:"seq"`
	Session SessionID `json:"session"` // the conversation that it appears in
	To      Audience  `json:"to"`
	Text    string    `json:"text"`
	Label   Label     `json:"label"`
	Route   string    `json:"route,omitzero"` // as in Arrival
	// Approval is the id of the approval that it asks for, if it does.
	Approval string `json:"approval,omitzero"`
	File     *File  `json:"file,omitzero"`
}

// NewOutgoing makes a message that answers no other, in an agent's conversation with an audience.
func NewOutgoing(to Audience, agent string, label Label, text string, now time.Time) Outgoing {
	return Outgoing{Seq: NextSeq(now), Session: to.Conversation(agent), To: to, Text: text, Label: label}
}

// Notice is a message in fixed words, which any audience may see.
func Notice(to Audience, agent, text string, now time.Time) Outgoing {
	return NewOutgoing(to, agent, Label{Level: Public}, text, now)
}

// Progress is how much of an outgoing message a platform has.
type Progress struct {
	Parts int `json:"parts,omitzero"`
	// Draft is the id of the message that grew as the model wrote, and that the
	// first part will replace.
	Draft string `json:"draft,omitzero"`
}

// Quote is something that was sent, with the label that it keeps if it comes back.
type Quote struct {
	Text  string `json:"text"`
	Label Label  `json:"label"`
}

// Refusal is an error that says why a message will never be taken as it is.
// After any other error it is worth sending again.
type Refusal string

func (r Refusal) Error() string { return string(r) }

var lastSeq atomic.Uint64

// NextSeq numbers a message: the time in microseconds, or just above the last
// number if that is higher.
func NextSeq(now time.Time) uint64 {
	for {
		last := lastSeq.Load()
		if next := max(last+1, uint64(now.UnixMicro())); lastSeq.CompareAndSwap(last, next) {
			return next
		}
	}
}

// SeqTime is about when a message was numbered.
func SeqTime(seq uint64) time.Time { return time.UnixMicro(int64(seq)) }
