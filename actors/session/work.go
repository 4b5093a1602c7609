package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"triggerfish/actors/gate"
	"triggerfish/actors/router"
	"triggerfish/actors/supervise"
	"triggerfish/config"
	"triggerfish/messages"
)

const (
	maxResultBytes = 64 << 10
	minResultBytes = 2 << 10
	// bytesPerToken is a cautious guess, for when no provider has counted yet.
	bytesPerToken = 3
)

// modelCall is what every call of a model by this session has in common.
func (s *state) modelCall(history []messages.Entry) router.Call {
	return router.Call{
		About: s.about(), Agent: s.record.Agent, Role: s.record.Role, Label: s.record.Label, Accounts: s.accounts(), Estimate: int64(tokensIn(history)),
		Request: messages.ModelRequest{Model: s.model(), History: slices.Clip(history)},
	}
}

// accounts are the budgets that the session draws on.
func (s *state) accounts() []messages.Account {
	cfg := s.world.Config
	accounts := []messages.Account{
		{Name: "all", Limit: cfg.Budget.Daily, Daily: true, Setting: "budget.daily_tokens"},
		{Name: "agent/" + s.record.Agent, Limit: cfg.Agents.ByID[s.record.Agent].DailyTokens, Daily: true, Setting: "the agent's budget.daily_tokens"},
	}
	errand := s.record.Errand
	if errand.Account.Name != "" {
		if !errand.Account.Daily { // so that a team can go on once its limit is raised
			errand.Account.Limit = cfg.Budget.Team
		}
		accounts = append(accounts, errand.Account)
	}
	if errand.Kind != "" && (errand.Account.Name == "" || errand.Account.Daily) { // a team has only its own
		accounts = append(accounts, messages.Account{Name: "background", Limit: cfg.Budget.Background, Daily: true, Setting: "budget.background_daily_tokens"})
	}
	if s.record.Role == messages.Stranger {
		accounts = append(accounts, messages.Account{Name: "strangers", Limit: cfg.Budget.Strangers, Daily: true, Setting: "budget.stranger_daily_tokens"})
	}
	return accounts
}

func (callModel) carryOut(a *sessionActor) {
	world, caller, call := a.state.world, a.state.caller(), a.state.modelCall(a.state.shownHistory())
	record := a.state.record
	record.Spans = slices.Clone(record.Spans)
	a.start(func(ctx context.Context) input {
		system, err := world.systemPrompt(caller)
		skills, skillsErr := summarisedSkills(a.store, &record)
		if err := cmp.Or(err, skillsErr); err != nil {
			return replied{err: err}
		}
		for _, tool := range world.offered(caller) {
			call.Request.Tools = append(call.Request.Tools, tool.Spec)
		}
		call.Request.System = system + world.skillsPrompt(call.Request.Tools) + skills
		reply, err := world.Models.Complete(ctx, call)
		return replied{reply, err}
	})
}

func (e summarise) carryOut(a *sessionActor) {
	world, call := a.state.world, a.state.modelCall(nil)
	a.start(func(ctx context.Context) input {
		call.Request.System, call.Quiet = summaryGuide, true
		call.Request.History = []messages.Entry{{Speaker: messages.FromUser, Text: transcribe(e.entries, e.room)}}
		call.Estimate = int64(tokensIn(call.Request.History))
		reply, err := world.Models.Complete(ctx, call)
		if err == nil && (strings.TrimSpace(reply.Text) == "" || reply.Truncated) {
			err = errors.New("the model gave no whole summary")
		}
		return summarised{len(e.entries), reply.Text, err}
	})
}

func (e recall) carryOut(a *sessionActor) {
	a.start(func(context.Context) input {
		history, err := readHistory(a.store, &e.record)
		supervise.Must(err)
		return recalled{history}
	})
}

func (e planCall) carryOut(a *sessionActor) {
	world, caller, subject := a.state.world, a.state.caller(), a.state.subject()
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
		// The results of one batch may fill half of the window between them.
		share := world.Models.Window(caller.Label.Level, model) * bytesPerToken / 2 / e.batch
		result.Text = world.fit(ctx, caller, result.Text, min(max(share, minResultBytes), maxResultBytes))
		return ran{result, err}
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
