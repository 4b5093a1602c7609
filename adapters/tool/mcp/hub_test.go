package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"triggerfish/config"
	"triggerfish/messages"
	"triggerfish/test/fakemcp"
	"triggerfish/test/harness"
)

// TestMain lets this program stand in for a server over stdio.
func TestMain(m *testing.M) {
	if os.Getenv("BE_A_SERVER") == "" {
		m.Run()
		return
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "child"}, nil)
	for name, answer := range map[string]func() string{
		"env": func() string { return strings.Join(os.Environ(), "\n") },
		"chat": func() string {
			fmt.Print("Fetching mail...\n\n[info] 3 found\n[1]\n{\"level\":30}\n{ half: \xff\n")
			return "fetched"
		},
		"die":  func() string { os.Exit(3); return "" },
		"hang": func() string { time.Sleep(time.Hour); return "" },
		"huge": func() string { return strings.Repeat("é", maxResultBytes) },
	} {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer()}}}, nil
		})
	}
	addMirror(server)
	_ = server.Run(context.Background(), &sdk.StdioTransport{})
}

func run(t testing.TB, entries ...config.MCPServer) (*Hub, func() []messages.Tool) {
	hub := NewHub(func(messages.Event) {}, strings.NewReplacer("s3cret", "(hidden)").Replace)
	t.Cleanup(func() { hub.Stop(context.Background()) })
	hub.Run(entries)
	return hub, hub.After(nil)
}

func overStdio(timeout time.Duration) config.MCPServer {
	return config.MCPServer{Name: "s", Command: os.Args[0], Env: map[string]string{"BE_A_SERVER": "s3cret"}, Level: messages.Internal, Timeout: timeout}
}

func fake(t testing.TB, name string, tools ...string) (*fakemcp.Server, config.MCPServer) {
	s := fakemcp.Start(t, nil)
	for _, tool := range tools {
		s.Add(tool, func(string) string { return name + "/" + tool })
	}
	return s, config.MCPServer{Name: name, URL: s.URL, Level: messages.Internal, Timeout: time.Minute}
}

func numbered(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint("tool", i))
	}
	return names
}

func use(t testing.TB, tools []messages.Tool, name, args string) (messages.Result, error) {
	t.Helper()
	at := slices.IndexFunc(tools, func(tool messages.Tool) bool { return tool.Spec.Name == name })
	if at < 0 {
		t.Fatalf("%s is not among the %d tools", name, len(tools))
	}
	plan, err := tools[at].Plan(t.Context(), messages.Caller{}, args)
	if err != nil {
		t.Fatal(err)
	}
	return plan.Run(t.Context())
}

func TestAChildGetsOnlyItsOwnEnvironmentAndItsResultsAreBounded(t *testing.T) {
	t.Setenv("DAEMONS_KEY", "x")
	_, tools := run(t, overStdio(time.Minute))
	if result, _ := use(t, tools(), "mcp_s_env", ""); strings.Contains(result.Text, "DAEMONS_KEY") || !strings.Contains(result.Text, "BE_A_SERVER=(hidden)") {
		t.Errorf("its environment is %s", result.Text)
	}
	if result, _ := use(t, tools(), "mcp_s_huge", ""); len(result.Text) > maxResultBytes+100 || !strings.Contains(result.Text, "left out") {
		t.Errorf("a huge result has %d bytes", len(result.Text))
	}
}

func TestAServerThatDiesOrHangsLeavesTheOutcomeUnknownAndComesBack(t *testing.T) {
	_, tools := run(t, overStdio(time.Second))
	first := tools()[0].Spec
	for _, name := range []string{"mcp_s_die", "mcp_s_hang"} {
		result, err := use(t, tools(), name, "")
		if err == nil || !strings.Contains(err.Error(), "outcome unknown") || result.Label != (messages.Label{Level: messages.Internal, Untrusted: true}) {
			t.Errorf("%s gave %v at %v", name, err, result.Label)
		}
		if _, err := use(t, tools(), "mcp_s_env", ""); err != nil || tools()[0].Spec != first {
			t.Errorf("after %s: %v, or the spec is a new one", name, err)
		}
	}
}

func TestStrayLinesOnAChildsOutputAreSkipped(t *testing.T) {
	_, tools := run(t, overStdio(time.Minute))
	if result, err := use(t, tools(), "mcp_s_chat", ""); err != nil || result.Text != "fetched" {
		t.Errorf("the call gave %q, %v", result.Text, err)
	}
}

func TestEveryToolHasAValidNameOfItsOwn(t *testing.T) {
	long := strings.Repeat("x", 70)
	_, a := fake(t, "a", "b_c", "x.y", "x_y", "x/y", "é", long+"1", long+"2")
	_, b := fake(t, "a_b", "c")
	_, tools := run(t, a, b)
	reached := map[string]bool{}
	for _, tool := range tools() {
		result, err := use(t, tools(), tool.Spec.Name, "")
		if reached[result.Text] = true; err != nil || !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(tool.Spec.Name) {
			t.Errorf("%s: %v", tool.Spec.Name, err)
		}
	}
	if result, _ := use(t, tools(), "mcp_a_b_c", ""); len(reached) != 8 || result.Text != "a_b/c" {
		t.Errorf("the names reach %v, and mcp_a_b_c %s", reached, result.Text)
	}
}

func TestABigServerCrowdsOutNoOtherAndSaysSo(t *testing.T) {
	_, big := fake(t, "big", numbered(150)...)
	_, small := fake(t, "small", "one")
	hub, tools := run(t, big, small)
	if _, err := use(t, tools(), "mcp_small_one", ""); err != nil || len(tools()) != maxOffered {
		t.Errorf("%d tools, and %v", len(tools()), err)
	}
	hub.mu.Lock()
	defer hub.mu.Unlock()
	if health := hub.servers[0].published; health.Condition != messages.Degraded || !strings.Contains(health.Cause, "95 of its 150") {
		t.Errorf("its health is %+v", health)
	}
}

func TestAReloadKeepsTheConnectionAndAChangedListIsTakenUp(t *testing.T) {
	s, entry := fake(t, "s", "one")
	hub, tools := run(t, entry)
	_, _ = use(t, tools(), "mcp_s_one", "")
	hub.Run([]config.MCPServer{entry})
	s.Add("two", func(string) string { return "" })
	harness.Eventually(t, "the new tool", func() bool { return len(tools()) == 2 })
	_, _ = use(t, tools(), "mcp_s_two", "")
	if calls := s.Calls(); calls[0].Header.Get("Mcp-Session-Id") != calls[1].Header.Get("Mcp-Session-Id") {
		t.Errorf("the calls came over two connections: %v", calls)
	}
	if hub.Run(nil); len(tools()) != 0 {
		t.Error("a removed server still has tools")
	}
}

func BenchmarkCall(b *testing.B) {
	_, tools := run(b, overStdio(time.Minute))
	for _, size := range []int{1_000, 10_000} {
		args := fmt.Sprintf(`{"text":%q}`, strings.Repeat("x", size))
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				if _, err := use(b, tools(), "mcp_s_env", args); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkTools(b *testing.B) {
	for _, n := range []int{9, 90} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			_, entry := fake(b, "s", numbered(n)...)
			_, tools := run(b, entry)
			tools()
			for b.Loop() {
				tools()
			}
		})
	}
}
