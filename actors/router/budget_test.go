package router

import (
	"context"
	"errors"
	"strings"
	"testing"

	"triggerfish/config"
	"triggerfish/messages"
)

// books is one account, with no limit if that is zero.
type books struct {
	limit, held int64
	charged     messages.Charge
}

func (b *books) Reserve(_ []messages.Account, tokens int64) error {
	if b.limit > 0 && b.held+tokens > b.limit {
		return &messages.BudgetError{}
	}
	b.held += tokens
	return nil
}

func (b *books) Settle(_ []messages.Account, held int64, charge messages.Charge) {
	b.held, b.charged = b.held-held, charge
}

// talker streams pieces of 100 tokens, and then ends as it is told.
type talker struct {
	pieces int
	usage  messages.Usage
	err    error
}

func (p talker) Complete(ctx context.Context, _ messages.ModelRequest, onText func(string)) (messages.ModelReply, error) {
	for range p.pieces {
		if onText(strings.Repeat("abc", 100)); ctx.Err() != nil {
			return messages.ModelReply{}, ctx.Err()
		}
	}
	return messages.ModelReply{Usage: p.usage}, p.err
}

func TestWhatAnAttemptCosts(t *testing.T) {
	for name, test := range map[string]struct {
		talker
		limit, in, out     int64
		estimated, refused bool
	}{
		"counted":     {talker: talker{pieces: 1, usage: messages.Usage{Input: 7, Output: 3}}, in: 7, out: 3},
		"not counted": {talker: talker{pieces: 2}, in: 70, out: 200, estimated: true},
		"turned away": {talker: talker{err: &messages.ModelError{Fault: messages.RateLimited}}},
		"broken off":  {talker: talker{pieces: 1, err: &messages.ModelError{Fault: messages.ServerError}}, in: 70, out: 100, estimated: true},
		"cancelled":   {talker: talker{err: context.Canceled}, in: 70, estimated: true},
		"no room":     {talker: talker{pieces: 1}, limit: 1000, refused: true},
		"endless":     {talker: talker{pieces: 1e6}, limit: 3000, in: 70, out: 2200, estimated: true, refused: true},
	} {
		t.Run(name, func(t *testing.T) {
			ledger := &books{limit: test.limit}
			cfg := config.Models{Primary: messages.ModelRef{Provider: "a"}, Providers: map[string]config.Provider{"a": {}}}
			_, err := New(cfg, map[string]Provider{"a": test.talker}, ledger, func(messages.Event) {}).Complete(t.Context(), Call{
				Label: messages.Label{Level: messages.Public}, Estimate: 50,
				Request: messages.ModelRequest{System: strings.Repeat("s", 30), Tools: []*messages.ToolSpec{{Description: strings.Repeat("d", 30)}}},
			})
			_, refused := errors.AsType[*messages.BudgetError](err)
			if got := ledger.charged; got.Input != test.in || got.Output != test.out || got.Estimated != test.estimated || ledger.held != 0 || refused != test.refused {
				t.Errorf("charged %+v, still holding %d, with error %v", got, ledger.held, err)
			}
		})
	}
}
