package session

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"triggerfish/actors/gate"
	"triggerfish/messages"
)

const approvalLasts = 12 * time.Hour

type (
	// foresee plans the rest of a batch, so that one prompt covers all of it.
	foresee struct {
		calls []messages.ToolCall
		first messages.Access // of calls[0], which is planned already
	}
	// foreseen ends a foresee, with the zero Access for a call that has no plan.
	foreseen struct {
		foresee
		access []messages.Access
		id     string
	}
	// setAlarm asks for an alarm, after which the state looks at the clock again.
	setAlarm struct{ at time.Time }
	alarm    struct{}
)

func (alarm) apply(*state) {}

func (s *state) asks(call messages.ToolCall, access messages.Access, label messages.Label) bool {
	return gate.Asks(s.world.Config, s.record.Agent, label, call.Name, access, s.cited)
}

// ownersWord is what the owner has said of the current call. A yes holds only
// for the target that they were shown.
func (s *state) ownersWord(access messages.Access) gate.Decision {
	switch turn := &s.record.Turn; {
	case slices.Contains(turn.Granted, messages.AskedCall{ToolCall: s.currentCall(), Target: access.Target, On: access.On}):
		return gate.Decision{Verdict: messages.Approved}
	case turn.Refusal != "":
		return gate.Decision{Verdict: messages.Denied, Reason: turn.Refusal}
	}
	return gate.Decision{Verdict: messages.Asked}
}

func (s *state) foresee(access messages.Access) {
	calls, done := s.batch()
	s.work(foresee{calls[done:], access})
}

func (in foreseen) apply(s *state) {
	s.working = false
	approval := messages.Approval{ID: in.id, Session: s.record.ID, Label: s.record.Label, Asked: s.now, Expires: s.now.Add(approvalLasts)}
	for i, call := range in.calls { // by its turn, any earlier result may have brought the mark
		if access := in.access[i]; i == 0 || gate.Tool(s.subject(), call.Name, access).Allowed() && s.asks(call, access, messages.Label{Untrusted: true}) {
			approval.Calls = append(approval.Calls, messages.AskedCall{ToolCall: call, Target: access.Target, On: access.On})
			approval.Label.Level = max(approval.Label.Level, access.Reads.Level) // where a link leads is data
		}
	}
	approval.Prompt = s.forOwner(approval.Label, s.prompt(&approval))
	approval.Prompt.Approval = approval.ID
	s.post(approval.Prompt)
	s.write(messages.Approvals.Put(approval.ID, approval))
	s.record.Turn.Asking, s.mustSave = &approval, true
	s.announce(messages.TurnPaused{About: s.about()})
	s.do(setAlarm{approval.Expires})
}

// forOwner addresses words from this session to the owner, and to nobody else.
func (s *state) forOwner(label messages.Label, text string) messages.Outgoing {
	if cfg := s.world.Config; s.record.Role != messages.Owner || s.record.Audience.Group {
		to := gate.OwnersChat(cfg, label.Level)
		return messages.NewOutgoing(to, cmp.Or(cfg.Channels[to.Channel].Agent, cfg.Agents.Default), label, text, s.now)
	}
	out := messages.NewOutgoing(s.record.Audience, s.record.Agent, label, text, s.now)
	out.Route = s.queue[0].Route
	return out
}

func (s *state) prompt(approval *messages.Approval) string {
	var calls strings.Builder
	for _, call := range approval.Calls {
		var args bytes.Buffer
		if json.Compact(&args, []byte(call.Args)) != nil {
			args.WriteString(call.Args)
		}
		fmt.Fprintln(&calls, call.Name, visible(args.String()))
		for _, target := range slices.Compact([]string{"", call.Target, cmp.Or(call.On, call.Target)})[1:] {
			fmt.Fprintln(&calls, "  on", visible(target))
		}
	}
	why := "Calls like this always need your word"
	if s.record.Label.Untrusted {
		why = "It has taken in something that an outsider could have written"
	}
	return fmt.Sprintf("May %s run this? %s.\n\n```\n%s```\n\n/approve %s or /deny %[4]s", s.record.ID, why, calls.String(), approval.ID)
}

// visible spells, as JSON would, whatever could hide or reorder text or end the fence around it.
func visible(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "```", `\u0060\u0060\u0060`) {
		if unicode.IsPrint(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// awaitOwner ends the wait for an approval if its time is up or the person has
// moved on, and reports whether it did.
func (s *state) awaitOwner() bool {
	asking := s.record.Turn.Asking
	switch {
	case slices.ContainsFunc(s.queue[1:], func(in messages.Inbound) bool { return in.From == "" && in.At.After(asking.Asked) }):
		s.endTurn(cancelled)
	case !s.now.Before(asking.Expires):
		s.settle(nil, "not run: the owner did not approve it within 12 hours.")
	default:
		return false
	}
	return true
}

// hearAnswer takes the owner's word from a place in the queue.
func (s *state) hearAnswer(i int) {
	answer, asking := s.queue[i].Answer, s.record.Turn.Asking
	s.take(i)
	switch {
	case asking == nil || asking.ID != answer.ID:
	case answer.Approved && s.now.Before(asking.Expires):
		s.settle(asking.Calls, "")
	default:
		s.settle(nil, "not run: the owner said no. Do not try it another way.")
	}
}

func (s *state) settle(granted []messages.AskedCall, refusal string) {
	s.withdraw()
	s.record.Turn.Granted, s.record.Turn.Refusal = granted, refusal
	s.takeUp()
}

func (s *state) withdraw() {
	if asking := s.record.Turn.Asking; asking != nil {
		s.write(messages.Approvals.Delete(asking.ID))
		s.write(messages.Outbox.Delete(asking.Prompt.Key()))
		s.announce(messages.ApprovalClosed{ID: asking.ID, Shown: asking.Prompt.Session})
		s.record.Turn.Asking, s.mustSave = nil, true
	}
}
