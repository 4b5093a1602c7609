package messages

import "time"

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
	Quoted    string `json:"quoted,omitzero"`
	FromOwner bool   `json:"from_owner,omitzero"`
	// Ref is the sender's own name for the message, repeated in its events.
	Ref string    `json:"ref,omitzero"`
	At  time.Time `json:"at"`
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
}
