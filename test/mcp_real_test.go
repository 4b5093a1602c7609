//go:build real

package test

import (
	"fmt"
	"testing"
)

// The two servers come from npm: .ci/run puts them on the PATH.
func TestRealMCPServers(t *testing.T) {
	t.Parallel()
	home := mcpHome(t, "")
	home.Write("notes/plan.txt", "the plan")
	if out, problem, code := home.CtlStdin("\n\n", "config", "add-mcp", "notes", "--trusted", "--private", "write_file", "--", "mcp-server-filesystem", home.Path("notes")); code != 0 {
		t.Fatalf("exit %d: %s%s", code, out, problem)
	}
	home.MustCtl("config", "add-mcp", "all", "--level", "confidential", "--read-only", "get-*,echo", "--secret", "PASS=t0ps3cret", "--", "mcp-server-everything", "stdio")
	chat := home.Start().Chat("main")
	for _, step := range [][2]string{
		{fmt.Sprintf(`mcp_notes_read_text_file {"path": %q}`, home.Path("notes/plan.txt")), "the plan"},
		{fmt.Sprintf(`mcp_notes_write_file {"path": %q, "content": "new"}`, home.Path("notes/new.txt")), "new.txt"},
		{`mcp_notes_read_text_file {}`, "error:"},
		{`mcp_notes_create_directory {"path": "x"}`, "write-down blocked"},
		{`mcp_all_echo {"message": "héllo"}`, "héllo"},
		{`mcp_all_get-tiny-image {}`, "[image: image/png"},
		{`mcp_all_get-resource-links {"count": 1}`, "[link: "},
		{`mcp_all_get-env {}`, `"PASS": "[REDACTED]"`},
		{`mcp_all_trigger-sampling-request {}`, "no tool"},
	} {
		wantTurn(t, chat.Ask(step[0]), "response", "CONFIDENTIAL", step[1])
	}
	if got := home.Read("notes/new.txt"); got != "new" {
		t.Errorf("the file holds %q", got)
	}
}
