// Package model calls language models. Three wire formats, each through its
// maker's SDK, serve every provider. A call is tried once: retries and
// failover belong to the router.
package model

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"
	"unicode"

	"triggerfish/config"
	"triggerfish/messages"
)

const maxDetail = 500 // characters

// Provider is a service that runs models. It is safe for concurrent use.
type Provider interface {
	// Complete asks for a model's next step, and passes its words to onText,
	// which may be nil, as they arrive. The error is a *messages.ModelError,
	// or ctx.Err() once ctx is done.
	Complete(ctx context.Context, req messages.ModelRequest, onText func(string)) (messages.ModelReply, error)
}

// wire sends a request in one format and reads the answer into a draft.
type wire interface {
	exchange(ctx context.Context, req *messages.ModelRequest, reply *draft) error
}

type provider struct {
	config.Provider
	wire func() wire
}

// New returns the provider that p describes. It does no work until called.
func New(p config.Provider) Provider {
	return &provider{p, sync.OnceValue(func() wire {
		switch p.Wire {
		case config.WireAnthropic:
			return newAnthropic(p)
		case config.WireGoogle:
			return newGemini(p)
		default:
			return newOpenAI(p)
		}
	})}
}

func (p *provider) Complete(ctx context.Context, req messages.ModelRequest, onText func(string)) (messages.ModelReply, error) {
	call, cancel := context.WithCancel(ctx)
	defer cancel()
	reply := &draft{onText: onText, patience: p.Timeout, watchdog: time.AfterFunc(p.Timeout, cancel)}
	defer reply.watchdog.Stop()

	err := p.wire().exchange(call, &req, reply)
	if err == nil {
		err = reply.check()
	}
	switch {
	case err == nil:
		return reply.result(req.Model), nil
	case ctx.Err() != nil:
		return messages.ModelReply{}, ctx.Err()
	case call.Err() != nil:
		err = failed(messages.Timeout, fmt.Sprintf("no progress for %s", p.Timeout))
	}
	return messages.ModelReply{}, p.explain(&req, err)
}

// explain turns any failure into one that names its model and is fit to show.
func (p *provider) explain(req *messages.ModelRequest, err error) *messages.ModelError {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // the URL may hold a credential
	}
	failure, ok := errors.AsType[*messages.ModelError](err)
	if !ok {
		failure = failed(messages.ServerError, err.Error())
	}
	failure.Model = req.Model
	// Anthropic and Gemini give an overflow no code of its own.
	if failure.Fault == messages.BadRequest && p.ContextWindow > 0 && textSize(req)+req.ToolBytes() > p.ContextWindow*messages.BytesPerToken {
		failure.Fault = messages.Overflow
	}
	if p.APIKey != "" {
		failure.Detail = strings.ReplaceAll(failure.Detail, p.APIKey, "[key]")
	}
	words := strings.FieldsFunc(failure.Detail, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	failure.Detail = fmt.Sprintf("%.*s", maxDetail, strings.Join(words, " "))
	return failure
}
