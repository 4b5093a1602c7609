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

// newSkillRig has a skill that leaves out the tool "other". Asked "count", its
// model says how often it is shown the skill's instructions.
func newSkillRig(t *testing.T) *rig {
	skill := messages.NewTool("skill", "", messages.Owner, func(context.Context, messages.Caller, struct{}) (messages.Plan, error) {
		access := reads(messages.Public)
		access.Skill = &messages.Skill{Name: "s", Ceiling: messages.Internal, Tools: []string{"secret", "subagent"}}
		return messages.Plan{Access: access, Run: func(context.Context) (messages.Result, error) {
			return messages.Result{Text: "STEPS", Activates: true}, nil
		}}, nil
	})
	world := testWorld(messages.Restricted, func(ctx context.Context, call router.Call) (messages.ModelReply, error) {
		switch last := call.Request.History[len(call.Request.History)-1].Text; {
		case call.Quiet || last == "STEPS":
			return messages.ModelReply{Text: "ok"}, nil
		case strings.HasPrefix(last, "count"):
			return messages.ModelReply{Text: fmt.Sprint(strings.Count(fmt.Sprint(call.Request.System, call.Request.History), "STEPS"))}, nil
		case last == "delegate":
			return messages.ModelReply{Calls: []messages.ToolCall{{ID: "1", Name: "subagent", Args: `{"task": "other"}`}}}, nil
		}
		return usesToolThenEchoes(ctx, call)
	})
	r := newRig(t, world)
	other := testTool("other", reads(messages.Public), func(context.Context) string { return "it ran" })
	tools := append(r.Tools(func(messages.SessionID) error { return nil }), skill, other, secretTool())
	world.Tools = func() []messages.Tool { return tools }
	r.tree.Subscribe(r.Observe)
	return r
}

func TestASkillIsWithdrawnAboveItsCeilingAndBackAfterARewind(t *testing.T) {
	for _, between := range []string{"hello", "/compact"} {
		synctest.Test(t, func(t *testing.T) {
			r := newSkillRig(t)
			r.say("skill")
			r.say(between)
			r.halt()
			r.boot()
			for _, text := range []string{"count 1", "secret", "count 2", "/rewind", "count 3", "other"} {
				r.say(text)
			}
			r.expect("count 1", messages.Answered, "1")
			r.expect("count 2", messages.Answered, "0")
			r.expect("count 3", messages.Answered, "1")
			r.expect("other", messages.Answered, "the skill s holds this session")
		})
	}
}

func TestASubAgentInheritsASkillsLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newSkillRig(t)
		r.say("skill")
		r.say("delegate")
		r.expect("delegate", messages.Answered, "the skill s holds this session")
	})
}
