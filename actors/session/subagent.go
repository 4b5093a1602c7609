package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"triggerfish/messages"
)

const (
	maxDepth = 3
	// maxFanOut bounds the sub-agents at work, at any depth, for one session.
	maxFanOut = 16

	subAgentBrief = "You are a sub-agent with one task. Nobody will answer a question. Do the task, and end with its complete result."
)

type subagentArgs struct {
	Task   string   `json:"task"`
	Tools  []string `json:"tools,omitzero"`
	Model  string   `json:"model,omitzero"`
	Sealed bool     `json:"sealed,omitzero" jsonschema:"it answers the person itself; you learn nothing and keep your label"`
}

type spawnArgs struct {
	Task string `json:"task"`
}

func (d *Directory) planSpawn(ctx context.Context, caller messages.Caller, args spawnArgs) (messages.Plan, error) {
	return d.planSubagent(ctx, caller, subagentArgs{Task: args.Task, Sealed: true})
}

func (d *Directory) planSubagent(_ context.Context, caller messages.Caller, args subagentArgs) (messages.Plan, error) {
	world := d.world()
	errand := messages.Errand{
		Kind: messages.SubAgent, Root: cmp.Or(caller.Errand.Root, caller.Session),
		Brief: subAgentBrief, Tools: args.Tools, Aloud: args.Sealed, Sealed: args.Sealed,
	}
	if caller.Errand.Depth >= maxDepth {
		return messages.Plan{}, fmt.Errorf("sub-agents nest at most %d deep: do this yourself", maxDepth)
	}
	hops, err := caller.Onward(1)
	if err != nil {
		return messages.Plan{}, err
	}
	offered := world.offered(caller)
	for _, name := range args.Tools {
		if !slices.ContainsFunc(offered, func(tool messages.Tool) bool { return tool.Spec.Name == name }) {
			return messages.Plan{}, fmt.Errorf("you have no tool %q to hand on", name)
		}
	}
	if args.Model != "" {
		if errand.Model, err = world.Config.Models.Resolve(args.Model); err != nil {
			return messages.Plan{}, err
		}
	}
	child := caller.Delegate(messages.SessionID(string(messages.SubAgent)+"."+caller.CallName()), 0, errand, time.Now())
	return messages.Plan{
		Access: messages.Access{
			Target: string(child.ID), Reads: messages.Label{Level: messages.Public}, Changes: true, Resumes: true,
			Exit: &messages.Exit{Name: "a sub-agent", Level: child.Ceiling},
		},
		Run: func(ctx context.Context) (messages.Result, error) { return d.runSubagent(ctx, &child, args.Task, hops) },
	}, nil
}

// runSubagent starts a sub-agent, unless a run that a crash cut short has.
func (d *Directory) runSubagent(ctx context.Context, child *messages.Session, task string, hops int) (messages.Result, error) {
	reported := make(chan struct{}, 1)
	d.awaited.Store(child.ID, reported)
	defer d.awaited.CompareAndDelete(child.ID, reported)
	in := messages.Inbound{Session: child.ID, From: child.Errand.Creator, Root: child.Errand.Root, Label: child.Label, Text: task, Hops: hops}
	if err := <-d.Submit(in, messages.Sessions.Put(string(child.ID), *child).Once()); err != nil && !errors.Is(err, messages.ErrDuplicate) {
		return messages.Result{}, err
	}
	if child.Errand.Aloud {
		return messages.Result{Text: "Started " + string(child.ID) + ". It will answer the person itself; do not wait for it."}, nil
	}
	for {
		reports, err := messages.Reports.List(d.store, string(child.ID)+"/")
		switch {
		case err != nil:
			return messages.Result{}, err
		case len(reports) > 0 && reports[0].Outcome != messages.Answered:
			return messages.Result{Label: reports[0].Label}, fmt.Errorf("the sub-agent %s. %s", reports[0].Outcome, reports[0].Text)
		case len(reports) > 0:
			return messages.Result{Text: reports[0].Text, Label: reports[0].Label}, nil
		}
		select {
		case <-reported:
		case <-ctx.Done():
			if !errors.Is(context.Cause(ctx), context.Canceled) { // stopped, as against restarting
				d.Land(context.Background(), messages.Batch{Inbound: []messages.Inbound{{Session: child.ID, Dismiss: true}}})
			}
			return messages.Result{}, ctx.Err()
		}
	}
}

// Observe wakes the session that waits for a sub-agent's report.
func (d *Directory) Observe(event messages.Event) {
	if e, ok := event.(messages.Reported); ok {
		if reported, awaited := d.awaited.LoadAndDelete(e.Session); awaited {
			reported.(chan struct{}) <- struct{}{}
		}
	}
}
