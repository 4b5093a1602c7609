package messages

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"
)

// ErrandKind says what sort of session works for another.
type ErrandKind string

// The kinds. Each is also how the ids of its sessions begin.
const (
	SubAgent     ErrandKind = "sub"
	TeamMember   ErrandKind = "team"
	ScheduledRun ErrandKind = "run"
)

// Errand is what sets apart a session that nobody chats in. It is zero for a conversation.
type Errand struct {
	Kind    ErrandKind `json:"kind,omitzero"`
	Creator SessionID  `json:"creator,omitzero"`
	// Root is the session that began the line of sub-agents that this one is in.
	Root  SessionID `json:"root,omitzero"`
	Depth int       `json:"depth,omitzero"`
	Brief string    `json:"brief,omitzero"` // joins the system prompt
	Model ModelRef  `json:"model,omitzero"` // zero for the agent's
	Tools []string  `json:"tools,omitzero"` // nil for all that the agent has
	// Account is its own budget, if it has one.
	Account Account `json:"account,omitzero"`
	// Aloud sends its answers to the audience, and tells the owner when it is refused.
	Aloud bool `json:"aloud,omitzero"`
	// Sealed says that its creator, and theirs, must learn nothing from it.
	Sealed bool `json:"sealed,omitzero"`
	// Dismissed says that it takes no more messages.
	Dismissed bool `json:"dismissed,omitzero"`
}

// Report is how a turn of an errand ended. It is stored until whoever the
// errand works for has acted on it.
type Report struct {
	Session SessionID `json:"session"`
	Seq     uint64    `json:"seq"`
	Ref     string    `json:"ref,omitzero"`
	Outcome Outcome   `json:"outcome"`
	Text    string    `json:"text"`
	Label   Label     `json:"label"`
	Tokens  int64     `json:"tokens,omitzero"`
	// Final says that this is the result of the whole errand or, after a
	// failure, that trying again would not help.
	Final bool `json:"final,omitzero"`
	// Outage says that it failed because no model was answering.
	Outage bool `json:"outage,omitzero"`
}

// Key is the report's key in Reports.
func (r *Report) Key() string { return string(r.Session) + "/" + Ordinal(r.Seq) }

// Batch is messages for sessions, and writes, that land together or not at all.
type Batch struct {
	Inbound []Inbound
	Writes  []Write
	Events  []Event // published once it has landed
}

// Post adds a message for an audience.
func (b *Batch) Post(out Outgoing) {
	b.Writes = append(b.Writes, Outbox.Put(out.Key(), out))
	b.Events = append(b.Events, Posted{out})
}

// Delegate makes a session that works for the caller. It starts with the
// caller's label, and can never see or do more than the caller.
func (c Caller) Delegate(id SessionID, ceiling Level, errand Errand, now time.Time) Session {
	s := NewSession(id, c.Agent, c.Audience, c.Role, c.Clearance.Capped(ceiling), now)
	s.Raise(c.Label, "started by "+string(c.Session), now)
	errand.Creator, errand.Depth = c.Session, c.Errand.Depth+1
	errand.Sealed = errand.Sealed || c.Errand.Sealed
	if errand.Model == (ModelRef{}) {
		errand.Model = c.Errand.Model
	}
	if errand.Account == (Account{}) {
		errand.Account = c.Errand.Account
	}
	if errand.Tools == nil {
		errand.Tools = c.Errand.Tools
	}
	for _, skill := range c.Skills {
		skill.Entry = 0
		s.Skills = append(s.Skills, skill)
	}
	s.Errand = errand
	return s
}

// maxHops bounds how far sessions set each other off without a person's word.
const maxHops = 12

// Onward is the hop count of a message that the caller sends, at some cost.
func (c Caller) Onward(cost int) (int, error) {
	if c.Hops+cost > maxHops {
		return 0, errors.New("sessions have set each other off too many times with no word from a person: stop, and tell the person where things stand")
	}
	return c.Hops + cost, nil
}

// CallName is a short name that is the same whenever this call is run, and no
// other call's. What is made under it is made once.
func (c Caller) CallName() string {
	sum := sha256.Sum256([]byte(string(c.Session) + "/" + Ordinal(c.Step)))
	return hex.EncodeToString(sum[:6])
}
