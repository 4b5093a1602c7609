package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"triggerfish/actors/supervise"
	"triggerfish/messages"
)

// A label never falls. Each way out of a high one puts the session away, label
// and all, and lets the conversation go on in another.

type (
	// recall reads the history of the session that the conversation has moved to.
	recall   struct{ record messages.Session }
	recalled struct{ history []messages.Entry }
)

func (e recall) carryOut(a *sessionActor) {
	a.start(func(context.Context) input {
		history, err := readHistory(a.store, &e.record)
		supervise.Must(err)
		return recalled{history}
	})
}

func (in recalled) apply(s *state) { s.history, s.working, s.forgotten = in.history, false, false }

// putAway stores the session under a name of its own.
func (s *state) putAway() {
	if past := s.record; past.Len() > 0 || len(past.Rises) > 0 {
		past.ID, past.Turn, past.Outer = pastID(past.ID, past.Generation), messages.Turn{}, nil
		s.write(messages.Sessions.Put(string(past.ID), past))
		s.record.Generation++
	}
}

// moveTo goes on in another session of this conversation.
func (s *state) moveTo(next messages.Session) {
	end := s.record.Next()
	next.Generation, next.Turn = s.record.Generation, messages.Turn{}
	next.Spans = append(slices.DeleteFunc(slices.Clone(next.Spans), func(span messages.Span) bool { return span.From == span.To }), messages.Span{From: end, To: end})
	s.record, s.history, s.counted, s.forgotten = next, nil, 0, next.Len() > 0
	s.announce(messages.SessionRenewed{About: messages.About{Session: next.ID}, Label: next.Label})
}

func (s *state) clean() messages.Session {
	return messages.NewSession(s.record.ID, s.record.Agent, s.record.Audience, s.subject().Role, s.record.Ceiling, s.now)
}

func (s *state) renew() {
	s.putAway()
	s.moveTo(s.clean())
}

func (s *state) commandNew(messages.Inbound, string) (string, error) {
	s.renew()
	return "Started a clean session, at PUBLIC.", nil
}

// commandAside answers some words in a clean session, which ends with the turn.
func (s *state) commandAside(in messages.Inbound, words string) (string, error) {
	if words == "" {
		return "", errors.New("/aside takes the words to answer, such as: /aside what is the weather in Lyon?")
	}
	outer, aside := s.record, s.clean()
	aside.Outer = &outer
	s.moveTo(aside)
	in.Text = words
	s.beginTurn(&in)
	return "", nil
}

func (s *state) leaveAside() {
	if outer := s.record.Outer; outer != nil {
		s.putAway()
		s.moveTo(*outer)
	}
}

func (s *state) commandRewind(messages.Inbound, string) (string, error) {
	rise, rose := s.record.LastLevelRise()
	switch {
	case !rose:
		return "", errors.New("this session is PUBLIC, so there is nothing to rewind")
	case rise.Before == nil:
		return "", errors.New("/rewind does not cross a /classify. Start a clean session with /new")
	}
	earlier := s.record.AsOf(*rise.Before)
	s.putAway()
	s.moveTo(earlier)
	return fmt.Sprintf("Went back to before the turn that raised the level. This session is %s.", earlier.Label), nil
}

// outgrown reports whether the config has changed under the session, so that
// its audience may no longer see what it holds.
func (s *state) outgrown() bool {
	subject := s.subject()
	return subject.Role != s.record.Role || s.record.Label.Level > max(subject.Clearance, messages.Public)
}

// startAnew leaves an outgrown session for a clean one.
func (s *state) startAnew() {
	if s.record.Errand.Kind != "" { // it has no conversation to go on with
		if s.record.Errand.Kind != messages.TeamMember || s.queue[0].Dismiss { // a team can be resumed once the config is mended
			s.record.Errand.Dismissed = true
		}
		s.endTurn(ending{outcome: messages.Failed, final: true, text: "The configuration no longer clears this session for what it holds."})
		return
	}
	wasBusy := s.record.Turn.Inbound != 0
	s.interrupt()
	s.unsaved.events = slices.DeleteFunc(s.unsaved.events, func(e messages.Event) bool {
		_, isResult := e.(messages.ToolReturned)
		_, isRise := e.(messages.LabelRose)
		return isResult || isRise // they tell of a session that the audience may not see
	})
	outer := s.record.Outer
	s.renew()
	s.record.Outer = outer
	const notice = "The configuration no longer clears this conversation for what it held, so it has started anew."
	if wasBusy { // its calls have run, and must not run again
		s.endTurn(failed(notice))
	} else {
		s.notice = notice
	}
}
