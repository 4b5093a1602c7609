// Package router sends every model call to a model that may see the session's
// data, within its budgets, and retries or fails over when that model does not answer.
package router

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"triggerfish/actors/gate"
	"triggerfish/config"
	"triggerfish/messages"
)

// longestWait is the most that a call waits for a model to cool down.
const longestWait = 90 * time.Second

// Provider speaks one service's wire format. Its error is a
// [*messages.ModelError], or the context's.
type Provider interface {
	Complete(ctx context.Context, req messages.ModelRequest, onText func(string)) (messages.ModelReply, error)
}

// Call is a session's request, before a model is chosen for it.
type Call struct {
	messages.About
	Agent string
	Role  messages.Role
	Label messages.Label
	// Accounts are the budgets that it draws on, and Estimate the tokens of its history.
	Accounts []messages.Account
	Estimate int64
	Quiet    bool // its text is not for the audience
	// Request names the session's own model, which the label may overrule.
	Request messages.ModelRequest
}

// Router is safe for concurrent use.
type Router struct {
	cfg       config.Models
	providers map[string]Provider
	ledger    Ledger
	publish   func(messages.Event)
	models    sync.Map // messages.ModelRef to *condition
}

// condition is what all sessions know about one model.
type condition struct {
	cooling atomic.Pointer[cooling]
	healthy atomic.Bool
}

type cooling struct {
	until time.Time
	cause *messages.ModelError
}

// New makes a router over the providers that cfg names.
func New(cfg config.Models, providers map[string]Provider, ledger Ledger, publish func(messages.Event)) *Router {
	return &Router{cfg: cfg, providers: providers, ledger: ledger, publish: publish}
}

// Window is the context window, in tokens, of the first model that would be tried.
func (r *Router) Window(level messages.Level, preferred messages.ModelRef) int {
	model, _ := gate.FirstModel(r.cfg, level, preferred)
	return r.cfg.Providers[model.Provider].ContextWindow
}

// Complete gets a model's next step. It tries each permitted model in order,
// and goes round again, after a pause that doubles, up to max_retries times.
func (r *Router) Complete(ctx context.Context, call Call) (messages.ModelReply, error) {
	level := call.Label.Level
	chain := gate.Models(r.cfg, level, call.Request.Model)
	if len(chain) == 0 {
		r.decided(&call, messages.WriteDown)
		return messages.ModelReply{}, fmt.Errorf("write-down blocked: this session is %s, above the max_classification of every model. "+
			"Name a model for it under models.classification_models, or start a clean session with /new", level)
	}
	var last *messages.ModelError
	for round := 0; ; round++ {
		ready := longestWait + 1
		for i, model := range chain {
			if model == (messages.ModelRef{}) {
				continue
			}
			wait, cause := r.coolDown(model)
			if wait <= 0 {
				call.Request.Model = model
				reply, err := r.attempt(ctx, &call, len(chain) > 1)
				if !errors.As(err, &cause) {
					return reply, err
				}
				if !slices.Contains(r.cfg.Retry.Conditions, cause.Fault) {
					if i == 0 {
						return reply, err
					}
					chain[i] = messages.ModelRef{} // a broken fallback must not hide the next
					continue
				}
				wait = cause.RetryAfter
			}
			last, ready = cause, min(ready, wait)
		}
		if round >= r.cfg.Retry.MaxRetries || ready > longestWait {
			return messages.ModelReply{}, r.exhausted(level, last)
		}
		select {
		case <-time.After(max(ready, min(r.cfg.Retry.Delay<<min(round, 10), longestWait))):
		case <-ctx.Done():
			return messages.ModelReply{}, ctx.Err()
		}
	}
}

func (r *Router) exhausted(level messages.Level, last *messages.ModelError) error {
	if _, pinned := r.cfg.ByLevel[level]; pinned {
		return fmt.Errorf("%w. This session is %s, so it fails over only to providers whose max_classification says that they may see it", last, level)
	}
	return last
}

func (r *Router) attempt(ctx context.Context, call *Call, hasFallback bool) (messages.ModelReply, error) {
	tab, err := r.openTab(call)
	if err != nil {
		r.decided(call, messages.OverBudget)
		return messages.ModelReply{}, err
	}
	r.decided(call, messages.Allowed)
	model, started, streamed := call.Request.Model, time.Now(), false
	reply, err := tab.ask(ctx, r.providers[model.Provider], func(text string) {
		if !call.Quiet {
			streamed = true
			r.publish(messages.TextStreamed{About: call.About, Text: text, Label: call.Label})
		}
	})
	called := messages.ModelCalled{Session: call.Session, Agent: call.Agent, Model: model, Usage: reply.Usage, Took: time.Since(started)}
	var failure *messages.ModelError
	switch {
	case errors.As(err, &failure):
		called.Fault = failure.Fault
		r.failed(failure, hasFallback)
		if streamed {
			r.publish(messages.TextWithdrawn{About: call.About})
		}
	case errors.As(err, new(*messages.BudgetError)):
		r.decided(call, messages.OverBudget)
		return reply, err
	case err != nil:
		return reply, err
	case !r.condition(model).healthy.Swap(true):
		r.publish(messages.Health{Name: "model/" + model.String(), Condition: messages.Healthy})
	}
	r.publish(called)
	return reply, err
}

// failed shares one session's bad news with the others, and with the owner.
func (r *Router) failed(failure *messages.ModelError, hasFallback bool) {
	health := messages.Health{Name: "model/" + failure.Model.String(), Condition: messages.Degraded, Cause: failure.Cause(), Advice: failure.Advice()}
	pause := failure.RetryAfter
	switch failure.Fault {
	case messages.Overflow, messages.BadRequest:
		return // the request's fault, not the model's
	case messages.KeyRejected, messages.NoSuchModel:
		health.Condition = messages.Down
	case messages.Timeout:
		if hasFallback { // spare the next turns the same long wait
			pause = time.Minute
		}
	}
	known := r.condition(failure.Model)
	known.healthy.Store(false)
	if pause > 0 {
		// Another session's detail could quote that session's prompt.
		cause := &messages.ModelError{Model: failure.Model, Fault: failure.Fault, Detail: "it is cooling down"}
		known.cooling.Store(&cooling{time.Now().Add(pause), cause})
	}
	r.publish(health)
}

func (r *Router) coolDown(model messages.ModelRef) (time.Duration, *messages.ModelError) {
	if c := r.condition(model).cooling.Load(); c != nil {
		return time.Until(c.until), c.cause
	}
	return 0, nil
}

func (r *Router) condition(model messages.ModelRef) *condition {
	known, found := r.models.Load(model)
	if !found {
		known, _ = r.models.LoadOrStore(model, &condition{})
	}
	return known.(*condition)
}

func (r *Router) decided(call *Call, verdict messages.Verdict) {
	r.publish(messages.Decided{Session: call.Session, Flow: messages.ModelFlow, Name: call.Request.Model.String(), Label: call.Label, Verdict: verdict})
}
