package session

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"triggerfish/actors/router"
	"triggerfish/messages"
)

const (
	maxResultBytes = 64 << 10
	minResultBytes = 2 << 10
	// bytesPerToken is a cautious guess, for when no provider has counted yet.
	bytesPerToken = 3
)

func (callModel) carryOut(a *sessionActor) {
	world, caller := a.state.world, a.state.caller()
	call := router.Call{
		About: a.state.about(), Agent: caller.Agent, Label: caller.Label,
		Request: messages.ModelRequest{Model: a.state.model(), History: slices.Clip(a.state.history)},
	}
	a.start(func(ctx context.Context) input {
		var err error
		if call.Request.System, err = world.systemPrompt(caller); err != nil {
			return replied{err: err}
		}
		for _, tool := range world.offered(caller) {
			call.Request.Tools = append(call.Request.Tools, tool.Spec)
		}
		reply, err := world.Models.Complete(ctx, call)
		return replied{reply, err}
	})
}

func (e planCall) carryOut(a *sessionActor) {
	world, caller := a.state.world, a.state.caller()
	a.start(func(ctx context.Context) input {
		plan, err := world.plan(ctx, caller, e.call)
		return planned{plan, err}
	})
}

func (w *World) plan(ctx context.Context, caller messages.Caller, call messages.ToolCall) (messages.Plan, error) {
	for _, tool := range w.offered(caller) {
		if tool.Spec.Name == call.Name {
			return tool.Plan(ctx, caller, call.Args)
		}
	}
	return messages.Plan{}, fmt.Errorf("there is no tool %q in this conversation", call.Name)
}

func (e runCall) carryOut(a *sessionActor) {
	world, caller, model := a.state.world, a.state.caller(), a.state.model()
	a.start(func(ctx context.Context) input {
		result, err := e.plan.Run(ctx)
		if err != nil {
			result.Text = "error: " + err.Error()
			result.Label = result.Label.Join(messages.Label{Level: e.plan.Access.Reaches})
		}
		if result.Send != nil {
			result.Send.Seq = messages.NextSeq(time.Now())
		}
		caller.Label = caller.Label.Join(result.Label)
		// The results of one batch may fill half of the window between them.
		share := world.Models.Window(caller.Label.Level, model) * bytesPerToken / 2 / e.batch
		result.Text = world.fit(ctx, caller, result.Text, min(max(share, minResultBytes), maxResultBytes))
		return ran{result, err != nil}
	})
}

// fit cuts a result to a size, and says where the rest is.
func (w *World) fit(ctx context.Context, caller messages.Caller, text string, limit int) string {
	if len(text) <= limit {
		return strings.ToValidUTF8(text, "\uFFFD") // as it will be after a restart
	}
	note := fmt.Sprintf("\n\n[Cut after %d of %d bytes.", limit, len(text))
	if caller.Role == messages.Owner && caller.Label.Level.FlowsTo(caller.Clearance) {
		if path, err := w.Spill(ctx, caller, text); err == nil {
			note += " The whole is in " + path + ": use read_file with offset and limit."
		}
	}
	return strings.ToValidUTF8(text[:limit], "") + note + "]"
}
