package session

import (
	"errors"
	"slices"
	"strings"

	"triggerfish/actors/gate"
	"triggerfish/messages"
)

// This file takes one tool call through the gate: planned, judged, perhaps
// asked about, run, and answered.

func (in planned) apply(s *state) {
	s.working = false
	if in.err != nil {
		s.answerCall(messages.Entry{Text: "error: " + in.err.Error(), Failed: true})
		return
	}
	access := in.plan.Access
	decision := gate.Tool(s.subject(), s.currentCall().Name, access)
	if decision.Allowed() && s.asks(s.currentCall(), access, s.record.Label) {
		decision = s.ownersWord(access)
	}
	if s.decided(decision, access); decision.Verdict == messages.Asked {
		s.foresee(access)
	}
	if !decision.Allowed() {
		return
	}
	s.raise(access.Reads, s.cause(access))
	s.admitted = &in.plan
	if access.Changes { // so that a crash cannot run it twice
		s.record.Turn.Running, s.mustSave = !access.Resumes, true
	}
}

func (in ran) apply(s *state) {
	s.working = false
	access := s.admitted.Access
	shown := access.Reads.Join(in.result.Label)
	if decision := gate.Read(s.subject(), shown.Level); !decision.Allowed() {
		s.decided(decision, access)
		return
	}
	s.raise(shown, s.cause(access))
	if out := in.result.Send; out != nil {
		out.Label = s.record.Label
		s.post(*out)
	}
	if in.result.Activates && in.err == nil {
		s.activate(*access.Skill)
	}
	if canvas := in.result.Canvas; canvas != nil {
		s.draw(*canvas)
	}
	s.record.Turn.LastTool = s.currentCall().Name
	_, blocked := errors.AsType[messages.Blocked](in.err)
	s.answerCall(messages.Entry{Text: in.result.Text, Failed: in.err != nil, Blocked: blocked, Citable: in.result.Citable && in.err == nil})
	if final := in.result.Final; final != nil {
		s.endTurn(ending{outcome: messages.Answered, text: *final, final: true})
	}
}

// decided records a decision on the current call, and answers the call if it is no.
func (s *state) decided(decision gate.Decision, access messages.Access) {
	s.do(publish{decisionOn(s.caller(), s.currentCall().Name, access, decision)})
	if decision.Reason != "" {
		s.answerCall(messages.Entry{Text: decision.Reason, Failed: true, Blocked: true})
	}
}

func decisionOn(caller messages.Caller, tool string, access messages.Access, decision gate.Decision) messages.Decided {
	decided := messages.Decided{
		Session: caller.Session, Flow: messages.ToolFlow, Name: tool,
		Label: caller.Label, Reads: max(access.Reads.Level, access.Reaches), Verdict: decision.Verdict,
	}
	if access.Exit != nil {
		decided.Exit = access.Exit.Level
	}
	return decided
}

func (s *state) cause(access messages.Access) string {
	return strings.TrimSpace(s.currentCall().Name + " " + access.Target)
}

// batch is the calls of the model's last step, and how many have their result.
func (s *state) batch() (calls []messages.ToolCall, done int) {
	for _, entry := range slices.Backward(s.history) {
		if entry.Speaker != messages.FromTool {
			return entry.Calls, done
		}
		done++
	}
	return nil, 0
}

func (s *state) currentCall() messages.ToolCall {
	calls, done := s.batch()
	return calls[done]
}

// answerCall gives the current call its one result.
func (s *state) answerCall(result messages.Entry) {
	calls, done := s.batch()
	result.Speaker, result.CallID, result.Tool = messages.FromTool, calls[done].ID, calls[done].Name
	s.append(result)
	s.announce(messages.ToolReturned{About: s.about(), Result: result})
	s.tellOfRefusal(&result)
	switch {
	case !result.Failed:
		s.record.Turn.Misses = 0
	case done == 0:
		s.record.Turn.Misses++
	}
	s.admitted, s.record.Turn.Running, s.mustSave = nil, false, true
}

// cited reports whether a whole URL stands in something that the model did not write.
func (s *state) cited(url string) bool {
	return slices.ContainsFunc(s.history, func(entry messages.Entry) bool {
		for rest, found := entry.Text, entry.Citable; found; {
			if _, rest, found = strings.Cut(rest, url); found && endsURL(rest) {
				return true
			}
		}
		return false
	})
}

// endsURL reports whether what follows a URL is no part of it. A mere prefix
// does not count, since where the model cuts it would carry data.
func endsURL(rest string) bool {
	rest = strings.TrimLeft(rest, ".,;:!?*'")
	return rest == "" || rest[0] >= 0x80 || strings.ContainsRune(" \t\r\n)]>\"`|#", rune(rest[0]))
}
