package session

import (
	"cmp"
	"fmt"
	"time"

	"triggerfish/actors/gate"
	"triggerfish/messages"
)

// reportsLast bounds how long a report that nobody collects is kept.
const reportsLast = 30 * 24 * time.Hour

// ending is how a message ends.
type ending struct {
	outcome       messages.Outcome
	text          string
	final, outage bool // as in messages.Report
	tokens        int64
}

func answered(text string) ending { return ending{outcome: messages.Answered, text: text} }
func failed(text string) ending   { return ending{outcome: messages.Failed, text: text} }

var cancelled = ending{outcome: messages.Cancelled}

// report hands the ending of an errand's turn to whoever it works for.
func (s *state) report(in *messages.Inbound, end ending) {
	errand, text := s.record.Errand, end.text
	if !errand.Aloud || errand.Kind == messages.ScheduledRun {
		report := messages.Report{
			Session: s.record.ID, Seq: in.Seq, Ref: in.Ref, Outcome: end.outcome, Text: text,
			Label: s.record.Label, Tokens: end.tokens, Final: end.final, Outage: end.outage,
		}
		s.write(messages.Reports.Put(report.Key(), report).For(reportsLast))
		s.announce(messages.Reported{Report: report})
	}
	switch {
	case !errand.Aloud || messages.IsSilence(text) || end.outcome == messages.Failed && in.Ref == messages.TriggerRef:
		return
	case end.outcome == messages.Failed:
		text = fmt.Sprintf("The background run %s failed: %s", s.record.ID, text)
	}
	to := s.record.Audience
	s.post(messages.NewOutgoing(to, cmp.Or(s.world.Config.Channels[to.Channel].Agent, s.record.Agent), s.record.Label, text, s.now))
}

// tellOfRefusal lets the owner know, once a turn, what was stopped while nobody watched.
func (s *state) tellOfRefusal(result *messages.Entry) {
	if turn := &s.record.Turn; result.Blocked && s.record.Errand.Aloud && !turn.Told && turn.Refusal == "" {
		turn.Told = true
		s.post(s.forOwner(s.record.Label, fmt.Sprintf("The background run %s tried %s, and was stopped. %s", s.record.ID, result.Tool, result.Text)))
	}
}

// beginFromSession takes a message that another session, or a team, has sent.
// It is never a command, and the session takes on its label as it reads it.
func (s *state) beginFromSession(in *messages.Inbound) {
	switch {
	case s.record.Errand.Dismissed:
		s.finish(0, cancelled)
	case !gate.Read(s.subject(), in.Label.Level).Allowed():
		s.finish(0, failed("A message from another session was not read: the configuration no longer clears this one for it."))
	default:
		if s.beginTurn(in); in.Verbatim {
			s.endTurn(answered(in.Text))
		}
	}
}

// dismiss ends an errand's work for good.
func (s *state) dismiss(i int) {
	s.take(i)
	if s.record.Errand.Dismissed = true; s.record.Turn.Inbound != 0 {
		s.endTurn(cancelled)
	}
}
