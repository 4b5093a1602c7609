// Package gate is the policy that every tool call, model call and outgoing
// message passes. It is pure: the same label and request give the same answer.
package gate

import (
	"fmt"

	"triggerfish/messages"
)

// Subject is a session as the gate sees it.
type Subject struct {
	messages.Standing
	Label    messages.Label
	Skills   []messages.Skill
	RaisedBy string // what brought the label to its level
}

// Decision is the gate's answer, with words that teach if it is no.
type Decision struct {
	Verdict messages.Verdict
	Reason  string
}

// Allowed reports whether the flow may happen.
func (d Decision) Allowed() bool {
	return d.Verdict == messages.Allowed || d.Verdict == messages.Approved
}

var allow = Decision{Verdict: messages.Allowed}

// touch judges what a tool call would touch.
func touch(s Subject, access messages.Access) Decision {
	switch {
	case s.Role < max(access.Needs, messages.Stranger):
		return forbid("only the owner may use that.")
	case access.Closed != "":
		return forbid(access.Closed)
	case !access.Reads.Level.Valid():
		return forbid("the tool did not declare what it reads.")
	}
	if d := Read(s, max(access.Reads.Level, access.Reaches)); !d.Allowed() || access.Exit == nil {
		return d
	}
	// What the call reads can leave by its own exit, so it counts already.
	if access.Reads.Level > s.Label.Level {
		s.Label, s.RaisedBy = s.Label.Join(access.Reads), "what this call reads"
	}
	return write(s, *access.Exit)
}

// Read is rule 1: no read above clearance.
func Read(s Subject, level messages.Level) Decision {
	if level.FlowsTo(s.Clearance) && s.Label.Level.FlowsTo(s.Clearance) {
		return allow
	}
	return Decision{messages.AboveClearance, fmt.Sprintf(
		"above clearance: that is %s, and this conversation is cleared for %s. Ask in one that is cleared for it, such as the terminal with an agent that has no ceiling.",
		max(level, s.Label.Level), s.Clearance)}
}

// write is rule 3: no write-down.
func write(s Subject, exit messages.Exit) Decision {
	if s.Label.Level.FlowsTo(exit.Level) {
		return allow
	}
	raised, ways := "", "/aside TEXT, /rewind or /new"
	if s.RaisedBy == "/classify" { // which /rewind does not cross
		ways = "/aside TEXT or /new"
	}
	if s.RaisedBy != "" {
		raised = " (raised by " + s.RaisedBy + ")"
	}
	return Decision{messages.WriteDown, fmt.Sprintf(
		"write-down blocked: this session is %s%s, and %s is %s. Use a destination at %s or above, or leave this label behind with %s.",
		s.Label.Level, raised, exit.Name, exit.Level, s.Label.Level, ways)}
}

func forbid(reason string) Decision {
	return Decision{messages.Forbidden, "refused: " + reason}
}
