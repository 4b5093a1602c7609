// Package fakemcp is an MCP server on loopback, over streamable HTTP.
package fakemcp

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// pageSize is small, so that any list of tools comes in pages.
const pageSize = 2

// Call is a tool call that the server received.
type Call struct {
	Tool   string
	Args   string // a JSON object
	Header http.Header
}

// Server is a running MCP server.
type Server struct {
	URL string

	server *mcp.Server
	mu     sync.Mutex
	calls  []Call
}

// Start serves tools until the test ends. Each gets its arguments as JSON.
func Start(t testing.TB, tools map[string]func(args string) string) *Server {
	s := &Server{server: mcp.NewServer(&mcp.Implementation{Name: "fakemcp"}, &mcp.ServerOptions{PageSize: pageSize})}
	for name, answer := range tools {
		s.Add(name, answer)
	}
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.server }, nil))
	t.Cleanup(func() {
		_ = web.Config.Close() // a client's event stream never ends by itself
		web.Close()
	})
	s.URL = web.URL
	return s
}

// Add adds a tool, and tells the clients that the list has changed.
func (s *Server) Add(name string, answer func(args string) string) {
	tool := &mcp.Tool{Name: name, Description: "The tool " + name, InputSchema: json.RawMessage(`{"type":"object"}`)}
	s.server.AddTool(tool, func(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		call := Call{Tool: name, Args: string(request.Params.Arguments), Header: request.Extra.Header}
		s.mu.Lock()
		s.calls = append(s.calls, call)
		s.mu.Unlock()
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer(call.Args)}}}, nil
	})
}

// Calls lists the calls so far, in order.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}
