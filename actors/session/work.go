package session

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"triggerfish/actors/gate"
	"triggerfish/config"
	"triggerfish/messages"
)

// This file carries out the effects that plan and run a tool call.

const (
	maxResultBytes = 64 << 10
	minResultBytes = 2 << 10
)

func (e planCall) carryOut(a *sessionActor) {
	world, caller, subject := a.state.world, a.state.caller(), a.state.subject()
	calls, _ := a.state.batch()
	caller.Room = world.room(caller.Label.Level, a.state.model(), len(calls))
	caller.Judge = func(access messages.Access) error {
		decision := gate.Tool(subject, e.call.Name, access)
		a.tree.Publish(decisionOn(caller, e.call.Name, access, decision))
		if !decision.Allowed() {
			return messages.Blocked(decision.Reason)
		}
		return nil
	}
	a.start(func(ctx context.Context) input {
		plan, err := world.plan(ctx, caller, e.call)
		return planned{plan, err}
	})
}

func (e foresee) carryOut(a *sessionActor) {
	world, caller := a.state.world, a.state.caller()
	a.start(func(ctx context.Context) input {
		seen := foreseen{foresee: e, access: []messages.Access{e.first}, id: strings.ToLower(rand.Text()[:8])}
		for _, call := range e.calls[1:] {
			plan, _ := world.plan(ctx, caller, call) // its own turn will report the error
			seen.access = append(seen.access, plan.Access)
		}
		return seen
	})
}

// plan resolves a call as it would be once its tool's floor has raised the session.
func (w *World) plan(ctx context.Context, caller messages.Caller, call messages.ToolCall) (messages.Plan, error) {
	floor := messages.Label{Level: w.Config.Policy.Floor(call.Name)}
	caller.Label = caller.Label.Join(floor)
	offered := w.offered(caller)
	caller.Has = func(pattern string) bool {
		return slices.ContainsFunc(offered, func(tool messages.Tool) bool { return config.ToolChoice{Only: []string{pattern}}.Has(tool.Spec.Name) })
	}
	for _, tool := range offered {
		if tool.Spec.Name == call.Name {
			plan, err := tool.Plan(ctx, caller, call.Args)
			if plan.Access.Reads.Level.Valid() {
				plan.Access.Reads = plan.Access.Reads.Join(floor)
			}
			return plan, err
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
		result.Text = world.fit(ctx, caller, result.Text, world.room(caller.Label.Level, model, e.batch))
		return ran{result, err}
	})
}

// room is the size of one result: those of a batch may fill half of the window between them.
func (w *World) room(level messages.Level, model messages.ModelRef, batch int) int {
	share := w.Models.Window(level, model) * messages.BytesPerToken / 2 / batch
	return min(max(share, minResultBytes), maxResultBytes)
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
