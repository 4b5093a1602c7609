package team

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"triggerfish/messages"
)

const (
	// A member is restarted this often within restartWindow; its next failure is its last.
	maxRestarts   = 3
	restartWindow = 5 * time.Minute
	lastWords     = time.Minute
	longestPause  = 7 * 24 * time.Hour
	// turnsEach, times the members, bounds a team's turns, so that members who
	// only answer each other come to an end.
	turnsEach = 40
	// endedLast is how long an ended team can be looked up.
	endedLast = 90 * 24 * time.Hour

	nudgeRef   = "nudge"
	warningRef = "warning"
)

var public = messages.Label{Level: messages.Public}

// step applies the team's rules to its record at one moment, and gathers what
// must be committed. It does no I/O of its own.
type step struct {
	*messages.Team
	now      time.Time
	liveness time.Duration
	busy     func(messages.SessionID) bool
	// clearance is that of a member, or of the creator.
	clearance func(messages.SessionID) messages.Level
	resumed   bool
	batch     messages.Batch
}

func (s *step) leader() *messages.Member { return &s.Members[0] }

func (s *step) tell(member *messages.Member, ref string, label messages.Label, text string) {
	s.batch.Inbound = append(s.batch.Inbound, messages.Inbound{Session: member.Session, From: s.voice(), Ref: ref, Hops: s.Hops, Label: label, Text: text, Overtakes: ref == warningRef})
}

func (s *step) voice() messages.SessionID {
	return messages.SessionID(string(messages.TeamMember) + "." + s.ID)
}

// tellLeader passes on a member's news, or only that there is some if the
// leader is not cleared for it.
func (s *step) tellLeader(news string, label messages.Label, detail string) {
	if clearance := s.clearance(s.leader().Session); !label.Level.FlowsTo(clearance) {
		s.batch.Events = append(s.batch.Events, messages.Decided{
			Session: s.voice(), Flow: messages.MessageFlow, Name: "leader", Label: label, Exit: clearance, Verdict: messages.WriteDown,
		})
		label, detail = public, "write-down blocked: what it said is above your clearance."
	}
	s.tell(s.leader(), "", label, news+"\n\n"+detail)
}

// tellCreator has the creator's model pass news on, or, if verbatim, no model.
func (s *step) tellCreator(label messages.Label, text string, verbatim bool) {
	label = label.Join(s.Label)
	if s.Creator == "" {
		s.batch.Post(messages.NewOutgoing(s.Audience, s.Agent, label, text, s.now))
		return
	}
	s.batch.Inbound = append(s.batch.Inbound, messages.Inbound{Session: s.Creator, From: s.voice(), Hops: s.Hops, Label: label, Text: text, Verbatim: verbatim})
}

func (s *step) enter(state messages.TeamState) {
	s.State = state
	s.batch.Events = append(s.batch.Events, messages.TeamChanged{Team: s.ID, State: state})
}

// hear acts on the end of a member's turn.
func (s *step) hear(member *messages.Member, report *messages.Report) {
	s.batch.Writes = append(s.batch.Writes, messages.Reports.Delete(report.Key()))
	isLeader := member == s.leader()
	if member.State == messages.MemberFailed || report.Outcome == messages.Cancelled {
		return
	}
	if report.Outcome == messages.Failed && s.resumed { // it met the fault that has since been mended
		member.RetryAt = s.now
		return
	}
	s.Turns++
	member.State, member.Since, member.Nudged = messages.MemberIdle, s.now, report.Ref == nudgeRef
	if report.Outcome == messages.Failed {
		s.stumble(member, report.Label, report.Text, report.Final)
		return
	}
	member.RetryAt, member.Cause = time.Time{}, ""
	switch {
	case !isLeader && (report.Text != "" || !member.Nudged):
		s.tellLeader(member.Role+" has finished its turn.", report.Label, report.Text)
	case isLeader && report.Text != "" && (report.Final || !member.Nudged || s.Result == ""):
		s.Result, s.Label = report.Text, s.Label.Join(report.Label)
	}
	switch {
	case isLeader && s.Warned && (report.Final || report.Ref == warningRef):
		s.end(messages.TeamTimedOut)
	case isLeader && report.Final:
		s.end(messages.TeamCompleted)
	}
}

// stumble deals with a failed turn. The messages that the member has read are
// in its transcript, so trying again is just another turn.
func (s *step) stumble(member *messages.Member, label messages.Label, cause string, lasting bool) {
	member.Cause = cause
	switch {
	case !lasting && !member.RetryAt.IsZero(): // its other messages are meeting the same fault
	case !lasting && s.restart(member):
		n := time.Duration(len(member.Failures))
		member.RetryAt = s.now.Add(s.liveness * n * n / 12) // by default after 2.5, 10 and 22.5 s
		s.batch.Events = append(s.batch.Events, messages.ActorRestarted{Kind: "member", Name: s.ID + "/" + member.Role})
	default:
		s.fail(member, label)
	}
}

// restart counts one against a member's budget, and reports whether there was one left.
func (s *step) restart(member *messages.Member) bool {
	member.Failures = slices.DeleteFunc(member.Failures, func(at time.Time) bool { return s.now.Sub(at) > restartWindow })
	if len(member.Failures) >= maxRestarts {
		return false
	}
	member.Failures = append(member.Failures, s.now)
	member.Restarts++
	return true
}

// crashed counts a restart that the session directory has made.
func (s *step) crashed(member *messages.Member) {
	if member.State != messages.MemberFailed && !s.restart(member) {
		member.Cause = "It keeps crashing. The log has the details."
		s.fail(member, public)
	}
}

func (s *step) fail(member *messages.Member, label messages.Label) {
	member.State, member.RetryAt = messages.MemberFailed, time.Time{}
	if member != s.leader() {
		s.tellLeader(member.Role+" has failed. Go on with the others, or disband.", label, member.Cause)
		return
	}
	s.enter(messages.TeamPaused)
	s.PausedAt = s.now
	s.tellCreator(label, fmt.Sprintf("The team %q is paused, because its leader failed: %s\n\n`tfctl team resume %s`, or a message to the team, starts it again.",
		s.Name, member.Cause, s.ID), true)
}

// resume gives every failed member a new budget, and the team back the time that it was paused.
func (s *step) resume() {
	if s.State == messages.TeamPaused {
		s.Deadline = s.Deadline.Add(s.now.Sub(s.PausedAt))
		s.PausedAt, s.resumed = time.Time{}, true
		s.enter(messages.TeamRunning)
	}
	for i := range s.Members {
		member := &s.Members[i]
		if member.Since = s.now; member.State == messages.MemberFailed {
			member.State, member.Failures, member.RetryAt = messages.MemberIdle, nil, s.now
		}
	}
}

// end dismisses the members and hands Result to the creator.
func (s *step) end(state messages.TeamState) {
	s.enter(state)
	for i := range s.Members {
		member := &s.Members[i]
		if member.State != messages.MemberFailed {
			member.State = messages.MemberCompleted
		}
		s.batch.Inbound = append(s.batch.Inbound, messages.Inbound{Session: member.Session, Dismiss: true})
	}
	if state != messages.TeamDisbanded {
		s.tellCreator(s.Label, fmt.Sprintf("The team %q (%s) has ended: %s. Its result:\n\n%s", s.Name, s.ID, state, cmp.Or(s.Result, "It gave none.")), false)
	}
}

// review does all that the clocks call for, and says when to look again.
func (s *step) review() time.Time {
	switch spent := s.Turns >= turnsEach*len(s.Members); {
	case s.State == messages.TeamPaused && s.now.Before(s.PausedAt.Add(longestPause)):
		return s.PausedAt.Add(longestPause)
	case s.State == messages.TeamPaused, s.Warned && !s.now.Before(s.Deadline):
		s.end(messages.TeamTimedOut)
		return s.now
	case !s.Warned && (spent || !s.now.Before(s.Deadline)):
		s.warn()
	}
	next := s.Deadline
	for i := range slices.Backward(s.Members) { // the leader last, since it waits for the others
		if due := s.reviewMember(&s.Members[i]); due.Before(next) {
			next = due
		}
	}
	return next
}

// warn gives the leader its last minute, without further news to read.
func (s *step) warn() {
	s.Warned, s.Deadline = true, s.now.Add(lastWords)
	for _, member := range s.Members[1:] {
		s.batch.Inbound = append(s.batch.Inbound, messages.Inbound{Session: member.Session, Dismiss: true})
	}
	s.tell(s.leader(), warningRef, public, "The team is out of time or turns. You have 60 seconds: call team_disband now, with the best result that you have.")
}

func (s *step) reviewMember(member *messages.Member) (due time.Time) {
	isLeader := member == s.leader()
	switch due = member.Since.Add(s.IdleAfter); {
	case member.State != messages.MemberIdle, s.Warned && !isLeader:
		return s.Deadline
	case member.RetryAt.After(s.now):
		return member.RetryAt
	case !member.RetryAt.IsZero():
		member.RetryAt = time.Time{}
		s.tell(member, "", public, "Your last turn was cut short by a fault. Carry on from where you were.")
	case due.After(s.now):
		return due
	case s.busy(member.Session), isLeader && s.anyAtWork():
	case !member.Nudged:
		member.Nudged = true
		s.tell(member, nudgeRef, public, "You have been idle for a while. If work remains, do it now. If not: as the leader, call team_disband with the result; as a member, end your turn with no words.")
	case isLeader:
		s.end(messages.TeamCompleted)
	default:
		member.State = messages.MemberCompleted
	}
	member.Since = s.now
	return s.now.Add(s.IdleAfter)
}

func (s *step) anyAtWork() bool {
	return slices.ContainsFunc(s.Members, func(m messages.Member) bool { return !m.RetryAt.IsZero() || s.busy(m.Session) })
}

// commit is the batch, with the record as it now stands.
func (s *step) commit() messages.Batch {
	if s.State.Ended() {
		s.batch.Writes = append(s.batch.Writes, messages.Teams.Delete(s.ID), messages.EndedTeams.Put(s.ID, *s.Team).For(endedLast))
	} else {
		s.batch.Writes = append(s.batch.Writes, messages.Teams.Put(s.ID, *s.Team))
	}
	return s.batch
}

// resume is the order to start a paused team, and any failed member, again.
func resume(s *step) error {
	if s.State != messages.TeamPaused && !slices.ContainsFunc(s.Members, func(m messages.Member) bool { return m.State == messages.MemberFailed }) {
		return errors.New("the team is running, and no member has failed")
	}
	s.resume()
	return nil
}

// disband is the order to end a team before its leader has.
func disband(by messages.SessionID, label messages.Label, reason string) order {
	return func(s *step) error {
		s.Result, s.Label = cmp.Or(reason, s.Result), s.Label.Join(label)
		if s.end(messages.TeamDisbanded); by != s.Creator {
			s.tellCreator(label, fmt.Sprintf("The team %q (%s) was disbanded. %s", s.Name, s.ID, reason), true)
		}
		return nil
	}
}
