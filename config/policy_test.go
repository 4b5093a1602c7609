package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triggerfish/messages"
)

func TestPolicyAndGrantsAreRead(t *testing.T) {
	c := mustParse(t, minimal+`tools: {floors: {"mcp_mail_*": internal}}
tool_approval: [run_command]
allow_untrusted: ["write_file:~/notes/**"]
agents: {list: [{id: work, allow_untrusted: ["web_fetch:*.example.org"]}]}
`)
	if c.Policy.Floor("mcp_mail_send") != messages.Internal || !c.Policy.Asks("run_command") || c.Policy.Asks("read_file") {
		t.Errorf("the policy is %+v", c.Policy)
	}
	home, _ := os.UserHomeDir()
	note := filepath.ToSlash(filepath.Join(home, "notes", "a", "b.md"))
	first, work := c.Agents.ByID["main"].AllowUntrusted, c.Agents.ByID["work"].AllowUntrusted
	if !first.Cover("write_file", note) || first.Cover("write_file", home+"/b.md") || work.Cover("write_file", note) || !work.Cover("web_fetch", "en.example.org") {
		t.Errorf("the grants are %q and %q", first, work)
	}
}

func TestAPolicyThatWouldMatchNothingIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"tools: {floors: {run_comand: INTERNAL}}": `did you mean "run_command"`,
		"tool_approval: [write_fil]":              `did you mean "write_file"`,
		`allow_untrusted: ["write_file:"]`:        "names no target",
		`allow_untrusted: ["write_file:notes/*"]`: "relative path",
		`allow_untrusted: ["web_fetch:[a"]`:       "not a valid pattern",
	} {
		if _, err := Parse(Dir(t.TempDir()), []byte(minimal+text), keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
