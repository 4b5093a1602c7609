package messages

import (
	"slices"
	"time"
)

// SessionID names a session. It never holds a slash.
type SessionID string

// TheOwner is the sender of what the owner gives a session from outside its conversation.
const TheOwner SessionID = "the owner"

// Session is the stored state of a conversation, but for its transcript.
type Session struct {
	ID       SessionID `json:"id"`
	Agent    string    `json:"agent"`
	Audience Audience  `json:"audience"`
	Role     Role      `json:"role"`
	Ceiling  Level     `json:"ceiling"`
	Errand   Errand    `json:"errand,omitzero"`
	Label    Label     `json:"label"`
	Rises    []Rise    `json:"rises,omitzero"`

	// A conversation numbers its entries in one series, through every session
	// that it has had. This session's are those in Spans, the last of which grows.
	Spans []Span `json:"spans"`
	// Generation counts the sessions that the conversation had before this one.
	Generation int `json:"generation,omitzero"`

	Skills  []Skill `json:"skills,omitzero"` // in the order read
	Summary Summary `json:"summary,omitzero"`
	Canvas  string  `json:"canvas,omitzero"` // its key in Canvases
	// Outer is the session to go back to when this one, an /aside, has answered.
	Outer *Session `json:"outer,omitzero"`

	Turn    Turn      `json:"turn,omitzero"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
}

// Span is the entries numbered From up to, but without, To.
type Span struct {
	From uint64 `json:"from"`
	To   uint64 `json:"to"`
}

// Turn is how far the work on a message has come. It is zero between turns.
type Turn struct {
	Inbound  uint64 `json:"inbound"` // Seq of the message being answered
	Steps    int    `json:"steps"`   // model calls so far
	Misses   int    `json:"misses"`  // batches in a row in which every call failed
	Tokens   int64  `json:"tokens,omitzero"`
	LastTool string `json:"last_tool,omitzero"` // that ran
	Told     bool   `json:"told,omitzero"`      // the owner, of a refusal in the background
	// Running says that the first unanswered call has side effects and was started.
	Running    bool  `json:"running,omitzero"`
	Start      *Mark `json:"start,omitzero"`
	Compacting bool  `json:"compacting,omitzero"` // the message is /compact

	// Asking is the approval that the turn waits for. Granted or Refusal is the
	// owner's word, which holds until the batch is done.
	Asking  *Approval   `json:"asking,omitzero"`
	Granted []AskedCall `json:"granted,omitzero"`
	Refusal string      `json:"refusal,omitzero"`
}

// Summary stands, for the model, in place of the first entries of a transcript.
type Summary struct {
	ID     uint64 `json:"id"`
	Covers int    `json:"covers"` // how many entries
}

// Mark is how a session stood between two turns.
type Mark struct {
	Next    uint64  `json:"next"`
	Rises   int     `json:"rises"`
	Summary Summary `json:"summary,omitzero"`
}

// Rise records one step up of a session's label.
type Rise struct {
	To    Label     `json:"to"`
	Cause string    `json:"cause"`
	At    time.Time `json:"at"`
	// Before is where the turn began that brought the rise, if a turn did.
	Before *Mark `json:"before,omitzero"`
}

// NewSession is the only way to make a session. It starts at PUBLIC, and
// trusted only if its audience is the owner.
func NewSession(id SessionID, agent string, audience Audience, role Role, ceiling Level, now time.Time) Session {
	// So that no number is used twice, even by a conversation that was deleted and begun again.
	first := uint64(max(now.UnixMicro(), 0))
	s := Session{
		ID: id, Agent: agent, Audience: audience, Role: role, Ceiling: ceiling,
		Label: Label{Level: Public}, Spans: []Span{{first, first}}, Created: now, Updated: now,
	}
	s.Raise(Label{Untrusted: role != Owner}, "someone other than the owner writes here", now)
	return s
}

// Raise joins a label into the session's and reports whether that changed it.
// Nothing else changes the label of a session.
func (s *Session) Raise(by Label, cause string, now time.Time) bool {
	joined := s.Label.Join(by)
	if joined == s.Label {
		return false
	}
	s.Label = joined
	s.Rises = append(s.Rises[:len(s.Rises):len(s.Rises)], Rise{To: joined, Cause: cause, At: now, Before: s.Turn.Start})
	return true
}

// LastLevelRise is the rise that brought the session to its level.
func (s *Session) LastLevelRise() (Rise, bool) {
	for _, rise := range s.Rises {
		if rise.To.Level == s.Label.Level && rise.To.Level > Public {
			return rise, true
		}
	}
	return Rise{}, false
}

// Mark notes how the session stands.
func (s *Session) Mark() *Mark { return &Mark{Next: s.Next(), Rises: len(s.Rises), Summary: s.Summary} }

// AsOf is a new session with the entries and the label that this one had at a mark.
func (s Session) AsOf(mark Mark) Session {
	s.Label, s.Rises, s.Summary = Label{Level: Public}, s.Rises[:mark.Rises], mark.Summary
	for _, rise := range s.Rises {
		s.Label = rise.To
	}
	spans := s.Spans
	s.Spans, s.Canvas = nil, ""
	for _, span := range spans {
		if span.From < mark.Next {
			s.Spans = append(s.Spans, Span{span.From, min(span.To, mark.Next)})
		}
	}
	s.Skills = slices.DeleteFunc(slices.Clone(s.Skills), func(skill Skill) bool { return skill.Entry > s.Len() })
	return s
}

// Next is the number that the next entry gets.
func (s *Session) Next() uint64 { return s.Spans[len(s.Spans)-1].To }

// Len counts the session's entries.
func (s *Session) Len() int {
	var n uint64
	for _, span := range s.Spans {
		n += span.To - span.From
	}
	return int(n)
}
