package mcp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"triggerfish/config"
	"triggerfish/messages"
)

const (
	healthPrefix = "mcp/"
	firstPause   = 250 * time.Millisecond
	longestPause = time.Minute
)

// server is one entry of the config, for as long as that stays the same.
type server struct {
	config.MCPServer
	hub   *Hub
	stop  context.CancelFunc
	ended chan struct{}
	// borrowers are each sent a loan, while there is a connection to lend.
	borrowers chan chan<- loan
	// awaited ends when turns should no longer wait for the first connection.
	awaited context.Context
	settle  context.CancelFunc

	// The hub's lock guards these.
	listed            []*sdk.Tool
	health, published messages.Health
}

var unclassified = messages.Health{
	Condition: messages.Down, Cause: "not started, as it has no classification",
	Advice: "Add `classification` to its entry: the level of what it holds, such as CONFIDENTIAL.",
}

func connected(listed []*sdk.Tool) messages.Health {
	return messages.Health{Condition: messages.Healthy, Cause: fmt.Sprintf("connected, with %d tools", len(listed))}
}

// Examine connects to a server once, as the hub would, and says how that went.
func Examine(ctx context.Context, entry config.MCPServer, redact func(string) string) messages.Health {
	if !entry.Level.Valid() {
		return unclassified
	}
	l, listed, err := dial(ctx, entry, redact)
	if err == nil {
		l.close()
		return connected(listed)
	}
	health := diagnose(err)
	if health.Condition == messages.Degraded { // nothing tries again here
		health.Condition, health.Advice = messages.Down, "Check its entry, and that the server works by itself."
	}
	return health
}

func (s *server) supervise(ctx context.Context) {
	if !s.Level.Valid() {
		s.hub.report(s, unclassified, nil)
		return
	}
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		began := time.Now()
		s.hub.report(s, diagnose(s.serve(ctx)), nil)
		if time.Since(began) > connectWait+longestPause {
			pause = firstPause
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// serve runs one connection to its end, and says why it ended.
func (s *server) serve(ctx context.Context) error {
	l, listed, err := dial(ctx, s.MCPServer, s.hub.redact)
	if err != nil {
		return err
	}
	defer l.close()
	for err == nil {
		s.hub.report(s, connected(listed), listed)
		s.lendUntilDoubt(l)
		listed, err = s.check(l)
	}
	// Its own words are left out from here on: they could quote a call.
	if l.ctx.Err() != nil {
		return context.Cause(l.ctx)
	}
	return errors.New("it stopped answering")
}

func diagnose(err error) messages.Health {
	health := messages.Health{Condition: messages.Down, Cause: err.Error()}
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		health.Advice = "Install the program, or give its full path as `command` with its arguments under `args`."
	case errors.Is(err, errCredentials):
		health.Advice = "Put a valid token under `headers` in its entry."
	default:
		health.Condition = messages.Degraded
		health.Advice = "It is being tried again. If this lasts, check its entry, and that the server works by itself."
	}
	return health
}

// Try connects to a server once, and lists its tools.
func Try(ctx context.Context, entry config.MCPServer) ([]messages.MCPTool, error) {
	l, listed, err := dial(ctx, entry, func(text string) string { return text })
	if err != nil {
		return nil, err
	}
	defer l.close()
	tools := make([]messages.MCPTool, len(listed))
	for i, tool := range listed {
		tools[i] = messages.MCPTool{Name: tool.Name, Description: tool.Description, ClaimsReadOnly: tool.Annotations != nil && tool.Annotations.ReadOnlyHint}
	}
	return tools, nil
}
