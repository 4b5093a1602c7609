// Package mcp offers the tools of Model Context Protocol servers. Each server
// has one supervised connection, which all sessions share.
package mcp

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"triggerfish/config"
	"triggerfish/messages"
)

const (
	// maxOffered leaves room for our own tools within the 128 that providers take.
	maxOffered = 96
	// firstWait is how long after a server's start a turn waits for its tools.
	firstWait = 15 * time.Second
)

// Hub runs the configured servers.
type Hub struct {
	publish func(messages.Event)
	redact  func(string) string
	running sync.WaitGroup

	mu      sync.Mutex
	servers []*server
	tools   []messages.Tool
}

// NewHub makes a hub with no servers. All that they say passes through redact.
func NewHub(publish func(messages.Event), redact func(string) string) *Hub {
	return &Hub{publish: publish, redact: redact}
}

// Run starts, keeps and ends servers to match the entries. It does not wait.
func (h *Hub) Run(entries []config.MCPServer) {
	h.mu.Lock()
	defer h.mu.Unlock()
	former := map[string]*server{}
	for _, s := range h.servers {
		former[s.Name] = s
	}
	h.servers = nil
	for _, entry := range entries {
		s := former[entry.Name]
		delete(former, entry.Name)
		if s == nil || !reflect.DeepEqual(s.MCPServer, entry) {
			s = h.start(entry, s)
		}
		h.servers = append(h.servers, s)
	}
	for _, gone := range former {
		gone.stop()
		h.publish(messages.Health{Name: healthPrefix + gone.Name})
	}
	h.arrange()
}

// start runs a server once the one that it replaces, if any, has ended.
func (h *Hub) start(entry config.MCPServer, replaced *server) *server {
	ctx, stop := context.WithCancel(context.Background())
	s := &server{
		MCPServer: entry, hub: h, stop: stop, ended: make(chan struct{}), borrowers: make(chan chan<- loan),
		health: messages.Health{Condition: messages.Starting},
	}
	s.awaited, s.settle = context.WithTimeout(ctx, firstWait)
	h.running.Go(func() {
		defer close(s.ended)
		if replaced != nil {
			replaced.stop()
			<-replaced.ended
		}
		s.supervise(ctx)
	})
	return s
}

// Stop ends every server, and waits for them until ctx ends.
func (h *Hub) Stop(ctx context.Context) {
	h.Run(nil)
	ctx, ended := context.WithCancel(ctx)
	go func() {
		h.running.Wait()
		ended()
	}()
	<-ctx.Done()
}

// After lists the given tools and then the servers', in a stable order. The
// function waits briefly for a server that has only just been started.
func (h *Hub) After(own []messages.Tool) func() []messages.Tool {
	return func() []messages.Tool {
		servers, _ := h.current()
		if len(servers) == 0 {
			return own
		}
		for _, s := range servers {
			<-s.awaited.Done()
		}
		_, tools := h.current()
		return slices.Concat(own, tools)
	}
}

func (h *Hub) current() ([]*server, []messages.Tool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.servers, h.tools
}

// report takes a server's news. Its tools stay in place unless it is healthy.
func (h *Hub) report(s *server, health messages.Health, listed []*sdk.Tool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s.health = health; health.Condition == messages.Healthy {
		s.listed = listed
	}
	h.arrange()
	s.settle()
}

// arrange works out the tools on offer, and publishes what changed in health.
func (h *Hub) arrange() {
	known := map[string]*messages.ToolSpec{}
	for _, tool := range h.tools {
		known[tool.Spec.Name] = tool.Spec
	}
	h.tools = nil
	taken := map[string]bool{}
	for i, share := range h.shares() {
		s := h.servers[i]
		for _, listed := range s.listed[:share] {
			spec := s.spec(h.name(s, listed.Name), listed)
			if taken[spec.Name] {
				continue
			}
			if reflect.DeepEqual(spec, known[spec.Name]) {
				spec = known[spec.Name] // providers cache by the pointer
			}
			taken[spec.Name], h.tools = true, append(h.tools, s.tool(spec, listed.Name))
		}
		health := s.health
		health.Name = healthPrefix + s.Name
		if health.Condition == messages.Healthy && share < len(s.listed) {
			health.Condition = messages.Degraded
			health.Cause = fmt.Sprintf("only %d of its %d tools are offered, as all servers share %d places", share, len(s.listed), maxOffered)
			health.Advice = "List the ones that you need under `tools` in its entry."
		}
		if health != s.published {
			s.published = health
			h.publish(health)
		}
	}
}

// shares deals the places out in turn, so that a big server crowds out no small one.
func (h *Hub) shares() []int {
	shares, left := make([]int, len(h.servers)), maxOffered
	for range maxOffered {
		for i, s := range h.servers {
			if left > 0 && shares[i] < len(s.listed) {
				shares[i]++
				left--
			}
		}
	}
	return shares
}
