package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"triggerfish/actors/router"
	"triggerfish/messages"
)

// This file makes the session's model calls.

// model is the session's own model, which its label may overrule.
func (s *state) model() messages.ModelRef {
	return cmp.Or(s.record.Errand.Model, s.world.Config.Agents.ByID[s.record.Agent].Model)
}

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
		if err := world.brief(&call.Request, &caller, a.store, &record); err != nil {
			return replied{err: err}
		}
		reply, err := world.Models.Complete(ctx, call)
		return replied{reply, err}
	})
}

// brief gives a request its tools and system prompt. It reads files and the store.
func (w *World) brief(req *messages.ModelRequest, caller *messages.Caller, store Store, record *messages.Session) error {
	system, err := w.systemPrompt(*caller)
	skills, skillsErr := summarisedSkills(store, record)
	for _, tool := range w.offered(*caller) {
		req.Tools = append(req.Tools, tool.Spec)
	}
	req.System = system + w.skillsPrompt(req.Tools) + skills
	return cmp.Or(err, skillsErr)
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
