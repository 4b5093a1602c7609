package session

import (
	"context"
	"slices"

	"triggerfish/actors/router"
	"triggerfish/config"
	"triggerfish/messages"
)

// Store is where sessions keep everything. Commit's callbacks come in the
// order of the calls, and a commit whose context has ended is discarded.
type Store interface {
	messages.Reader
	Commit(ctx context.Context, writes []messages.Write, done func(error))
	Save(ctx context.Context, writes ...messages.Write) error
	Later(writes ...messages.Write)
}

// Models answers model calls.
type Models interface {
	Complete(ctx context.Context, call router.Call) (messages.ModelReply, error)
	Window(level messages.Level, preferred messages.ModelRef) int
}

// World is what sessions work with under one config. A reload makes a new one,
// and a session takes it up at its next step.
type World struct {
	Config *config.Config
	Models Models
	// Tools are in the same order each time, which a prompt cache needs.
	Tools func() []messages.Tool
	// Identity is the text of an agent's SPINE.md, as a role may see it.
	Identity func(agent string, role messages.Role) (string, error)
	// Skills, if set, is what the system prompt says of the skills.
	Skills func() string
	// Spill saves a result that is too long to show, where read_file finds it.
	Spill func(ctx context.Context, caller messages.Caller, text string) (path string, err error)
}

// offered lists the tools that a caller may use.
func (w *World) offered(caller messages.Caller) []messages.Tool {
	choice := w.Config.Agents.ByID[caller.Agent].Tools
	return slices.DeleteFunc(slices.Clone(w.Tools()), func(tool messages.Tool) bool {
		name, handedOn := tool.Spec.Name, caller.Errand.Tools
		return caller.Role < tool.For || !choice.Has(name) || handedOn != nil && !slices.Contains(handedOn, name) || tool.Offered != nil && !tool.Offered(caller)
	})
}
