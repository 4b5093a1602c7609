package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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

// quoteLead begins a message that quotes the model's own words, which cite no URL.
const quoteLead = "In reply to your message:\n<quote>\n"

// advance takes the next step, and reports whether there was one.
func (s *state) advance() bool {
	urgent := slices.IndexFunc(s.queue, skipsQueue)
	overtaking := slices.IndexFunc(s.queue, func(in messages.Inbound) bool { return in.Overtakes })
	switch {
	case s.mustSave:
		s.save()
	case s.working && urgent < 0 && overtaking <= 0, len(s.queue) == 0:
		return false
	case s.outgrown():
		s.startAnew()
	case urgent >= 0:
		s.obey(urgent)
	case s.forgotten:
		s.work(recall{s.record})
	case s.record.Turn.Inbound == 0:
		s.begin()
	case overtaking > 0:
		s.endTurn(cancelled)
	case s.record.Turn.Asking != nil:
		return s.awaitOwner()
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
	switch _, _, isCommand := parseCommand(in); {
	case in.From != "":
		s.beginFromSession(in)
	case isCommand:
		s.obey(0)
	default:
		s.beginTurn(in)
	}
}

func (s *state) beginTurn(in *messages.Inbound) {
	s.record.Turn = messages.Turn{Inbound: in.Seq, Start: s.record.Mark()}
	s.takeUp()
	text := s.hear(in)
	s.append(messages.Entry{
		Speaker: messages.FromUser, Text: text, Media: in.Media, Citable: !in.Label.Untrusted && !strings.HasPrefix(text, quoteLead),
		Clock: in.At.In(s.world.Config.Scheduler.Zone).Format("Mon 2 Jan 2006 15:04 MST -07:00"),
	})
}

// takeUp starts the clock of a new or resumed turn.
func (s *state) takeUp() {
	s.deadline, s.squeeze = s.now.Add(maxTurn), squeeze{}
	s.do(publish{messages.TurnStarted{About: s.about(), Route: s.queue[0].Route}})
}

// hear takes on the labels of all that came with a message, and words it for the model.
func (s *state) hear(in *messages.Inbound) string {
	text := in.Text
	if in.From != "" {
		s.raise(in.Label, "a message from "+string(in.From))
		if in.From != s.record.Errand.Creator {
			text = "From " + string(in.From) + ":\n" + text
		}
	}
	if in.Speaker != "" {
		text = in.Speaker + ": " + text
	}
	if quote := in.Answers; quote != nil && gate.Read(s.subject(), quote.Label.Level).Allowed() {
		s.raise(quote.Label, "a reply to an earlier message")
		if n := len(s.history); n == 0 || s.history[n-1].Text != quote.Text {
			text = quoteLead + quote.Text + "\n</quote>\n\n" + text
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
	calls, done := s.batch()
	switch turn := s.record.Turn; {
	case !s.record.Label.Level.FlowsTo(s.subject().Clearance):
		s.endTurn(failed("This conversation's agent or channel is no longer in the configuration."))
	case !s.now.Before(s.deadline):
		s.endTurn(failed(outOfTime))
	case turn.Compacting:
		if !s.compact(len(s.history), s.window()/2) {
			s.endTurn(answered("There is nothing to compact."))
		}
	case done < len(calls):
		s.do(publish{messages.ToolCalled{About: s.about(), Call: calls[done]}})
		s.work(planCall{calls[done]})
	case turn.Misses >= maxMisses:
		s.endTurn(failed(fmt.Sprintf("The turn was ended because the model's tool calls failed %d times in a row. The last said: %s",
			maxMisses, s.history[len(s.history)-1].Text)))
	case turn.Steps >= maxSteps:
		s.endTurn(failed(fmt.Sprintf("The turn was ended after %d steps. Say \"go on\" to continue.", maxSteps)))
	case s.isFull():
		s.compact(s.cut(s.window()*keptPercent/100), s.window()/2)
	default:
		s.work(callModel{})
	}
}

func (in replied) apply(s *state) {
	s.working = false
	s.record.Turn.Steps++
	reply := in.reply
	s.record.Turn.Tokens += reply.Usage.Input + reply.Usage.Output
	switch {
	case s.outgrown():
		return
	case s.recoverFromOverflow(in.err):
		return
	case in.err != nil:
		s.endTurn(ending{outcome: messages.Failed, text: explain(in.err), final: !mayPass(in.err), outage: mayPass(in.err)})
		return
	case reply.Text == "" && len(reply.Calls) == 0 && s.record.Errand.Kind != "":
		s.endTurn(answered(""))
		return
	case reply.Text == "" && len(reply.Calls) == 0:
		s.endTurn(failed("The model gave an empty answer. Ask again."))
		return
	}
	s.record.Turn.Granted, s.record.Turn.Refusal = nil, "" // they were for the last batch
	s.counted, s.squeeze = int(reply.Usage.Input+reply.Usage.Output), squeeze{failed: s.squeeze.failed}
	s.append(messages.Entry{Speaker: messages.FromAssistant, Text: reply.Text, Calls: reply.Calls, Reasoning: reply.Reasoning})
	if len(reply.Calls) == 0 {
		if reply.Truncated {
			reply.Text += "\n\n(The answer stops here, at the model's output limit.)"
		}
		s.endTurn(answered(reply.Text))
	}
}

// interrupt drops the work under way, and leaves no call without a result.
func (s *state) interrupt() {
	if s.working {
		s.do(abandon{})
		if s.admitted != nil && s.admitted.Access.Changes {
			s.answerCall(messages.Entry{Text: "outcome unknown: the turn was stopped while the call was running.", Failed: true})
		}
	}
	for calls, done := s.batch(); done < len(calls); done++ {
		s.answerCall(messages.Entry{Text: "not run: the turn was stopped.", Failed: true})
	}
	s.withdraw()
	s.working, s.record.Turn = false, messages.Turn{}
}

func (s *state) endTurn(end ending) {
	end.tokens = s.record.Turn.Tokens
	s.interrupt()
	s.finish(0, end)
	s.leaveAside()
}

// mayPass reports whether a failed model call is worth trying again later.
func mayPass(err error) bool {
	failure, ok := errors.AsType[*messages.ModelError](err)
	return ok && slices.Contains([]messages.Fault{messages.RateLimited, messages.ServerError, messages.Timeout}, failure.Fault)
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
