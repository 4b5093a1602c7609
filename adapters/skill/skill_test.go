package skill

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"triggerfish/config"
)

// headers maps front matter to a part of what is read from it, or of the error.
var headers = map[string]string{
	"name: ../My Skill/\nversion: 1.10":                                                                 `my-skill "Do it." 1.10`,
	"description: Use when: asked\nrequires_tools: [cron]":                                              `folder "Use when: asked"  UNKNOWN []string{"cron"}`,
	"description: >\n  two\n  lines\nallowed-tools: Bash":                                               `"two lines"  UNKNOWN []string(nil) []string(nil)`,
	"requires_tools: []\nnetwork_domains:":                                                              `[]string{} []string(nil)`,
	"requiresTools: bash, cron_list":                                                                    `[]string{"run_command", "cron"}`,
	"metadata:\n  triggerfish:\n    classification_ceiling: internal\n    network_domains: [A.example]": `INTERNAL []string(nil) []string{"a.example"}`,
	"metadata:\n  hermes:\n    requires_tools: [terminal]":                                              `UNKNOWN []string(nil)`,
	`metadata: '{"clawdbot":{"requires":{"bins":["jq"]}}}'`:                                             `{[jq] [] [] []}`,
	"metadata:\n{\n  // why\n  openclaw:{os:['win32'],},\n}":                                            `{[] [] [] [windows]}`,
	"classification_ceiling: SECRET":                                                                    "is not a level",
	"classification_ceiling:":                                                                           "is not a level",
	"classification_ceiling: PUBLIC\nclassification_ceiling: INTERNAL":                                  "stated twice",
	"requires_tools: [a":                                                                                "not a tool's name",
	"requires_tools: {a: b}":                                                                            "not a list",
	"network_domains: [https://a.example/b]":                                                            "not a host",
	"metadata: {triggerfish: {requires_tools: [a]":                                                      "cannot be read",
	"description: \"open\nclassification_ceiling: PUBLIC\nx: y\"":                                       "cannot be read",
	"name: a\n---\n": "a ",
}

func TestParseReadsFilesAsPeopleSaveThem(t *testing.T) {
	for header, want := range headers {
		text := "---\n" + header + "\n---\n# Title\nDo it.\n"
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "<!-- note -->\n" + text, wide} {
			m, err := Read(fstest.MapFS{"Skill.MD": {Data: []byte(saved)}}, "folder")
			got := fmt.Sprintf("%s %q %s %s %#v %#v %v %v", m.Name, m.Description, m.Version, m.Ceiling, m.Tools, m.Domains, m.Needs, err)
			if !strings.Contains(got, want) {
				t.Errorf("%q gives %s, want %s", saved, got, want)
			}
		}
	}
	if m, err := Parse("plain", []byte("# Title\nDo it.")); err != nil || m.Name != "plain" || m.Description != "Do it." {
		t.Errorf("without front matter: %+v, %v", m, err)
	}
	for _, bad := range []string{"", "a\x00", "classification_ceiling: PUBLIC\n---\nDo it.", strings.Repeat("a", MaxManifestBytes+1)} {
		if _, err := Parse("a", []byte(bad)); err == nil {
			t.Errorf("%.40q is accepted", bad)
		}
	}
}

func FuzzParse(f *testing.F) {
	for header := range headers {
		f.Add(header)
	}
	f.Fuzz(func(t *testing.T, header string) {
		m, err := Parse("folder", []byte("---\nclassification_ceiling: INTERNAL\n"+header+"\n---\nbody"))
		if err == nil && (m.Ceiling == 0 || !filepath.IsLocal(m.Name) || SafeName(m.Name) != m.Name || strings.ContainsAny(m.Description, "\n\x1b")) {
			t.Errorf("%+v", m)
		}
	})
}

func TestHash(t *testing.T) {
	with := func(name string, mode fs.FileMode, data string) (string, error) {
		return Hash(fstest.MapFS{"SKILL.md": {}, name: {Mode: mode, Data: []byte(data)}})
	}
	plain, _ := with("SKILL.md", 0, "")
	if pinned, _ := with(PinFile, 0, "{}"); pinned != plain {
		t.Error("the pin changes the hash")
	}
	if linked, err := with("a/b", fs.ModeSymlink, "../SKILL.md"); err != nil || linked == plain {
		t.Errorf("a link inside: %v", err)
	}
	for _, target := range []string{"../..", "/elsewhere", "c/../d"} {
		if _, err := with("a/b", fs.ModeSymlink, target); err == nil {
			t.Errorf("a link to %s is accepted", target)
		}
	}
	if _, err := with("pipe", fs.ModeNamedPipe, ""); err == nil {
		t.Error("a pipe is accepted")
	}
}

func TestListSaysWhyASkillIsUnusable(t *testing.T) {
	dir, files := config.Dir(t.TempDir()), fstest.MapFS{}
	for folder, header := range map[string]string{
		"a": "name: a", "copy": "name: a", ".staged": "name: b", "triggerfish": "description: mine",
		"needy": "metadata: {openclaw: {requires: {env: [NOT_SET_ANYWHERE]}}}",
	} {
		files[folder+"/SKILL.md"] = &fstest.MapFile{Data: []byte("---\n" + header + "\n---\nbody")}
	}
	if err := os.CopyFS(Folder(dir), files); err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, s := range List(dir) {
		got += fmt.Sprintf("%s %t %.11s|", s.Name, s.Bundled, s.Problem)
	}
	if want := "a false |a false the folders|needy false it needs th|team-research true |triggerfish false |write-a-skill true |"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
