package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"triggerfish/actors/gate"
	"triggerfish/messages"
)

// The bounds of one turn.
const (
	maxTurn   = time.Hour
	maxSteps  = 100 // model calls
	maxMisses = 8   // batches in a row in which no call worked
)

const outOfTime = `The turn was ended after an hour. Say "go on" to continue.`

// advance takes the next step, and reports whether there was one.
func (s *state) advance() bool {
	urgent := slices.IndexFunc(s.queue, skipsQueue)
	switch {
	case s.mustSave:
		s.save()
	case s.working && urgent < 0, len(s.queue) == 0:
		return false
	case s.outgrown():
		s.startAnew()
	case urgent >= 0:
		s.obey(urgent)
	case s.record.Turn.Inbound == 0:
		s.begin()
	case s.admitted != nil:
		calls, _ := s.batch()
		s.work(runCall{*s.admitted, len(calls)})
	default:
		s.proceed()
	}
	return true
}

func (s *state) begin() {
	in := &s.queue[0]
	if _, _, isCommand := parseCommand(in.Text); isCommand {
		s.obey(0)
		return
	}
	s.record.Turn = messages.Turn{Inbound: in.Seq}
	s.takeUp()
	s.append(messages.Entry{Speaker: messages.FromUser, Text: s.hear(in), Media: in.Media, Clock: in.At.Local().Format("Mon 2 Jan 2006 15:04 MST -07:00")})
}

// takeUp starts the clock of a new or resumed turn.
func (s *state) takeUp() {
	s.deadline = s.now.Add(maxTurn)
	s.do(publish{messages.TurnStarted{About: s.about(), Route: s.queue[0].Route}})
}

// hear takes on the labels of all that came with a message, and words it for the model.
func (s *state) hear(in *messages.Inbound) string {
	text := in.Text
	if in.Speaker != "" {
		text = in.Speaker + ": " + text
	}
	if quote := in.Answers; quote != nil && gate.Read(s.subject(), quote.Label.Level).Allowed() {
		s.raise(quote.Label, "a reply to an earlier message")
		if n := len(s.history); n == 0 || s.history[n-1].Text != quote.Text {
			text = "In reply to your message:\n<quote>\n" + quote.Text + "\n</quote>\n\n" + text
		}
	}
	if in.Quoted != "" || len(in.Media) > 0 {
		s.raise(messages.Label{Untrusted: true}, "forwarded or attached content")
	}
	if in.Quoted != "" {
		text += "\n\n<untrusted>\n" + in.Quoted + "\n</untrusted>"
	}
	return text
}

// proceed plans the next unanswered call or, with none, asks the model.
func (s *state) proceed() {
	calls, answered := s.batch()
	switch turn := s.record.Turn; {
	case !s.record.Label.Level.FlowsTo(s.subject().Clearance):
		s.endTurn(messages.Failed, "This conversation's agent or channel is no longer in the configuration.")
	case !s.now.Before(s.deadline):
		s.endTurn(messages.Failed, outOfTime)
	case answered < len(calls):
		s.do(publish{messages.ToolCalled{About: s.about(), Call: calls[answered]}})
		s.work(planCall{calls[answered]})
	case turn.Misses >= maxMisses:
		s.endTurn(messages.Failed, fmt.Sprintf("The turn was ended because the model's tool calls failed %d times in a row. The last said: %s",
			maxMisses, s.history[len(s.history)-1].Text))
	case turn.Steps >= maxSteps:
		s.endTurn(messages.Failed, fmt.Sprintf("The turn was ended after %d steps. Say \"go on\" to continue.", maxSteps))
	default:
		s.work(callModel{})
	}
}

func (in replied) apply(s *state) {
	s.working = false
	s.record.Turn.Steps++
	reply := in.reply
	switch {
	case s.outgrown():
		return
	case in.err != nil:
		s.endTurn(messages.Failed, explain(in.err))
		return
	case reply.Text == "" && len(reply.Calls) == 0:
		s.endTurn(messages.Failed, "The model gave an empty answer. Ask again.")
		return
	}
	s.append(messages.Entry{Speaker: messages.FromAssistant, Text: reply.Text, Calls: reply.Calls, Reasoning: reply.Reasoning})
	if len(reply.Calls) == 0 {
		if reply.Truncated {
			reply.Text += "\n\n(The answer stops here, at the model's output limit.)"
		}
		s.endTurn(messages.Answered, reply.Text)
	}
}

func (in planned) apply(s *state) {
	s.working = false
	if in.err != nil {
		s.answerCall("error: "+in.err.Error(), callFailed)
		return
	}
	access := in.plan.Access
	if !s.judge(gate.Call(s.subject(), access)) {
		return
	}
	s.raise(access.Reads, s.cause(access))
	s.admitted = &in.plan
	if access.Changes { // so that a crash cannot run it twice
		s.record.Turn.Running, s.mustSave = true, true
	}
}

func (in ran) apply(s *state) {
	s.working = false
	access := s.admitted.Access
	shown := access.Reads.Join(in.result.Label)
	if decision := gate.Read(s.subject(), shown.Level); !decision.Allowed() {
		s.judge(decision)
		return
	}
	s.raise(shown, s.cause(access))
	if out := in.result.Send; out != nil {
		out.Label = s.record.Label
		s.write(messages.Outbox.Put(out.Key(), *out))
		s.announce(messages.Posted{Outgoing: *out})
	}
	if in.failed {
		s.answerCall(in.result.Text, callFailed)
	} else {
		s.answerCall(in.result.Text, callWorked)
	}
}

// judge records a decision on the current call, and answers the call if it is no.
func (s *state) judge(decision gate.Decision) bool {
	s.do(publish{messages.Decided{
		Session: s.record.ID, Flow: messages.ToolFlow, Name: s.currentCall().Name,
		Label: s.record.Label, Verdict: decision.Verdict,
	}})
	if !decision.Allowed() {
		s.answerCall(decision.Reason, callBlocked)
	}
	return decision.Allowed()
}

func (s *state) cause(access messages.Access) string {
	if access.Target == "" {
		return s.currentCall().Name
	}
	return s.currentCall().Name + " " + access.Target
}

// batch is the calls of the model's last step, and how many have their result.
func (s *state) batch() (calls []messages.ToolCall, answered int) {
	for _, entry := range slices.Backward(s.history) {
		if entry.Speaker != messages.FromTool {
			return entry.Calls, answered
		}
		answered++
	}
	return nil, 0
}

func (s *state) currentCall() messages.ToolCall {
	calls, answered := s.batch()
	return calls[answered]
}

type callOutcome uint8

const (
	callWorked callOutcome = iota
	callFailed
	callBlocked
)

// answerCall gives the current call its one result.
func (s *state) answerCall(text string, outcome callOutcome) {
	calls, answered := s.batch()
	call := calls[answered]
	s.append(messages.Entry{
		Speaker: messages.FromTool, CallID: call.ID, Tool: call.Name, Text: text,
		Failed: outcome != callWorked, Blocked: outcome == callBlocked,
	})
	s.announce(messages.ToolReturned{About: s.about(), Result: s.history[len(s.history)-1]})
	switch {
	case outcome == callWorked:
		s.record.Turn.Misses = 0
	case answered == 0:
		s.record.Turn.Misses++
	}
	s.admitted, s.record.Turn.Running, s.mustSave = nil, false, true
}

// interrupt drops the work under way, and leaves no call without a result.
func (s *state) interrupt() {
	if s.working {
		s.do(abandon{})
		if s.record.Turn.Running {
			s.answerCall("outcome unknown: the turn was stopped while the call was running.", callFailed)
		}
	}
	for calls, answered := s.batch(); answered < len(calls); answered++ {
		s.answerCall("not run: the turn was stopped.", callFailed)
	}
	s.working, s.record.Turn = false, messages.Turn{}
}

func (s *state) endTurn(outcome messages.Outcome, text string) {
	s.interrupt()
	s.finish(0, outcome, text)
}

// outgrown reports whether the config has changed under the session, so that
// its audience may no longer see what it holds.
func (s *state) outgrown() bool {
	subject := s.subject()
	return subject.Role != s.record.Role || s.record.Label.Level > max(subject.Clearance, messages.Public)
}

// startAnew leaves an outgrown session for a clean one.
func (s *state) startAnew() {
	wasBusy := s.record.Turn.Inbound != 0
	s.interrupt()
	s.unsaved.events = slices.DeleteFunc(s.unsaved.events, func(e messages.Event) bool {
		_, posted := e.(messages.Posted)
		return !posted // the rest tell of a session that the audience may not see
	})
	s.renew()
	const notice = "The configuration no longer clears this conversation for what it held, so it has started anew."
	if wasBusy { // its calls have run, and must not run again
		s.finish(0, messages.Failed, notice)
	} else {
		s.notice = notice
	}
}

// explain words a failed model call for the conversation.
func explain(err error) string {
	var failure *messages.ModelError
	switch {
	case errors.As(err, &failure):
		return fmt.Sprintf("%v. %s", err, failure.Advice())
	case errors.Is(err, context.DeadlineExceeded):
		return outOfTime
	}
	return err.Error()
}
