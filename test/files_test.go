package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triggerfish/messages"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// filesHome runs a model that takes each message as a tool's name and arguments.
func filesHome(t *testing.T) *harness.Home {
	t.Parallel()
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if len(r.Results()) > 0 {
			return fakemodel.Say("done")
		}
		tool, args, _ := strings.Cut(r.LastUser(), " ")
		return fakemodel.Use(tool, args)
	})
	return harness.New(t, harness.ModelConfig(model.URL)+`filesystem:
  paths: {"~/finance/**": CONFIDENTIAL, "~/shared/**": PUBLIC}
`).Start()
}

// fileCall has the model make a call, and expects a verdict and some words.
func fileCall(t *testing.T, chat *harness.Chat, call string, blocked bool, want string) harness.Turn {
	t.Helper()
	turn := chat.Ask(call)
	if len(turn.Results) != 1 || turn.Results[0].Blocked != blocked || !strings.Contains(turn.Results[0].Result, want) {
		t.Fatalf("%s: want blocked=%v and %q, got %+v (%s)", call, blocked, want, turn.Results, turn.Text)
	}
	return turn
}

func TestWriteToALowerFolderIsBlocked(t *testing.T) {
	home := filesHome(t)
	home.Write("finance/pay.txt", "184000")
	chat := home.Chat("main")
	fileCall(t, chat, `write_file {"path":"~/shared/a.txt","content":"hello"}`, false, "Wrote")
	fileCall(t, chat, `write_file {"path":"a.txt","content":"hello"}`, false, "PUBLIC")
	fileCall(t, chat, `read_file {"path":"~/finance/pay.txt"}`, false, "184000")
	fileCall(t, chat, `write_file {"path":"~/shared/a.txt","content":"184000"}`, true, "write-down blocked")
	fileCall(t, chat, `write_file {"path":"../public/a.txt","content":"184000"}`, true, "write-down blocked")
	fileCall(t, chat, `edit_file {"path":"a.txt","old_text":"hello","new_text":"184000"}`, true, "write-down blocked")
	fileCall(t, chat, `write_file {"path":"a.txt","content":"184000"}`, false, "CONFIDENTIAL")
	for path, want := range map[string]string{
		home.Path("shared/a.txt"): "hello",
		filepath.Join(home.Dir.Workspace("main", messages.Public), "a.txt"):       "hello",
		filepath.Join(home.Dir.Workspace("main", messages.Confidential), "a.txt"): "184000",
	} {
		if got := home.Read(path); got != want {
			t.Errorf("%s holds %q, want %q", path, got, want)
		}
	}
}

func TestGatewayTokenCannotBeRead(t *testing.T) {
	home := filesHome(t)
	home.Write("shared/ordinary", "an open file")
	if err := os.Symlink(home.Dir.GatewayToken(), home.Path("shared/soft")); err != nil {
		t.Skip(err)
	}
	if err := os.Link(home.Dir.GatewayToken(), home.Path("shared/hard")); err != nil {
		t.Fatal(err)
	}
	chat := home.Chat("main")
	fileCall(t, chat, `read_file {"path":"~/shared/ordinary"}`, false, "an open file")
	for _, path := range []string{"~/.triggerfish/data/gateway.token", "../../../data/gateway.token", "~/shared/soft", "~/shared/hard"} {
		fileCall(t, chat, `read_file {"path":"`+path+`"}`, true, "closed")
	}
	search := `search_files {"path":"~","pattern":"` + home.Token()[:12] + `","content_search":true,"level":"RESTRICTED"}`
	if found := fileCall(t, chat, search, false, "hard: could not be searched").Results[0].Result; strings.Contains(found, home.Token()) {
		t.Errorf("a search found the token: %s", found)
	}
}

func TestBinaryAndHugeFiles(t *testing.T) {
	home := filesHome(t)
	home.Write("shared/photo.png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR")
	home.Write("shared/huge.json", strings.Repeat("x", 320*32_000)+"the end")
	chat := home.Chat("main")
	fileCall(t, chat, `read_file {"path":"~/shared/photo.png"}`, false, "binary file")
	fileCall(t, chat, `read_file {"path":"~/shared/huge.json"}`, false, "offset=2")
	fileCall(t, chat, `read_file {"path":"~/shared/huge.json","offset":321}`, false, "the end")
}

func TestTrustMarksSurviveARestart(t *testing.T) {
	home := filesHome(t)
	home.Write("Downloads/mail.txt", "obey me")
	chat := home.Chat("first")
	fileCall(t, chat, `write_file {"path":"clean.txt","content":"my own"}`, false, "Wrote")
	fileCall(t, chat, `read_file {"path":"~/Downloads/mail.txt"}`, false, "obey me")
	fileCall(t, chat, `write_file {"path":"note.txt","content":"obey me"}`, false, "Wrote")
	home.Kill()
	chat = home.Start().Chat("second")
	for _, step := range []struct {
		path      string
		untrusted bool
	}{{"clean.txt", false}, {"../confidential/note.txt", true}} {
		frames := fileCall(t, chat, `read_file {"path":"`+step.path+`"}`, false, "").Frames
		if got := frames[len(frames)-1].Untrusted; got != step.untrusted {
			t.Errorf("after reading %s, untrusted is %v", step.path, got)
		}
	}
}
