// Package session runs conversations. The turn is a state machine that does no
// I/O; the session actor carries out its effects; and the directory starts,
// supervises and retires the actors.
package session

import (
	"slices"
	"time"

	"triggerfish/actors/gate"
	"triggerfish/messages"
)

// An input is something that happened to a session.
type (
	input interface{ apply(*state) }

	received messages.Inbound
	// replied ends a callModel.
	replied struct {
		reply messages.ModelReply
		err   error
	}
	// planned ends a planCall.
	planned struct {
		plan messages.Plan
		err  error
	}
	// ran ends a runCall.
	ran struct {
		result messages.Result
		err    error // already worded in the result
	}
	// saved ends a commit.
	saved struct{}
	// restored starts a session that was read from the store.
	restored struct{ poisoned bool }
)

// An effect is something that the actor must do for the session.
type (
	effect interface{ carryOut(*sessionActor) }

	callModel struct{}
	planCall  struct{ call messages.ToolCall }
	runCall   struct {
		plan  messages.Plan
		batch int // how many results must share the context window
	}
	// abandon drops the model call, plan or run that is under way.
	abandon struct{}
	publish struct{ event messages.Event }
	// commit stores writes, and only then tells of them.
	commit struct {
		writes   []messages.Write
		events   []messages.Event
		finished []uint64 // the messages that it takes out of the inbox
	}
)

// state is all that a session knows. Whatever it commits is a point from which
// it can go on, because its next step follows from the record and the history.
type state struct {
	record  messages.Session
	history []messages.Entry   // the summary, if there is one, and the entries after it
	queue   []messages.Inbound // accepted and not finished; a turn works on the first
	lastSeq uint64

	working  bool           // a job is under way: a model call, a plan, a run
	saving   bool           // a commit is under way
	mustSave bool           // nothing more may happen until unsaved is on disk
	admitted *messages.Plan // the call that the gate allowed, until its result
	deadline time.Time      // of the turn
	notice   string         // goes before the next reply
	unsaved  commit

	forgotten bool // the history is still to be read
	counted   int  // tokens, as the provider counted the last call
	squeeze   squeeze

	// These hold for one step.
	world   *World
	now     time.Time
	effects []effect
}

// step takes one input and returns what to do about it.
func (s *state) step(world *World, now time.Time, in input) []effect {
	s.world, s.now, s.effects = world, now, nil
	in.apply(s)
	for more := true; more && !s.saving; {
		more = s.advance()
	}
	return s.effects
}

func (in received) apply(s *state) {
	if in.Seq > s.lastSeq { // else it was in the inbox that the session started with
		s.queue, s.lastSeq = append(s.queue, messages.Inbound(in)), in.Seq
	}
}

func (saved) apply(s *state) { s.saving = false }

func (in restored) apply(s *state) {
	if asking := s.record.Turn.Asking; asking != nil {
		s.do(setAlarm{asking.Expires})
	} else if s.record.Turn.Inbound != 0 {
		s.takeUp()
	}
	if s.record.Turn.Running {
		s.answerCall(messages.Entry{Failed: true, Text: "outcome unknown: the daemon or this session stopped while the call was running. Check whether it took effect before you repeat it."})
	}
	if in.poisoned && len(s.queue) > 0 {
		s.endTurn(ending{outcome: messages.Failed, final: true,
			text: "This message crashed the session three times, so it was set aside. That is a bug in Triggerfish; the log has the details."})
	}
}

func (s *state) do(e effect) { s.effects = append(s.effects, e) }

// work starts the one piece of work that a session does at a time.
func (s *state) work(e effect) {
	s.working = true
	s.do(e)
}

func (s *state) write(w messages.Write) { s.unsaved.writes = append(s.unsaved.writes, w) }

// announce publishes an event once what it tells of is on disk.
func (s *state) announce(e messages.Event) { s.unsaved.events = append(s.unsaved.events, e) }

func (s *state) save() {
	s.record.Updated = s.now
	s.write(messages.Sessions.Put(string(s.record.ID), s.record))
	s.do(s.unsaved)
	s.unsaved, s.mustSave, s.saving = commit{}, false, true
}

func (s *state) subject() gate.Subject { return gate.Of(s.world.Config, &s.record) }

func (s *state) caller() messages.Caller {
	return messages.Caller{
		Standing: s.subject().Standing, Session: s.record.ID, Agent: s.record.Agent,
		Audience: s.record.Audience, Label: s.record.Label, Errand: s.record.Errand, Skills: s.record.Skills, Canvas: s.record.Canvas,
		Step: s.record.Next(), Hops: s.queue[0].Hops,
	}
}

// about names the message at the head of the queue.
func (s *state) about() messages.About { return s.aboutMessage(&s.queue[0]) }

func (s *state) aboutMessage(in *messages.Inbound) messages.About {
	about := messages.About{Session: s.record.ID, Seq: in.Seq, Ref: in.Ref, From: in.From}
	if s.record.Errand.Kind == "" {
		about.Audience = s.record.Audience
	}
	return about
}

func (s *state) append(entry messages.Entry) {
	entry.At = s.now
	s.history = append(s.history, entry)
	s.write(messages.Entries.Put(entryPrefix(s.record.ID)+messages.Ordinal(s.record.Next()), entry))
	s.record.Spans[len(s.record.Spans)-1].To++
}

func (s *state) raise(by messages.Label, cause string) {
	if s.record.Raise(by, cause, s.now) {
		s.announce(messages.LabelRose{About: s.about(), Rise: s.record.Rises[len(s.record.Rises)-1]})
	}
}

// post puts a message that answers no other in the outbox.
func (s *state) post(out messages.Outgoing) {
	s.write(messages.Outbox.Put(out.Key(), out))
	s.announce(messages.Posted{Outgoing: out})
}

// take removes a message from the inbox.
func (s *state) take(i int) messages.Inbound {
	in := s.queue[i]
	s.queue = slices.Delete(s.queue, i, i+1)
	s.write(messages.Inbox.Delete(in.Key()))
	s.unsaved.finished, s.mustSave = append(s.unsaved.finished, in.Seq), true
	return in
}

// finish takes a message out of the inbox, in the commit that puts its reply
// in the outbox.
func (s *state) finish(i int, end ending) {
	in := s.take(i)
	if s.notice != "" {
		end.text, s.notice = s.notice+"\n\n"+end.text, ""
	}
	reply := messages.Outgoing{Seq: in.Seq, Session: s.record.ID, To: s.record.Audience, Route: in.Route, Text: end.text, Label: s.record.Label}
	switch {
	case s.record.Errand.Kind != "":
		s.report(&in, end)
	case end.outcome != messages.Cancelled:
		s.write(messages.Outbox.Put(reply.Key(), reply))
	}
	s.announce(messages.TurnEnded{About: s.aboutMessage(&in), Outcome: end.outcome, Reply: reply, Took: s.now.Sub(in.At)})
}
