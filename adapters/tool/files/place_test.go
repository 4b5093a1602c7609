package files

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"triggerfish/messages"
)

const workspace = ".triggerfish/workspaces/main/"

func TestClassification(t *testing.T) {
	w := newWorld(t)
	w.put(workspace+"public/low.txt", "")
	w.link("notes", "disk/notes")
	w.link("clients/one", "disk/one")
	w.link("shared/dangling", ".ssh/id")
	w.link("shared/loop", "shared/loop")
	w.link(".triggerfish/SPINE.md", "shared/identity.md")
	w.put(".triggerfish/secrets.key", "key")
	w.check(os.Link(w.at(".triggerfish/secrets.key"), w.at("shared/hard")))
	for path, want := range map[string]string{
		"new.txt": "INTERNAL owner", "low.txt": "PUBLIC owner", "a/../../restricted/x": "RESTRICTED owner",
		"~/shared": "PUBLIC", "~/shared/a/b": "PUBLIC", "~/shared/a/b.key": "RESTRICTED", "~/shared/loop": "PUBLIC",
		"~/shared2": "CONFIDENTIAL, untrusted owner", "~/notes/a": "INTERNAL", "~/disk/notes/a": "INTERNAL",
		"~/Tax [2026]/a": "RESTRICTED", "~/clients/one/pay/a": "RESTRICTED, untrusted owner",
		"~/shared/dangling": "RESTRICTED, untrusted owner", "~/.aws/credentials": "RESTRICTED, untrusted owner", "~/.aws/config": "INTERNAL",
		"~/.triggerfish/skills/a/SKILL.md": "PUBLIC owner", "..": "closed", "../../work/public/a": "closed",
		"~/shared/identity.md": "closed", "~/shared/hard": "closed", "~/shared/" + tempPrefix + "x": "closed",
	} {
		access := w.plan(owner(messages.Internal), "read_file", object{"path": path}).Access
		got := access.Reads.String()
		if access.Closed != "" {
			got = "closed"
		} else if access.Needs == messages.Owner {
			got += " owner"
		}
		if got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	for path, want := range map[string][2]bool{"a.txt": {false, false}, "~/shared/a": {true, false}, "~/other": {true, true}} {
		access := w.plan(owner(messages.Public), "write_file", object{"path": path, "content": ""}).Access
		if got := [2]bool{access.Acts, access.AlwaysAsks}; got != want || access.Closed != "" {
			t.Errorf("writing %s acts and always asks: %v, want %v (%s)", path, got, want, access.Closed)
		}
	}
	for _, path := range []string{"~/.ssh/authorized_keys", "~/.triggerfish/skills/a", "~/shared/identity.md"} {
		if w.plan(owner(messages.Public), "write_file", object{"path": path, "content": ""}).Access.Closed == "" {
			t.Errorf("%s can be written", path)
		}
	}
	for _, path := range systemFolders {
		if w.survey("main").classify(path+"/x").closed == "" {
			t.Errorf("%s is open", path)
		}
	}
}

func TestSpellingsOfOneFile(t *testing.T) {
	if keyOn("darwin", "/System/Volumes/Data/Users/Cafe\u0301/.SSH") != keyOn("darwin", "/users/café/.ssh") ||
		keyOn("windows", "C:/A") != keyOn("windows", "c:/a") || keyOn("linux", "/A") == keyOn("linux", "/a") {
		t.Error("paths are not compared as each system compares them")
	}
}

func TestLinkInAHigherFolderTellsNothing(t *testing.T) {
	w := newWorld(t)
	w.link(workspace+"restricted/open", "shared/merger")
	w.link(workspace+"restricted/shut", ".triggerfish/merger")
	for _, path := range []string{"../restricted/open", "../restricted/shut"} {
		access := w.plan(owner(messages.Public), "read_file", object{"path": path}).Access
		if access.Target != path || access.Reads.Level != messages.Restricted || access.Closed != "" {
			t.Errorf("%s declares %+v", path, access)
		}
	}
}

func TestSwapAfterPlanDoesNotRedirect(t *testing.T) {
	for swapped, to := range map[string]string{"shared/a": "shared/b.key", "shared/a/f": "shared/b.key/f"} {
		w := newWorld(t)
		w.put("shared/a/f", "open")
		w.put("shared/b.key/f", "secret")
		read := w.plan(owner(messages.Public), "read_file", object{"path": "~/shared/a/f"})
		write := w.plan(owner(messages.Public), "write_file", object{"path": "~/shared/a/f", "content": "x"})
		w.check(os.RemoveAll(w.at(swapped)))
		relative, err := filepath.Rel(filepath.Dir(swapped), to)
		w.check(err)
		w.check(os.Symlink(relative, w.at(swapped)))
		for _, plan := range []messages.Plan{read, write} {
			if result, err := plan.Run(t.Context()); err == nil {
				t.Errorf("with %s swapped: %q", swapped, result.Text)
			}
		}
	}
}

// Every file holds its own level, so whatever a call shows can be held against what it declared.
func TestNoPathRevealsMoreThanItDeclares(t *testing.T) {
	w := newWorld(t)
	w.check(flag.Set("rapid.seed", "1"))
	w.put(".triggerfish/data/f", "@CLOSED")
	folders := map[string]string{"shared": "PUBLIC", "notes": "INTERNAL", "other": "CONFIDENTIAL", ".ssh": "RESTRICTED"}
	for _, level := range messages.Levels {
		folders[workspace+strings.ToLower(level.String())] = level.String()
	}
	for folder, level := range folders {
		w.put(folder+"/f", "@"+level)
		w.put(folder+"/@"+level, "")
		w.link(folder+"/up", workspace+"restricted")
		w.link(folder+"/down", "shared")
		w.link(folder+"/data", ".triggerfish/data")
	}
	names := rapid.SampledFrom([]string{"..", ".", "up", "down", "data", "missing", "../internal", "../confidential"})
	rapid.Check(t, func(t *rapid.T) {
		caller := owner(rapid.SampledFrom(messages.Levels[:]).Draw(t, "level"))
		start := rapid.SampledFrom([]string{".", "~", "~/shared", "~/notes", "~/other", "~/.ssh"}).Draw(t, "start")
		path := strings.Join(append([]string{start}, rapid.SliceOfN(names, 0, 4).Draw(t, "names")...), "/")
		places, err := w.locate(caller, path)
		if err != nil || slices.ContainsFunc(places, func(p place) bool { return !keyOf(p.path).within(keyOf(w.home)) }) {
			t.Skip("the path leaves the test's own folder")
		}
		for tool, args := range map[string]object{
			"read_file": {"path": path + "/f"}, "list_directory": {"path": path},
			"search_files": {"path": path, "pattern": "@", "content_search": true},
		} {
			plan := w.plan(caller, tool, args)
			result, _ := plan.Run(t.Context())
			declared := caller.Label.Join(plan.Access.Reads).Level
			for _, level := range messages.Levels {
				if level > declared && strings.Contains(result.Text, "@"+level.String()) || strings.Contains(result.Text, "@CLOSED") {
					t.Fatalf("%s %v declared %s and showed %q", tool, args, declared, result.Text)
				}
			}
		}
	})
}
