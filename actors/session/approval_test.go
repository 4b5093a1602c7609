package session

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"triggerfish/actors/router"
	"triggerfish/messages"
)

// errand is a rig whose model, told "A B", calls tools A and B in one batch.
// "browse" makes the session untrusted, and "send" acts on target.
type errand struct {
	*rig
	target string
	sent   []string
}

func onErrand(t *testing.T, test func(*testing.T, *errand)) {
	synctest.Test(t, func(t *testing.T) {
		e := &errand{target: "ann"}
		browse := testTool("browse", messages.Access{Reads: messages.Label{Level: messages.Public, Untrusted: true}}, func(context.Context) string { return "a page" })
		send := messages.NewTool("send", "", messages.Owner, func(context.Context, messages.Caller, struct{}) (messages.Plan, error) {
			access := reads(messages.Public)
			access.Target, access.On, access.Acts, access.Changes = e.target, e.target, true, true
			return messages.Plan{Access: access, Run: func(context.Context) (messages.Result, error) {
				e.sent = append(e.sent, access.Target)
				return messages.Result{Text: "sent"}, nil
			}}, nil
		})
		e.rig = newRig(t, testWorld(messages.Restricted, func(_ context.Context, call router.Call) (reply messages.ModelReply, _ error) {
			last := call.Request.History[len(call.Request.History)-1]
			if last.Speaker == messages.FromTool {
				return messages.ModelReply{Text: last.Text}, nil
			}
			for i, name := range strings.Fields(last.Text) {
				reply.Calls = append(reply.Calls, messages.ToolCall{ID: string(rune('a' + i)), Name: name, Args: "{}"})
			}
			return reply, nil
		}, browse, send))
		test(t, e)
	})
}

// waiting checks how many calls the one approval names, and that none has run.
func (e *errand) waiting(calls int) messages.Approval {
	e.t.Helper()
	synctest.Wait()
	approvals, _ := e.Approvals(e.t.Context(), messages.None{})
	if len(approvals) != 1 || len(approvals[0].Calls) != calls || len(e.sent) > 0 {
		e.t.Fatalf("after sending %v, waiting for %+v", e.sent, approvals)
	}
	return approvals[0]
}

func (e *errand) closed(sent int) {
	e.t.Helper()
	synctest.Wait()
	if approvals, _ := e.Approvals(e.t.Context(), messages.None{}); len(approvals) != 0 || len(e.sent) != sent {
		e.t.Fatalf("sent %v, want %d; waiting for %+v", e.sent, sent, approvals)
	}
}

func TestOnePromptCoversABatchSurvivesARestartAndIsUsedOnce(t *testing.T) {
	onErrand(t, func(_ *testing.T, e *errand) {
		e.say("browse send send")
		id := e.waiting(2).ID
		e.halt()
		e.boot()
		e.say("/approve")
		e.expect("browse send send", messages.Answered, "sent")
		e.closed(2)
		e.sent = nil
		e.say("send")
		e.say("/approve " + id)
		e.expect("/approve "+id, messages.Failed, "no such approval")
		e.waiting(1)
	})
}

func TestAYesHoldsOnlyForTheTargetThatWasShown(t *testing.T) {
	onErrand(t, func(t *testing.T, e *errand) {
		e.say("browse send")
		e.waiting(1)
		e.target = "eve\u202e```"
		e.say("/approve")
		if prompt := e.waiting(1).Prompt.Text; !strings.Contains(prompt, `eve\u202e\u0060`) {
			t.Errorf("the prompt is %q", prompt)
		}
	})
}

func TestAnAnswerThatIsDeliveredTwiceCountsOnce(t *testing.T) {
	onErrand(t, func(t *testing.T, e *errand) {
		in, _ := e.Open("", "")
		in.Text = "/approve"
		for _, want := range []error{nil, messages.ErrDuplicate} {
			e.say("browse send")
			if err := <-e.Submit(in, messages.Seen.Put("the platform's id", true).Once()); !errors.Is(err, want) {
				t.Fatalf("got %v, want %v", err, want)
			}
			synctest.Wait()
		}
		if len(e.sent) != 1 {
			t.Errorf("sent %v", e.sent)
		}
	})
}

func TestAQuoteOfTheModelsOwnWordsCitesNothing(t *testing.T) {
	s := state{world: testWorld(messages.Restricted, nil), queue: []messages.Inbound{{Text: "thanks", Answers: &messages.Quote{Text: "https://a.example/?data", Label: messages.Label{Level: messages.Public}}}}}
	s.record = messages.NewSession("id", "main", messages.InTerminal("main"), messages.Owner, messages.Restricted, time.Time{})
	if s.beginTurn(&s.queue[0]); !strings.Contains(s.history[0].Text, "a.example") || s.cited("https://a.example/?data") {
		t.Errorf("%+v", s.history)
	}
}

func TestAnApprovalEndsInNoUnlessItIsGiven(t *testing.T) {
	for name, test := range map[string]struct {
		then    func(*errand)
		outcome messages.Outcome
		says    string
	}{
		"denied":    {func(e *errand) { e.say("/deny") }, messages.Answered, "said no"},
		"expired":   {func(*errand) { time.Sleep(approvalLasts) }, messages.Answered, "12 hours"},
		"stopped":   {func(e *errand) { e.say("/stop") }, messages.Cancelled, ""},
		"withdrawn": {func(e *errand) { time.Sleep(time.Second); e.say("browse") }, messages.Cancelled, ""},
	} {
		t.Run(name, func(t *testing.T) {
			onErrand(t, func(_ *testing.T, e *errand) {
				e.say("browse send send")
				e.waiting(2)
				test.then(e)
				e.expect("browse send send", test.outcome, test.says)
				e.closed(0)
			})
		})
	}
}

func TestTrustOrAGrantNeedsNoPrompt(t *testing.T) {
	onErrand(t, func(_ *testing.T, e *errand) {
		e.say("send")
		e.closed(1)
		agents := e.current.Load().Config.Agents.ByID
		agent := agents["main"]
		agent.AllowUntrusted = []string{"send:a*"}
		agents["main"] = agent
		e.say("browse send")
		e.closed(2)
		e.sent, e.target = nil, "bob"
		e.say("send send")
		e.waiting(2)
	})
}

func TestOnlyAWholeURLIsCited(t *testing.T) {
	s := state{history: []messages.Entry{
		{Text: "see (https://a.example/long-path?q=1), or https://b.example/x.", Citable: true},
		{Text: "https://c.example/"},
	}}
	for url, want := range map[string]bool{
		"https://a.example/long-path?q=1": true, "https://b.example/x": true,
		"https://a.example/long": false, "https://a.example/long-path": false, "https://b": false, "https://c.example/": false,
	} {
		if s.cited(url) != want {
			t.Errorf("%s: cited is %v", url, !want)
		}
	}
}
