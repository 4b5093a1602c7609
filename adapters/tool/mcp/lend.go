package mcp

import (
	"context"
	"fmt"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"triggerfish/messages"
)

// pollPause is how often a quiet HTTP server is checked.
const pollPause = 5 * time.Minute

var stalled = messages.Health{
	Condition: messages.Degraded, Cause: "it does not list its tools, so it gets no new calls",
	Advice: "It is asked again once the calls under way have ended or timed out, and restarted if that fails.",
}

// loan is one call's use of a link. The server is not given up while one is out.
type loan struct {
	link *link
	// term ends when the loan is settled, at the call's timeout, or with the link.
	term   context.Context
	settle context.CancelFunc
}

// lend hands out a link until it ends or the signal comes.
func (s *server) lend(l *link, until <-chan struct{}) {
	for l.ctx.Err() == nil {
		select {
		case borrower := <-s.borrowers:
			lent := loan{link: l}
			lent.term, lent.settle = context.WithTimeoutCause(l.ctx, s.Timeout, fmt.Errorf("no answer came within its timeout of %v", s.Timeout))
			l.loans = append(l.outstanding(), lent)
			borrower <- lent
		case <-until:
			return
		case <-l.ctx.Done():
		}
	}
}

// lendUntilDoubt also doubts a quiet HTTP server: unlike a child, one can go
// down or come back with other tools without a sign.
func (s *server) lendUntilDoubt(l *link) {
	if l.child == nil {
		defer time.AfterFunc(pollPause, l.doubt).Stop()
	}
	s.lend(l, l.doubts)
}

// check lists the tools again, which shows that the server lives.
func (s *server) check(l *link) (listed []*sdk.Tool, err error) {
	ahead, done := l.outstanding(), make(chan struct{})
	go func() {
		defer close(done)
		listed, err = l.list(s.Tools, ahead)
	}()
	s.lend(l, done)
	<-done
	later := l.outstanding()
	if err == nil || len(later) == 0 {
		return listed, err
	}
	// Lending stops here, or a steady flow of calls would keep a hung server for ever.
	s.hub.report(s, stalled, nil)
	outwait(context.Background(), later)
	return l.list(s.Tools, nil)
}

func (l *link) outstanding() []loan {
	return slices.DeleteFunc(slices.Clone(l.loans), func(lent loan) bool { return lent.term.Err() != nil })
}

// patience ends listWait after the given loans have, since a server that takes
// one request at a time can answer no sooner.
func patience(ctx context.Context, ahead []loan) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		outwait(ctx, ahead)
		select {
		case <-ctx.Done():
		case <-time.After(listWait):
			cancel(fmt.Errorf("it did not list its tools within %v", listWait))
		}
	}()
	return ctx, func() { cancel(nil) }
}

func outwait(ctx context.Context, loans []loan) {
	for _, lent := range loans {
		select {
		case <-lent.term.Done():
		case <-ctx.Done():
		}
	}
}
