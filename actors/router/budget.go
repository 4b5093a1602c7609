package router

import (
	"context"
	"errors"

	"triggerfish/messages"
)

// replyTokens are set aside for a reply, and again whenever it outgrows them.
const replyTokens = 1024

// Ledger keeps the budgets. Its refusal is a [*messages.BudgetError].
type Ledger interface {
	Reserve(accounts []messages.Account, tokens int64) error
	Settle(accounts []messages.Account, held int64, charge messages.Charge)
}

// tab is what one attempt has reserved.
type tab struct {
	ledger   Ledger
	call     *Call
	input    int64 // estimated
	held     int64
	streamed int // bytes
}

func (r *Router) openTab(call *Call) (*tab, error) {
	size := len(call.Request.System) + call.Request.ToolBytes()
	t := &tab{ledger: r.ledger, call: call, input: call.Estimate + tokens(size)}
	return t, t.reserve(t.input + replyTokens)
}

func tokens(bytes int) int64 { return int64(bytes+messages.BytesPerToken-1) / messages.BytesPerToken }

func (t *tab) reserve(more int64) error {
	err := t.ledger.Reserve(t.call.Accounts, more)
	if refusal, ok := errors.AsType[*messages.BudgetError](err); ok {
		refusal.ForOwner = t.call.Role == messages.Owner
		refusal.Needed += t.held
	} else if err == nil {
		t.held += more
	}
	return err
}

// stream counts the next piece of the reply, and fails if the budgets cannot hold it.
func (t *tab) stream(text string) error {
	t.streamed += len(text)
	if short := t.input + tokens(t.streamed) - t.held; short > 0 {
		return t.reserve(short + replyTokens)
	}
	return nil
}

// settle charges what the provider counted, and an estimate for what it did not.
func (t *tab) settle(reply messages.ModelReply, err error) {
	charge := messages.Charge{Agent: t.call.Agent, Model: t.call.Request.Model, Usage: reply.Usage}
	if t.streamed > 0 || mayHaveRun(err) {
		size := len(reply.Text)
		for _, call := range reply.Calls {
			size += len(call.Name) + len(call.Args)
		}
		if charge.Input <= 0 {
			charge.Input, charge.Estimated = t.input, true
		}
		if charge.Output <= 0 {
			charge.Output = tokens(max(size, t.streamed))
			charge.Estimated = charge.Estimated || charge.Output > 0
		}
	}
	t.ledger.Settle(t.call.Accounts, t.held, charge)
}

// mayHaveRun tells a call that the provider took on from one that it turned away.
func mayHaveRun(err error) bool {
	if failure, ok := errors.AsType[*messages.ModelError](err); ok {
		return failure.Fault == messages.Timeout
	}
	return true
}

// ask makes one attempt, and cuts off a reply that outgrows the budgets.
func (t *tab) ask(ctx context.Context, provider Provider, onText func(string)) (reply messages.ModelReply, err error) {
	defer func() { t.settle(reply, err) }() // after a panic too
	ctx, cut := context.WithCancel(ctx)
	defer cut()
	var refusal error
	reply, err = provider.Complete(ctx, t.call.Request, func(text string) {
		if ctx.Err() != nil {
			return
		}
		if refusal = t.stream(text); refusal != nil {
			cut()
			return
		}
		onText(text)
	})
	if refusal != nil && err != nil { // else it was whole before the cut, and is paid for
		err = refusal
	}
	return reply, err
}
