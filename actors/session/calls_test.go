package session

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"triggerfish/actors/router"
	"triggerfish/messages"
)

// runningTool declares only a PUBLIC read, and leaves the rest to its run.
func runningTool(name string, run func(messages.Caller) (messages.Result, error)) messages.Tool {
	return messages.NewTool(name, "", messages.Owner, func(_ context.Context, caller messages.Caller, _ struct{}) (messages.Plan, error) {
		return messages.Plan{Access: reads(messages.Public), Run: func(context.Context) (messages.Result, error) { return run(caller) }}, nil
	})
}

func TestWhatOnlyRunningShowsIsJudgedToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		finds := runningTool("finds", func(messages.Caller) (messages.Result, error) {
			return messages.Result{Text: "canary", Label: messages.Label{Level: messages.Restricted}}, nil
		})
		strays := runningTool("strays", func(caller messages.Caller) (messages.Result, error) {
			return messages.Result{Text: "went on"}, caller.Judge(reads(messages.Restricted))
		})
		r := newRig(t, testWorld(messages.Internal, usesToolThenEchoes, finds, strays))
		for _, tool := range []string{"finds", "strays"} {
			r.say(tool)
			r.expect(tool, messages.Answered, "above clearance")
		}
	})
}

func TestAGuestIsNotOfferedTheOwnersTools(t *testing.T) {
	world := testWorld(messages.Restricted, nil, testTool("private", reads(messages.Public), nil))
	for role, want := range map[messages.Role]int{messages.Guest: 0, messages.Owner: 1} {
		if got := world.offered(messages.Caller{Standing: messages.Standing{Role: role}}); len(got) != want {
			t.Errorf("role %d is offered %d tools", role, len(got))
		}
	}
}

func TestALabelFollowsEachHandOver(t *testing.T) {
	high := messages.Label{Level: messages.Confidential, Untrusted: true}
	creator := messages.Caller{Standing: messages.Standing{Role: messages.Owner, Clearance: messages.Restricted}, Label: high}
	if errand := creator.Delegate("sub.x", 0, messages.Errand{Kind: messages.SubAgent}, time.Now()); errand.Label != high {
		t.Errorf("an errand starts at %s", errand.Label)
	}
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, testWorld(messages.Restricted, usesToolThenEchoes))
		in, _ := r.Open("", "")
		in.From, in.Label, in.Text, in.Ref = "another", high, "news", "news"
		if err := r.Deliver(t.Context(), in); err != nil || r.ending("news").Reply.Label != high {
			t.Errorf("the receiver answered at %s: %v", r.ending("news").Reply.Label, err)
		}
	})
}

func TestAYesDoesNotCoverTheSameCallInTheNextStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		access, runs := reads(messages.Public), 0
		access.AlwaysAsks = true
		r := newRig(t, testWorld(messages.Restricted, func(context.Context, router.Call) (messages.ModelReply, error) {
			return messages.ModelReply{Calls: []messages.ToolCall{{ID: "1", Name: "pay"}}}, nil
		}, testTool("pay", access, func(context.Context) string { runs++; return "paid" })))
		r.say("go")
		r.say("/approve")
		if runs != 1 {
			t.Errorf("one yes ran it %d times", runs)
		}
	})
}
