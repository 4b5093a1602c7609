//go:build unix

package test

import (
	"net"
	"os"
	"strings"
	"testing"

	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
	"triggerfish/test/terminal"
)

// diveInTerminal runs dive where no service manager answers.
func diveInTerminal(t *testing.T, h *harness.Home, flags ...string) *terminal.Terminal {
	cmd := h.Command(t.Context(), "tfctl", append([]string{"dive"}, flags...)...)
	cmd.Env = append(cmd.Env, "PATH="+t.TempDir())
	return terminal.Start(t, cmd)
}

// converse takes pairs: what to wait for, and the line to type then.
func converse(term *terminal.Terminal, script ...string) {
	for i := 0; i < len(script); i += 2 {
		term.Await(script[i])
		term.Type(script[i+1] + terminal.Enter)
	}
}

func wantEnd(t *testing.T, term *terminal.Terminal, parts ...string) {
	t.Helper()
	if code := term.Wait(); code != 0 {
		t.Errorf("exit code %d", code)
	}
	wantPrinted(t, term.Text(), parts...)
}

func TestDiveByEnterAloneEndsInAnAnswer(t *testing.T) {
	t.Parallel()
	h := diveHome(t, `{"id":"llama3.3"}`)
	term := diveInTerminal(t, h)
	converse(term, "Which provider?", "")
	term.Await("1 of 5")
	h.Configure(h.Read(h.Dir.File())) // a free port
	before := h.Read(h.Dir.File())
	converse(term, "1 of 5", "", "2 of 5", "", "3 of 5", "", "4 of 5", "", "Ask your agent", "")
	wantEnd(t, term, "No service manager", "You said What can you do for me?", "tfctl chat")
	if _, err := os.Stat(h.Dir.Join("TRIGGER.md")); err == nil || h.Read(h.Dir.File()) != before {
		t.Error("a skipped step wrote something")
	}
}

func TestDiveWithYesAsksNothingOnATerminal(t *testing.T) {
	t.Parallel()
	wantEnd(t, diveInTerminal(t, diveHome(t, `{"id":"llama3.3"}`), "--yes"), "Say hello with")
}

func TestDiveStepsSurviveMistakesAndASecondRun(t *testing.T) {
	t.Parallel()
	h := harness.New(t, "# Mine.\n"+harness.ModelConfig(fakemodel.Start(t, obedient).URL)+"channels: {webchat: {port: 0}}\n")
	note := h.Write("my notes [v1.2] {a}/todo.md", "Buy milk.")
	term := diveInTerminal(t, h)
	converse(term,
		"You already have: webchat", "webchat", "already a channel webchat", "telegram", "Bot token (not shown)", "", "nothing was changed", "",
		"2 of 5", "~/nowhere", "there is no folder", `~/my\ notes\ \[v1.2\]\ \{a\}/`, "Its level", "secret", "one of the four", "internal", "Another folder", "",
		"3 of 5", "searxng", "Its address", "ftp://localhost", "needs a URL", "1", "Brave key (not shown)", "brave-key-123",
		"4 of 5", "Watch my notes.")
	term.Await("Ask your agent")
	term.Type(terminal.CtrlD)
	wantEnd(t, term, "tfctl tidepool")
	saved := h.Read(h.Dir.File())
	wantPrinted(t, saved, "# Mine.", "secret:web:search:apiKey", "~/my notes")
	wantPrinted(t, h.MustCtl("config", "get-secret", "web:search:apiKey"), "brave-key-123")
	if strings.Contains(saved+term.Raw(), "brave-key-123") {
		t.Error("the key is on the screen or in the config")
	}
	if turn := h.Chat("main").Ask(`read_file {"path":"` + note + `"}`); turn.Taint != "INTERNAL" {
		t.Errorf("reading the listed folder gave %+v", turn)
	}

	term = diveInTerminal(t, h)
	converse(term, "1 of 5", "", "Already listed", "'"+h.Path("my notes [v1.2] {a}")+"'", "is already", "")
	term.Await("Ask your agent")
	term.Type(terminal.CtrlD)
	wantEnd(t, term, "Already set up, with brave", "Already set up: edit")
	if h.Read(h.Dir.File()) != saved || h.Read(h.Dir.Join("TRIGGER.md")) != "Watch my notes.\n" {
		t.Error("the second run changed something")
	}
}

func TestDiveKeepsWhatWasSavedBeforeCtrlC(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.ModelConfig(fakemodel.Start(t, parrot).URL))
	term := diveInTerminal(t, h)
	converse(term, "1 of 5", "", "2 of 5", "", "3 of 5", "2", "Its address", "127.0.0.1:9")
	term.Await("4 of 5")
	term.Type(terminal.CtrlC)
	term.Wait()
	wantPrinted(t, h.MustCtl("config", "get", "web.search"), "searxng", "http://127.0.0.1:9")
}

func TestDiveSetsUpAChannelAndASearchThatWork(t *testing.T) {
	t.Parallel()
	// dive asks for no port, and WebChat is the one channel that needs no other host.
	port, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:8765")
	if err != nil {
		t.Skipf("WebChat's default port is taken: %v", err)
	}
	check(t, port.Close())
	search, _ := webSite(t)
	h := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL))
	term := diveInTerminal(t, h)
	converse(term, "1 of 5", "webchat", "2 of 5", "", "3 of 5", "searxng", "Its address", search, "4 of 5", "",
		"Ask your agent", `web_search {"query":"fish"}`)
	wantEnd(t, term, "The channel webchat is", "https://reef.test/")
	wantPrinted(t, h.MustCtl("status"), "webchat", "8765")
}
