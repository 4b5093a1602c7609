package test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"triggerfish/messages"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func parrot(r fakemodel.Request) fakemodel.Reply { return fakemodel.Say("You said " + r.LastUser()) }

func wantCtlFailure(t *testing.T, h *harness.Home, want string, args ...string) {
	t.Helper()
	_, stderr, code := h.Ctl(args...)
	if code == 0 {
		t.Errorf("tfctl %q succeeded", args)
	}
	wantPrinted(t, stderr, want)
}

// diveHome has no config, and its only Ollama and LM Studio are one fake with these models.
func diveHome(t *testing.T, models string) *harness.Home {
	t.Helper()
	target, err := url.Parse(fakemodel.Start(t, parrot).URL)
	if err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/", httputil.NewSingleHostReverseProxy(target))
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, `{"data":[%s]}`, models) })
	local := httptest.NewServer(mux)
	t.Cleanup(local.Close)
	h := harness.New(t, "")
	h.Env = append(h.Env, "OLLAMA_HOST="+local.Listener.Addr().String(), "LMSTUDIO_HOST="+local.URL)
	return h
}

func TestDiveFindsALocalModelAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	h := diveHome(t, `{"id":"nomic-embed-text"},{"id":"qwen3:8b"},{"id":"llama3.3"}`)
	h.Write(h.Dir.Join("SPINE.md"), "Mine.")
	wantPrinted(t, h.MustCtl("dive", "--yes"), "ollama/qwen3:8b")
	wantPrinted(t, h.Read(h.Dir.Join("SPINE.md")), "Mine.")
	wantCtlFailure(t, h, "--force", "dive", "--yes")

	stdout, stderr, _ := h.CtlStdin("lmstudio\n2\n", "dive", "--force")
	wantPrinted(t, stdout+stderr, "lmstudio/llama3.3", "The model answers")
	if backups, _ := os.ReadDir(h.Dir.Join("backups")); len(backups) != 2 {
		t.Errorf("backups: %v", backups)
	}
	h.Configure(h.Read(h.Dir.File()))
	wantPrinted(t, h.MustCtl("ask", "hello"), "You said hello")
}

func TestDiveTriesANamedModelOnAServerThatListsNone(t *testing.T) {
	t.Parallel()
	wantPrinted(t, diveHome(t, "").MustCtl("dive", "--yes", "--endpoint", fakemodel.Start(t, parrot).URL+"/unlisted", "--model", "mine"), "The model answers")
}

func TestDiveReachesARunningDaemon(t *testing.T) {
	t.Parallel()
	h := diveHome(t, `{"id":"llama3.3"}`)
	h.Configure(harness.ModelConfig(fakemodel.Start(t, parrot).URL))
	h.Start()
	stdout, stderr, _ := h.Ctl("dive", "--yes", "--force")
	wantPrinted(t, stdout+stderr, "picked it up", "new address applies after")
	stdout, _, _ = h.Ctl("status")
	wantPrinted(t, stdout, "ollama/llama3.3", "the gateway is still on "+h.Address())
}

func TestDiveKeepsAKeyOnlyIfItWorks(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if r.Key != "good-key" {
			return fakemodel.Reply{Status: http.StatusUnauthorized, Text: "no"}
		}
		return parrot(r)
	})
	h := diveHome(t, "")
	wantCtlFailure(t, h, "no model was found", "dive", "--yes")
	dive := []string{"dive", "--yes", "--provider", "OpenAI", "--endpoint", model.URL}
	wantCtlFailure(t, h, "OPENAI_API_KEY", dive...)
	h.Env = append(h.Env, "OPENAI_API_KEY=bad-key")
	wantCtlFailure(t, h, "rejected the key", dive...)
	if left, _ := os.ReadDir(string(h.Dir)); len(left) > 0 {
		t.Errorf("a failed dive left %v", left)
	}

	h.Env = append(h.Env, "OPENAI_API_KEY=good-key")
	if strings.Contains(h.MustCtl(dive...)+h.Read(h.Dir.File()), "good-key") {
		t.Error("the key is on the screen or in the config")
	}
	h.Env = append(h.Env, "OPENAI_API_KEY=")
	h.Configure(h.Read(h.Dir.File()))
	wantPrinted(t, h.MustCtl("ask", "hello"), "You said hello")
}

func TestCtlStartsAndStopsOneDaemon(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.ModelConfig(fakemodel.Start(t, parrot).URL))
	wantCtlFailure(t, h, "tfctl start", "status")
	other := h.Command(t.Context(), "tfctl", "start")
	if err := other.Start(); err != nil {
		t.Fatal(err)
	}
	h.MustCtl("start")
	if err := other.Wait(); err != nil {
		t.Errorf("the other start: %v", err)
	}
	var before, after messages.Status
	h.CtlJSON(&before, "status")
	h.MustCtl("restart")
	h.CtlJSON(&after, "status")
	if before.PID == after.PID {
		t.Errorf("pid %d outlived a restart", before.PID)
	}
	h.Write(h.Dir.File(), h.Read(h.Dir.File())+"bogus: 1\n")
	wantCtlFailure(t, h, "nothing was stopped", "restart")
	wantPrinted(t, h.MustCtl("status"), "fake/fake-model")
	wantPrinted(t, h.MustCtl("stop")+h.MustCtl("stop"), "has stopped", "not running")
}

func TestCtlStartShowsWhyTheDaemonDied(t *testing.T) {
	t.Parallel()
	h := harness.New(t, "")
	wantCtlFailure(t, h, "tfctl dive", "start")
	taken := httptest.NewServer(http.NotFoundHandler())
	defer taken.Close()
	h.Configure(harness.ModelConfig(taken.URL) + fmt.Sprintf("gateway: {port: %d}\n", taken.Listener.Addr().(*net.TCPAddr).Port))
	wantCtlFailure(t, h, "gateway.port", "start")
}

func TestAskTakesPipedInputAsUntrusted(t *testing.T) {
	t.Parallel()
	h := harness.New(t, harness.ModelConfig(fakemodel.Start(t, parrot).URL))
	stdout, stderr, _ := h.CtlStdin("\ufeffpiped \x1b[2Jwords\x1b]52;c;eA==\a\u009b\r\n", "ask", "--session", "review", "Summarise")
	wantPrinted(t, stdout, "Summarise", "piped words")
	history := h.MustCtl("sessions", "history", "review")
	wantPrinted(t, history, "user", "assistant", "piped words")
	if all := stdout + stderr + history + h.MustCtl("sessions", "history", "review", "--json"); strings.ContainsAny(all, "\x1b\a\r\u009b\ufeff") {
		t.Errorf("control characters were printed: %q", all)
	}
	wantPrinted(t, h.MustCtl("sessions", "why", "review"), "untrusted")
	var sessions []messages.SessionInfo
	if h.CtlJSON(&sessions, "sessions", "list"); len(sessions) != 1 || !sessions[0].Untrusted {
		t.Errorf("sessions: %+v", sessions)
	}
	wantCtlFailure(t, h, "nobody", "ask", "--agent", "nobody", "hello")
	wantCtlFailure(t, h, "missing", "sessions", "history", "missing")
}

func TestPipedChatShowsRisesAndBlocks(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if len(r.Results()) > 0 {
			return fakemodel.Say("Done with " + r.LastUser())
		}
		if r.LastUser() == "reading" {
			return fakemodel.Use("read_file", `{"path":"~/plan.txt"}`)
		}
		return fakemodel.Use("write_file", `{"path":"~/open/leak.txt","content":"x"}`)
	})
	h := harness.New(t, harness.ModelConfig(model.URL)+"filesystem: {paths: {\"~/open/**\": PUBLIC}}\n")
	h.Write("plan.txt", "the plan")
	stdout, stderr, code := h.CtlStdin("reading\r\n\nwriting", "chat")
	wantPrinted(t, stdout, "→ read_file", "▲ now CONFIDENTIAL", "write-down blocked", "Done with writing")
	if code != 0 || strings.Count(stdout, "Done with reading") != 1 {
		t.Errorf("exit %d:\n%s%s", code, stdout, stderr)
	}
}

func TestPipedChatStopsAtAFailedCommand(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, parrot)
	h := harness.New(t, harness.ModelConfig(model.URL))
	stdout, stderr, code := h.CtlStdin("/new\nhello\n/classify RESTRICTD\nmy secret\n", "chat")
	wantPrinted(t, stdout+stderr, "You said hello", "were not sent")
	if sent := len(model.Requests()); code != 1 || sent != 1 {
		t.Errorf("exit %d after %d model calls", code, sent)
	}
}

func TestChatOutlivesAStoppedTurnAndAKilledDaemon(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		return fakemodel.Reply{Text: "Heard " + r.LastUser() + "\n", Stall: r.LastUser() == "stall"}
	})
	h := harness.New(t, harness.ModelConfig(model.URL)).Start()
	chat := h.Command(t.Context(), "tfctl", "chat")
	keyboard, _ := chat.StdinPipe()
	output, _ := chat.StdoutPipe()
	if err := chat.Start(); err != nil {
		t.Fatal(err)
	}
	screen := bufio.NewScanner(output)
	after := func(typed, want string) {
		t.Helper()
		_, _ = io.WriteString(keyboard, typed)
		for screen.Scan() {
			if strings.Contains(screen.Text(), want) {
				return
			}
		}
		t.Fatalf("the chat ended before %q", want)
	}
	after("stall\n", "Heard stall")
	if err := chat.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	after("", "(stopped)")
	h.Kill()
	h.Start()
	after("", "went away")
	after("again\n", "Heard again")
	_ = keyboard.Close()
	if _ = chat.Wait(); chat.ProcessState.ExitCode() != 1 {
		t.Errorf("a piped chat with a stopped turn ended with %v", chat.ProcessState)
	}
}
