package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"triggerfish/adapters/gateway/client"
	"triggerfish/adapters/store"
	"triggerfish/messages"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// keepBusy has four conversations write files until stop is called.
func keepBusy(t *testing.T, home *harness.Home) (stop func()) {
	var answered atomic.Int64
	var over atomic.Bool
	var talkers sync.WaitGroup
	for i := range 4 {
		chat, err := client.OpenChat(t.Context(), home.Dir, "", fmt.Sprint("busy", i))
		check(t, err)
		talkers.Go(func() {
			defer chat.Close()
			for err := error(nil); err == nil && !over.Load(); answered.Add(1) {
				err = chat.Send(t.Context(), messages.Frame{Type: "message", Content: fmt.Sprintf(`write_file {"path":"busy%d","content":"x"}`, i)})
				for frame := (messages.Frame{}); err == nil && frame.Type != "response" && frame.Type != "error"; {
					frame, err = chat.Next(t.Context())
				}
			}
		})
	}
	harness.Eventually(t, "the load to build", func() bool { return answered.Load() > 20 })
	return func() {
		over.Store(true)
		talkers.Wait()
	}
}

func TestABackupUnderLoadRestoresEverything(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).KeepingNoRequests().URL)+"filesystem: {default: PUBLIC}\n").Start()
	home.Write("download.txt", "an outsider's words")
	home.Write(home.Dir.Join("SPINE.md"), "Be brief.")
	home.MustCtl("config", "set-secret", "mine", "hunter22")
	home.MustCtl("cron", "add", "30 7 1 1 *", "brief me")
	home.MustCtl("team", "create", "-f", home.Write("team.yaml", `{"name":"crew","task":"t","members":[{"role":"lead","is_lead":true},{"role":"aide"}]}`))
	for session, texts := range map[string][]string{
		"diary":  {`write_file {"path":"own.txt","content":"mine"}`, "/classify CONFIDENTIAL", `memory_save {"key":"tide","content":"low at noon"}`},
		"writer": {`read_file {"path":"~/download.txt"}`, `write_file {"path":"copy.txt","content":"theirs"}`},
	} {
		for _, text := range texts {
			home.Chat(session).Ask(text)
		}
	}
	stop := keepBusy(t, home)
	file := home.Path("all.tar.gz")
	wantPrinted(t, home.MustCtl("backup", file), "not encrypted", "keychain")
	stop()
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the backup is %v, %v", info, err)
	}

	fresh := harness.New(t, "")
	fresh.MustCtl("restore", file)
	fresh.Start().MustCtl("audit", "verify")
	for want, args := range map[string][]string{
		"low at noon": {"memory", "list", "--json"}, "brief me": {"cron", "list", "--json"}, "hunter22": {"config", "get-secret", "mine"},
		"CONFIDENTIAL": {"sessions", "export", "diary", "--json"}, "download.txt": {"sessions", "export", "writer", "--json"},
	} {
		if got := fresh.MustCtl(args...); got != home.MustCtl(args...) || !strings.Contains(got, want) {
			t.Errorf("tfctl %q now prints %s", args, got)
		}
	}
	var before, after []messages.SessionInfo
	home.CtlJSON(&before, "sessions", "list")
	if fresh.CtlJSON(&after, "sessions", "list"); len(after) != len(before) {
		t.Errorf("%d of %d sessions are there", len(after), len(before))
	}
	wantPrinted(t, fresh.MustCtl("team", "list")+fresh.Read(fresh.Dir.Join("SPINE.md")), "crew", "Be brief.")
	reader := fresh.Chat("reader")
	for _, name := range []string{"own.txt", "copy.txt"} {
		if turn := reader.Ask(`read_file {"path":"` + name + `"}`); turn.Results[0].Blocked || turn.Frames[len(turn.Frames)-1].Untrusted != (name == "copy.txt") {
			t.Errorf("%s was read as %+v", name, turn)
		}
	}
}

func TestABackupStaysOutOfTheAgentsReach(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)+finances)
	home.Write("notes/a", "")
	home.Env = append(home.Env, "PATH="+filepath.Dir(home.Write("bin/a", "")))
	check(t, os.Symlink("notes", home.Path("alias")))
	for range 2 { // stopped, and then running
		for _, path := range []string{"notes/b", "alias/b", "bin/b", ".triggerfish/workspaces/main/restricted/b", ".triggerfish/skills/b", ".triggerfish/triggerfish.yaml"} {
			wantCtlFailure(t, home, "where the agent does not work", "backup", "--yes", path)
		}
		home.MustCtl("backup", "--yes", ".triggerfish/backups/b")
		home.MustCtl("start")
	}
	home.MustCtl("backup", "b")
	wantCtlFailure(t, home, "exists", "backup", "b")
	check(t, os.Rename(home.Path("b"), home.Path("notes/holiday.jpg")))
	wantPrinted(t, home.Chat("main").Ask(`read_file {"path":"~/notes/holiday.jpg"}`).Text, "it is a backup")
}

func TestRestoreLosesNothing(t *testing.T) {
	t.Parallel()
	base := harness.ModelConfig(fakemodel.Start(t, obedient).URL)
	home := harness.New(t, base).Start()
	home.Chat("main").Ask("earlier")
	home.MustCtl("backup", "good")
	home.Chat("main").Ask("later")
	wantCtlFailure(t, home, "tfctl stop", "restore", "--yes", "good")
	home.Stop()
	wantCtlFailure(t, home, "already holds data", "restore", "good")
	good := home.Read("good")
	wantCtlFailure(t, home, "damaged or cut short", "restore", "--yes", home.Write("cut", good[:len(good)-3]))
	wantCtlFailure(t, home, "damaged", "restore", "--yes", home.Write("flipped", good[:len(good)/2]+"????"+good[len(good)/2+4:]))
	wantCtlFailure(t, home, "not a file that", "restore", "--yes", home.Dir.File())

	// As a restore leaves things when it is killed in mid-swap.
	check(t, os.MkdirAll(home.Dir.Join(".restore", "leaving"), 0o700))
	check(t, os.Rename(home.Dir.File(), home.Dir.Join(".restore", "leaving", "triggerfish.yaml")))
	home.MustCtl("start")
	wantPrinted(t, home.MustCtl("sessions", "history"), "later")
	home.MustCtl("stop")

	wantPrinted(t, home.MustCtl("restore", "--yes", "good"), "before-restore-")
	if history := home.Start().MustCtl("sessions", "history"); !strings.Contains(history, "earlier") || strings.Contains(history, "later") {
		t.Errorf("the history is %s", history)
	}
	home.Stop()
	aside, _ := filepath.Glob(home.Dir.Join("backups", "before-restore-*"))
	old := harness.New(t, "")
	check(t, os.CopyFS(string(old.Dir), os.DirFS(aside[0])))
	wantPrinted(t, old.Start().MustCtl("sessions", "history"), "later")

	home.Configure(base + "web: {search: {provider: brave, api_key: 'secret:in-the-keychain'}}\n")
	home.MustCtl("backup", "keyless")
	wantPrinted(t, harness.New(t, "").MustCtl("restore", home.Path("keyless")), "set-secret in-the-keychain")
}

func TestAStoreFromANewerVersionIsLeftAlone(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL))
	newer, err := store.Open(home.Dir.Store())
	check(t, err)
	check(t, newer.Save(t.Context(), messages.Meta.Put("format", messages.StoreFormat+1)))
	check(t, newer.Close())
	tables := func() (all string) {
		names, _ := filepath.Glob(filepath.Join(home.Dir.Store(), "*.sst"))
		for _, name := range append(names, filepath.Join(home.Dir.Store(), "MANIFEST")) {
			all += name + home.Read(name)
		}
		return all
	}
	before := tables()
	wantCtlFailure(t, home, "from a newer Triggerfish", "start")
	wantCtlFailure(t, home, "from a newer Triggerfish", "backup", "b")
	if tables() != before {
		t.Error("the store's tables changed")
	}
}
