package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"triggerfish/messages"
)

const (
	// linkWait is how long a call waits for a server that is reconnecting.
	linkWait       = 5 * time.Second
	maxResultBytes = 4 << 20
)

func (s *server) tool(spec *messages.ToolSpec, name string) messages.Tool {
	plan := func(_ context.Context, _ messages.Caller, text string) (messages.Plan, error) {
		var args map[string]json.RawMessage
		if err := json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(text), "{}")), &args); err != nil || args == nil {
			return messages.Plan{}, fmt.Errorf("bad arguments for %s: they are not a JSON object", spec.Name)
		}
		return messages.Plan{Access: s.access(name), Run: func(ctx context.Context) (messages.Result, error) {
			text, err := s.call(ctx, name, args)
			result := messages.Result{Label: messages.Label{Level: s.Level, Untrusted: !s.Trusted}}
			if err != nil {
				return result, errors.New(s.shown(err.Error()))
			}
			result.Text = s.shown(text)
			return result, nil
		}}, nil
	}
	return messages.Tool{Spec: spec, For: messages.Owner, Plan: plan}
}

// access rests on the owner's lists alone, never on what the server claims.
func (s *server) access(tool string) messages.Access {
	// What only comes back cannot leave by this call, so a public exit reads nothing.
	exit := messages.Exit{Name: "an MCP tool that " + s.Name + " lists as neither read_only nor private", Level: messages.Public}
	if s.Keeps(tool) {
		exit = messages.Exit{Name: "the MCP server " + s.Name, Level: s.Level}
	}
	acts := !s.OnlyReads(tool)
	return messages.Access{Reads: messages.Label{Level: exit.Level}, Reaches: s.Level, Exit: &exit, Acts: acts, Changes: acts}
}

// call sends a call at most once.
func (s *server) call(ctx context.Context, tool string, args map[string]json.RawMessage) (string, error) {
	borrower := make(chan loan, 1)
	select {
	case s.borrowers <- borrower:
	case <-ctx.Done():
		return "", ctx.Err()
	case <-time.After(linkWait):
		return "", fmt.Errorf("the server %s is not connected or does not answer, so the call was not sent. `tfctl status` says why", s.Name)
	}
	lent := <-borrower
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(lent.term, cancel)()
	result, err := lent.link.session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: args})
	// The server may still be working on a call that was stopped, so that loan runs its term.
	if err == nil || ctx.Err() == nil {
		defer lent.settle()
	}
	switch {
	case err != nil:
		lent.link.doubt()
		return "", s.failure(tool, cmp.Or(context.Cause(lent.term), context.Cause(ctx), withoutAddress(err)))
	case result.NeedsInput():
		return "", s.failure(tool, errors.New("it asked for further input, which is not supported"))
	case result.IsError:
		return "", errors.New(describe(result))
	}
	return describe(result), nil
}

func (s *server) failure(tool string, cause error) error {
	refusal, answered := errors.AsType[*jsonrpc.Error](cause)
	refused := answered && (refusal.Code == jsonrpc.CodeInvalidParams || refusal.Code == jsonrpc.CodeMethodNotFound) ||
		errors.Is(cause, errCredentials) || errors.Is(cause, sdk.ErrSessionMissing)
	if refused || s.OnlyReads(tool) {
		return fmt.Errorf("the call to %s failed: %w", s.Name, cause)
	}
	return fmt.Errorf("outcome unknown: the call to %s failed (%w), but may have taken effect. Check before you repeat it", s.Name, cause)
}

func (s *server) shown(text string) string {
	if text = s.hub.redact(text); len(text) > maxResultBytes {
		return fmt.Sprintf("%s\n[The result had %d bytes; the rest is left out.]", cut(text, maxResultBytes), len(text))
	}
	return text
}
