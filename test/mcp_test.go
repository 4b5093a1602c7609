package test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"triggerfish/test/fakemcp"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func mcpMailbox(t *testing.T) *fakemcp.Server {
	done := func(string) string { return "done" }
	return fakemcp.Start(t, map[string]func(string) string{"search": func(string) string { return "a letter" }, "draft": done, "send": done})
}

func mcpHome(t *testing.T, more string) *harness.Home {
	return harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)+more)
}

func TestMCPToolsPassTheGate(t *testing.T) {
	t.Parallel()
	mail := mcpMailbox(t)
	home := mcpHome(t, fmt.Sprintf(`mcp:
  servers:
    mail: {url: %q, classification: confidential, read_only: ["sea*"], private: [draft]}
    vague: {url: %[1]q}
    absent: {command: no-such-program, classification: PUBLIC}
`, mail.URL)).Start()
	chat := home.Chat("main")
	wantTurn(t, chat.Ask(`mcp_mail_send {}`), "response", "CONFIDENTIAL", "done")
	wantTurn(t, chat.Ask(`mcp_mail_send {}`), "response", "CONFIDENTIAL", "write-down blocked")
	wantTurn(t, chat.Ask(`mcp_mail_search {}`), "response", "CONFIDENTIAL", "a letter")
	wantTurn(t, chat.Ask(`mcp_vague_search {}`), "response", "CONFIDENTIAL", "no tool")
	chat.Send(`mcp_mail_draft {}`)
	chat.Until("confirm_prompt")
	if calls := mail.Calls(); len(calls) != 2 {
		t.Errorf("the server got %+v", calls)
	}
	status, _, _ := home.Ctl("status")
	for _, want := range []string{"no classification", "Install the program"} {
		if !strings.Contains(status, want) {
			t.Errorf("status lacks %q:\n%s", want, status)
		}
	}
}

func TestAddMCPAsksAndStoresHeadersAsSecrets(t *testing.T) {
	t.Parallel()
	mail, home := mcpMailbox(t), mcpHome(t, "").Start()
	out, problem, code := home.CtlStdin("Bearer t0ps3cret\n9\n2\ninternal\n", "config", "add-mcp", "mail", mail.URL, "--header", "Authorization")
	if code != 0 || strings.Contains(home.Read(home.Dir.File())+out, "t0ps3cret") {
		t.Fatalf("exit %d: %s%s%s", code, out, problem, home.Read(home.Dir.File()))
	}
	chat := home.Chat("main")
	for range 2 { // only a read_only tool works unasked the second time
		wantTurn(t, chat.Ask(`mcp_mail_search {}`), "response", "INTERNAL", "a letter")
	}
	if got := mail.Calls()[0].Header.Get("Authorization"); got != "Bearer t0ps3cret" {
		t.Errorf("the header is %q", got)
	}
	_, problem, code = home.Ctl("config", "add-mcp", "broken", "--env", "API_KEY=t0ps3cret", "--", "sh", "-c", `echo "bad key $API_KEY" >&2; exit 3`)
	if code == 0 || !strings.Contains(problem, "bad key (hidden)") || strings.Contains(home.Read(home.Dir.File()), "broken") {
		t.Errorf("a broken server gave exit %d: %s", code, problem)
	}
}

func TestAnMCPServersProcessGroupEndsWithTheDaemon(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("it reads /proc")
	}
	for _, end := range []func(*harness.Home){(*harness.Home).Kill, (*harness.Home).Stop} {
		home := mcpHome(t, `mcp_servers:
  stubborn: {command: sh, args: [-c, "trap '' TERM; sleep 300 & echo $! >pid.new; mv pid.new pid; wait"], classification: PUBLIC}
`).Start()
		harness.Eventually(t, "the wrapper to start its program", func() bool {
			_, err := os.Stat(home.Path("pid"))
			return err == nil
		})
		end(home)
		harness.Eventually(t, "the program to end", func() bool {
			status, err := os.ReadFile("/proc/" + strings.TrimSpace(home.Read("pid")) + "/status")
			return err != nil || strings.Contains(string(status), "State:\tZ")
		})
	}
}
