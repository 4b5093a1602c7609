//go:build unix

package test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
	"triggerfish/test/terminal"
)

// pastReadingTime is a pause after which a key counts for an approval.
const pastReadingTime = 600 * time.Millisecond

func chatScreen(t *testing.T, h *harness.Home) *terminal.Terminal {
	t.Helper()
	term := terminal.Start(t, h.Command(t.Context(), "tfctl", "chat"))
	term.Await("fake/fake-model")
	return term
}

func chatHome(t *testing.T, script func(fakemodel.Request) fakemodel.Reply, config string) (*harness.Home, *fakemodel.Server) {
	t.Helper()
	model := fakemodel.Start(t, script)
	return harness.New(t, harness.ModelConfig(model.URL)+config).Start(), model
}

func wantOnce(t *testing.T, term *terminal.Terminal, parts ...string) {
	t.Helper()
	text := term.Text()
	for _, part := range parts {
		if n := strings.Count(text, part); n != 1 {
			t.Fatalf("%q is there %d times:\n%s", part, n, text)
		}
	}
}

func TestChatScreenStreamsALongAnswerIntoTheScrollback(t *testing.T) {
	t.Parallel()
	var answer strings.Builder
	var marks []string
	for i := range 500 {
		marks = append(marks, fmt.Sprintf("item%d.", i))
		fmt.Fprintf(&answer, "- **%s** one two three four five six seven eight\n", marks[i])
	}
	h, _ := chatHome(t, func(fakemodel.Request) fakemodel.Reply { return fakemodel.Say(answer.String() + "\nThe end") }, "")
	term := chatScreen(t, h)
	term.Type("go" + terminal.Enter)
	term.Await("The end")
	term.AwaitGone("Esc stops")
	term.Type(terminal.CtrlD)
	if code := term.Wait(); code != 0 {
		t.Errorf("exit %d", code)
	}
	wantOnce(t, term, append(marks, "› go", "• item7. one", "The end")...)
	if text := term.Text(); strings.Contains(text, "PUBLIC") || strings.Contains(term.Raw(), "\x1b[?1049h") {
		t.Errorf("the status line stayed behind, or the chat was not inline:\n%s", text)
	}
}

func TestChatScreenKeepsEscapesAsText(t *testing.T) {
	t.Parallel()
	h, _ := chatHome(t, func(r fakemodel.Request) fakemodel.Reply {
		if len(r.Results()) == 0 {
			return fakemodel.Use("read_file", `{"path":"~/a\u001b]0;title\u0007.txt"}`)
		}
		return fakemodel.Say("\x1b]0; title\a &#27;]0;title&#7; &#x202e; [a](http://e.example/&#27;]0;title)\n\n|a|\n|-|\n|&#27;]0;title|\n\nFinished")
	}, "")
	term := chatScreen(t, h)
	term.Paste("\x1b]0;title\a")
	term.Type("go" + terminal.Enter)
	term.Await("Finished")
	if raw := term.Raw(); strings.Contains(raw, "\x1b]0;") || strings.Contains(raw, "\u202e") {
		t.Errorf("an escape reached the terminal: %q", raw)
	}
}

func TestChatScreenEditsRecallsAndCompletes(t *testing.T) {
	t.Parallel()
	h, model := chatHome(t, parrot, "")
	h.MustCtl("ask", "earlier words")
	term := chatScreen(t, h)
	term.Await("You said earlier words")
	term.Type(terminal.Up + terminal.CtrlJ + "and more" + terminal.Enter)
	term.Await("You said earlier words\n  and more")

	term.Paste(strings.Repeat("\tcode\r\n", 20) + "last")
	term.Await("[text 1: 21 lines]")
	term.Type(terminal.Enter)
	harness.Eventually(t, "the paste is sent", func() bool { return len(model.Requests()) == 3 })
	if got := model.Requests()[2].LastUser(); got != strings.Repeat("\tcode\n", 20)+"last" {
		t.Errorf("the paste arrived as %q", got)
	}

	term.Resize(50, 20)
	term.Type("/cl")
	term.Await("/classify LEVEL")
	term.Type(terminal.Tab + "r" + terminal.Tab + terminal.Enter)
	term.Await("RESTRICTED  fake/fake-model")
	term.Type(strings.Repeat("word ", 12) + "end" + terminal.Enter)
	term.Await("You said" + strings.Repeat(" word", 7) + "\n  word")
}

func TestChatScreenShowsRisesBlocksAndTheLevelsModel(t *testing.T) {
	t.Parallel()
	h, _ := chatHome(t, func(r fakemodel.Request) fakemodel.Reply {
		return []fakemodel.Reply{
			fakemodel.Use("read_file", `{"path":"~/plan.txt"}`),
			fakemodel.Use("write_file", `{"path":"~/open/leak.txt","content":"x"}`),
			fakemodel.Say("Finished"),
		}[len(r.Results())]
	}, "  classification_models:\n    CONFIDENTIAL: {provider: fake, model: careful}\nfilesystem: {paths: {\"~/open/**\": PUBLIC}}\n")
	h.Write("plan.txt", "the plan")
	term := chatScreen(t, h)
	term.Type("go" + terminal.Enter)
	for _, shown := range []string{"→ read_file", "▲ now CONFIDENTIAL", "BLOCKED", "Finished", "CONFIDENTIAL  untrusted  fake/careful"} {
		term.Await(shown)
	}
}

func TestChatScreenQueuesStopsAndReconnects(t *testing.T) {
	t.Parallel()
	h, model := chatHome(t, func(r fakemodel.Request) fakemodel.Reply {
		return fakemodel.Reply{Text: "Heard " + r.LastUser() + " ", Stall: r.LastUser() == "stall"}
	}, "")
	term := chatScreen(t, h)
	term.Type("stall" + terminal.Enter)
	term.Await("Heard stall")
	term.Type("second" + terminal.Enter + "/status" + terminal.Enter)
	term.Await("Clearance")
	term.Await("next: second")
	term.Type("/classify nonsense" + terminal.Enter + "secret" + terminal.Enter)
	term.Await("next: secret")
	term.Type(terminal.Esc)
	for _, shown := range []string{"(stopped)", "Heard second", "takes one level", "› secret"} {
		term.Await(shown)
	}
	if sent := len(model.Requests()); sent != 2 {
		t.Fatalf("%d model calls: the message behind a failed /classify must come back unsent", sent)
	}

	h.Kill()
	term.Await("The daemon is not running")
	term.Type(" no more")
	h.Start()
	term.AwaitGone("The daemon is not running")
	term.Type(terminal.Enter)
	term.Await("Heard secret no more")
	wantOnce(t, term, "Heard stall", "› second")
}

func TestChatApprovalTakesNoKeyMeantForSomethingElse(t *testing.T) {
	t.Parallel()
	const args = `{"path":"~/out.txt","content":"*a*  &amp; b"}`
	typed := make(chan struct{})
	h, _ := chatHome(t, func(r fakemodel.Request) fakemodel.Reply {
		if len(r.Results()) > 0 {
			return fakemodel.Say("Finished")
		}
		select {
		case <-typed:
		case <-r.Context.Done():
		}
		return fakemodel.Use("write_file", args)
	}, "tool_approval: [write_file]\n")
	term := chatScreen(t, h)
	term.Type("go" + terminal.Enter + "yes")
	term.Await("› yes")
	close(typed)
	term.Await("┃   write_file " + args)
	time.Sleep(pastReadingTime)
	term.Type(terminal.Enter)
	term.Await("does not count")
	if len(approvalsWaiting(h)) != 1 {
		t.Fatal("a word typed before the question answered it")
	}
	term.Type("a draft" + terminal.Tab + "y" + terminal.Enter)
	term.Await("Finished")
	term.Await("› a draft")
	if _, err := os.Stat(h.Path("out.txt")); err != nil {
		t.Error(err)
	}
}

func TestApprovalsInPlainText(t *testing.T) {
	t.Parallel()
	const write = `write_file {"path":"~/out.txt","content":"x"}`
	for _, args := range [][]string{{"ask", write}, {"chat"}} {
		for answer, runs := range map[string]bool{"y": true, "n": false} {
			t.Run(args[0]+" "+answer, func(t *testing.T) {
				t.Parallel()
				h, _ := chatHome(t, obedient, "")
				h.Env = append(h.Env, "NO_COLOR=1")
				term := terminal.Start(t, h.Command(t.Context(), "tfctl", args...))
				if args[0] == "chat" {
					converse(term, "[PUBLIC] ›", write)
				}
				term.Await("Type y or n")
				time.Sleep(pastReadingTime)
				term.Type(answer + terminal.Enter)
				term.Await("result:")
				if _, err := os.Stat(h.Path("out.txt")); (err == nil) != runs {
					t.Errorf("the file: %v\n%s", err, term.Text())
				}
			})
		}
	}
}

func TestChatScreenOpensWithWhatArrivedMeanwhile(t *testing.T) {
	t.Parallel()
	left := make(chan struct{})
	h, _ := chatHome(t, func(r fakemodel.Request) fakemodel.Reply {
		select {
		case <-left:
		case <-r.Context.Done():
		}
		return parrot(r)
	}, "")
	term := chatScreen(t, h)
	term.Type("slow" + terminal.Enter + "/status" + terminal.Enter)
	term.Await("Clearance")
	term.Type(terminal.CtrlD)
	term.Wait()
	close(left)
	harness.Eventually(t, "the answer is stored", func() bool { return strings.Contains(h.MustCtl("sessions", "history"), "You said slow") })
	term = chatScreen(t, h)
	term.Await("while you were away")
	wantOnce(t, term, "› slow", "You said slow")
}

func TestWithoutColourTheTerminalGetsPlainText(t *testing.T) {
	t.Parallel()
	h, _ := chatHome(t, parrot, "")
	h.Env = append(h.Env, "NO_COLOR=1")
	term := chatScreen(t, h)
	term.Await("[PUBLIC] ›")
	term.Type("**hi**" + terminal.Enter)
	term.Await("You said **hi**\n[PUBLIC] ›")
	term.Type(terminal.CtrlD)
	if code := term.Wait(); code != 0 || strings.Contains(term.Raw(), "\x1b") {
		t.Errorf("exit %d after %q", code, term.Raw())
	}
}

func TestCtlAsksTheTerminalNothingAtStart(t *testing.T) {
	h := harness.New(t, "") // not parallel: a program that was just written cannot be run while others fork
	if err := os.Chmod(h.Write("bin/tmux", "#!/bin/sh\n: > \"$HOME/asked\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	h.Env = append(h.Env, "TMUX="+h.Path("socket"), "TERM=tmux-256color", "PATH="+h.Path("bin"))
	term := terminal.Start(t, h.Command(t.Context(), "tfctl", "version"))
	term.Wait()
	if _, err := os.Stat(h.Path("asked")); err == nil || strings.Contains(term.Raw(), "\x1b") {
		t.Errorf("tfctl ran tmux (%v) or wrote an escape: %q", err == nil, term.Raw())
	}
}
