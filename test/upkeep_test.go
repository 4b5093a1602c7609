package test

import (
	"os"
	"strings"
	"testing"
	"time"

	"triggerfish/adapters/store"
	"triggerfish/config"
	"triggerfish/messages"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func TestASavedConfigAppliesWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	base := harness.ModelConfig(fakemodel.Start(t, obedient).URL)
	home := harness.New(t, base).Start()
	chat := home.Chat("main")
	home.Configure(base + "channels: {cli: {classification: INTERNAL}}\n")
	harness.Eventually(t, "the saved file to apply", func() bool { return strings.Contains(chat.Ask("/status").Text, "Clearance: INTERNAL") })

	home.Configure(base + "channels: {cli: {classification: PUBLIC}}\nbudgett: {}\n")
	harness.Eventually(t, "status to name the fault", func() bool {
		status, _, _ := home.Ctl("status")
		return strings.Contains(status, "budgett")
	})
	wantTurn(t, chat.Ask("/status"), "response", "PUBLIC", "Clearance: INTERNAL")
}

func TestASessionIsExportedAndDeleted(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)).Start()
	chat := home.Chat("diary")
	for _, text := range []string{"earlier", "/new", "/classify INTERNAL", "dear diary"} {
		chat.Ask(text)
	}
	home.Chat("diary2").Ask("a neighbour")
	if text := home.MustCtl("sessions", "export", "diary", "--json"); !strings.Contains(text, "dear diary") || !strings.Contains(text, `"taint": "INTERNAL"`) {
		t.Fatalf("the export is %s", text)
	}
	wantCtlFailure(t, home, "--yes", "sessions", "delete", "diary")
	home.MustCtl("sessions", "delete", "diary", "--yes")
	home.MustCtl("sessions", "prune")
	home.Kill()
	var left []messages.SessionInfo
	if home.Start().CtlJSON(&left, "sessions", "list"); len(left) != 1 || !strings.Contains(home.MustCtl("sessions", "history", "diary2"), "a neighbour") {
		t.Fatalf("left: %+v", left)
	}
}

func TestAConversationExpiresOnlyIfTheConfigSaysSo(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)).Start()
	home.Chat("old").Ask("long ago")
	home.Chat("new").Ask("today")
	home.Stop()
	kept, err := store.Open(home.Dir.Store())
	check(t, err)
	record, _, err := messages.Sessions.Get(kept, "main:cli:old")
	check(t, err)
	record.Updated = time.Now().AddDate(-2, 0, 0)
	check(t, kept.Save(t.Context(), messages.Sessions.Put("main:cli:old", record)))
	check(t, kept.Close())

	home.Start().MustCtl("sessions", "prune")
	wantPrinted(t, home.MustCtl("sessions", "history", "old"), "long ago")
	home.MustCtl("config", "set", "retention.conversation_days", "365")
	home.MustCtl("sessions", "prune")
	wantCtlFailure(t, home, "no session", "sessions", "history", "old")
	wantPrinted(t, home.MustCtl("sessions", "history", "new"), "today")
}

func TestAMovedDataDirectoryKeepsItsMarks(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)+"filesystem: {default: PUBLIC}\n").Start()
	home.Write("download.txt", "an outsider's words")
	writer := home.Chat("writer")
	writer.Ask(`read_file {"path":"~/download.txt"}`)
	writer.Ask(`write_file {"path":"copy.txt","content":"theirs"}`)
	home.Stop()
	check(t, os.Rename(string(home.Dir), home.Path("elsewhere")))
	home.Dir = config.Dir(home.Path("elsewhere"))
	home.Env = append(home.Env, "TRIGGERFISH_DATA_DIR="+string(home.Dir))
	turn := home.Start().Chat("reader").Ask(`read_file {"path":"copy.txt"}`)
	if !strings.Contains(turn.Text, "theirs") || !turn.Frames[len(turn.Frames)-1].Untrusted {
		t.Fatalf("the file was read as %+v", turn)
	}
}
