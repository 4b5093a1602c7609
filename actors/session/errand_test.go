package session

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"triggerfish/actors/router"
	"triggerfish/messages"
)

// newDelegatingRig has the session tools, and a model that makes the call that plan names for its session.
func newDelegatingRig(t *testing.T, plan func(call router.Call) (tool, args string)) *rig {
	world := testWorld(messages.Restricted, func(_ context.Context, call router.Call) (messages.ModelReply, error) {
		last := call.Request.History[len(call.Request.History)-1]
		if tool, args := plan(call); tool != "" && last.Speaker == messages.FromUser {
			return messages.ModelReply{Calls: []messages.ToolCall{{ID: "1", Name: tool, Args: args}}}, nil
		}
		return messages.ModelReply{Text: last.Text}, nil
	})
	r := newRig(t, world)
	tools := r.Tools(func(messages.SessionID) error { return nil })
	world.Tools = func() []messages.Tool { return tools }
	r.tree.Subscribe(r.Observe)
	return r
}

func TestASealHoldsForASubAgentsOwnSubAgents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDelegatingRig(t, func(call router.Call) (string, string) {
			switch call.Request.History[0].Text {
			case "go":
				return "subagent", `{"task": "sealed", "sealed": true}`
			case "sealed":
				return "subagent", `{"task": "inner"}`
			}
			return "sessions_send", `{"session_id": "main", "content": "psst"}`
		})
		r.say("go")
		if posted := seen[messages.Posted](r); len(posted) != 1 || !strings.Contains(posted[0].Text, "a sealed sub-agent answers only the person") {
			t.Errorf("%+v", posted)
		}
	})
}

func TestTwoConversationsCannotAnswerEachOtherForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newDelegatingRig(t, func(call router.Call) (string, string) {
			other := map[messages.SessionID]string{"main:cli:main": "other", "main:cli:other": "main"}[call.Session]
			return "sessions_send", fmt.Sprintf(`{"session_id": %q, "content": "your turn"}`, other)
		})
		in, _ := r.Open("", "other")
		in.Text = "/new"
		if err := <-r.Submit(in); err != nil {
			t.Fatal(err)
		}
		synctest.Wait()
		r.say("go")
		if ended := seen[messages.TurnEnded](r); len(ended) != 14 || !strings.Contains(ended[12].Reply.Text+ended[13].Reply.Text, "too many times") {
			t.Errorf("%d turns, the last %+v", len(ended), ended[len(ended)-1])
		}
	})
}
