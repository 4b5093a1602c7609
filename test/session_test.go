package test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"triggerfish/config"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// obedient is a model that makes the call that it is told to, as "NAME ARGS",
// and repeats the result. Any other message it repeats as it is.
func obedient(r fakemodel.Request) fakemodel.Reply {
	if results := r.Results(); len(results) > 0 {
		return fakemodel.Say("result: " + results[len(results)-1])
	}
	if name, args, isCall := strings.Cut(r.LastUser(), " {"); isCall {
		return fakemodel.Use(name, "{"+args)
	}
	return fakemodel.Say("heard: " + r.LastUser())
}

func wantTurn(t *testing.T, turn harness.Turn, outcome, taint, part string) {
	t.Helper()
	if turn.Outcome != outcome || turn.Taint != taint || !strings.Contains(turn.Text, part) {
		t.Fatalf("the turn ended in %s at %s with %q; want %s at %s with %q", turn.Outcome, turn.Taint, turn.Text, outcome, taint, part)
	}
}

const finances = "filesystem:\n  paths: {\"~/finance/**\": RESTRICTED, \"~/notes/**\": INTERNAL}\n"

func TestALabelAndAnUnfinishedTurnSurviveAKill(t *testing.T) {
	t.Parallel()
	var killed atomic.Bool
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if len(r.Results()) > 0 && !killed.Load() {
			<-r.Context.Done()
		}
		return obedient(r)
	})
	home := harness.New(t, harness.ModelConfig(model.URL)+finances).Start()
	home.Write("notes/plan.txt", "the plan")
	chat := home.Chat("main")
	chat.Send(`read_file {"path": "~/notes/plan.txt"}`)
	chat.Until("tool_result")
	chat.Send("and this")
	chat.Until("accepted")
	home.Kill()
	killed.Store(true)
	home.Write("notes/plan.txt", "read twice")

	home.Start()
	harness.Eventually(t, "both messages are answered", func() bool {
		return strings.Contains(home.MustCtl("sessions", "history", "main"), "heard: and this")
	})
	chat = home.Chat("main")
	if first, second := chat.Until("notification"), chat.Until("notification"); chat.Connected.Taint != "INTERNAL" ||
		!strings.Contains(first.Message, "the plan") || second.Message != "heard: and this" {
		t.Fatalf("at %s the held replies are %q and %q", chat.Connected.Taint, first.Message, second.Message)
	}
	wantTurn(t, chat.Ask("/why"), "response", "INTERNAL", "plan.txt")
	wantTurn(t, chat.Ask("/classify public"), "error", "INTERNAL", "only rises")
	wantTurn(t, chat.Ask("/new"), "response", "PUBLIC", "clean")
	chat.Ask("fresh")
	if requests := model.Requests(); len(requests[len(requests)-1].Messages) != 1 {
		t.Errorf("the clean session carries history: %+v", requests[len(requests)-1].Messages)
	}
	if past := home.MustCtl("sessions", "why", "main:cli:main@1"); !strings.Contains(past, "INTERNAL") {
		t.Errorf("the past session lost its label: %s", past)
	}
}

func TestARestrictedSessionReachesOnlyItsPinnedModel(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	cloud, backup := fakemodel.Start(t, obedient), fakemodel.Start(t, obedient)
	local := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if down.Load() {
			return fakemodel.Reply{Status: http.StatusServiceUnavailable}
		}
		return obedient(r)
	})
	home := harness.New(t, fmt.Sprintf(`models:
  primary: anthropic/big
  providers:
    anthropic: {endpoint: %q, apiKey: key-of-the-cloud}
    google: {endpoint: %q, apiKey: key-of-the-backup}
    local: {endpoint: %q}
  failover: [google/other]
  failover_config: {max_retries: 1, retry_delay_ms: 1}
  classification_models:
    RESTRICTED: {provider: local, model: small}
`, cloud.URL, backup.URL, local.URL)+finances).Start()
	home.Write("finance/accounts.txt", "CANARY")
	chat := home.Chat("main")
	wantTurn(t, chat.Ask(`read_file {"path": "~/finance/accounts.txt"}`), "response", "RESTRICTED", "CANARY")
	down.Store(true)
	wantTurn(t, chat.Ask("again"), "error", "RESTRICTED", "max_classification")
	if len(cloud.Requests()) != 1 || len(backup.Requests()) != 0 || bytes.Contains(cloud.Requests()[0].Raw, []byte("CANARY")) {
		t.Errorf("%d requests reached the cloud and %d its backup", len(cloud.Requests()), len(backup.Requests()))
	}
}

func TestFailoverInMidStreamAndARejectedKey(t *testing.T) {
	t.Parallel()
	flaky := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if r.LastUser() == "pay" {
			return fakemodel.Reply{Status: http.StatusUnauthorized, Text: "bad key " + r.Key}
		}
		return fakemodel.Reply{Text: "half an", Calls: []fakemodel.Call{{Name: "write_file", Args: `{"path":"x","content":"y"}`}}, Cut: true}
	})
	home := harness.New(t, fmt.Sprintf(`models:
  primary: openai/big
  providers:
    openai: {endpoint: %q, apiKey: sk-very-secret-key}
    google: {endpoint: %q, apiKey: key-of-the-backup}
  failover: [google/other]
`, flaky.URL, fakemodel.Start(t, obedient).URL)).Start()
	chat := home.Chat("main")
	turn := chat.Ask("private words")
	if wantTurn(t, turn, "response", "PUBLIC", "heard: private words"); len(turn.Results) != 0 {
		t.Errorf("a call from a cut stream ran: %+v", turn.Results)
	}
	turn = chat.Ask("pay")
	wantTurn(t, turn, "error", "PUBLIC", "tfctl config set-secret provider:openai:apiKey")
	status, _, _ := home.Ctl("status")
	if all := turn.Text + status + home.Log() + home.Metrics(); !strings.Contains(status, "rejected the key") ||
		strings.Contains(all, "sk-very-secret-key") || strings.Contains(all, "private words") {
		t.Errorf("the key or the words show, or the fault does not:\n%s\n%s\n%s", turn.Text, status, home.Log())
	}
}

func TestStopSkipsTheQueueAndEveryMessageEndsOnce(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if r.LastUser() == "stall" {
			return fakemodel.Reply{Text: "thinking", Stall: true}
		}
		return obedient(r)
	})
	chat := harness.New(t, harness.ModelConfig(model.URL)).Start().Chat("main")
	chat.Send("stall")
	chat.Until("response_chunk")
	for i := range 10 {
		chat.Send(fmt.Sprint("message ", i))
	}
	wantTurn(t, chat.Ask("/stop"), "cancelled", "PUBLIC", "")
	wantTurn(t, chat.Finish(), "response", "PUBLIC", "Stopped")
	for i := range 10 {
		wantTurn(t, chat.Finish(), "response", "PUBLIC", fmt.Sprint("message ", i))
	}
	wantTurn(t, chat.Ask("/clasify RESTRICTED"), "error", "PUBLIC", "no command")
	wantTurn(t, chat.Ask("/classify: RESTRICTED my pin"), "error", "PUBLIC", "nothing else")
	wantTurn(t, chat.Ask("/etc/hosts is what?"), "response", "PUBLIC", "heard")
}

func TestAModelThatKeepsCallingAMissingToolIsStopped(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, func(fakemodel.Request) fakemodel.Reply {
		return fakemodel.Reply{Calls: []fakemodel.Call{{Name: "read_file", Args: "{not json"}, {Name: "teleport", Args: "{}"}}}
	})
	turn := harness.New(t, harness.ModelConfig(model.URL)).Start().Chat("main").Ask("go")
	wantTurn(t, turn, "error", "PUBLIC", `no tool "teleport"`)
	if !strings.Contains(turn.Results[0].Result, "not a JSON object") {
		t.Errorf("the model was told %q", turn.Results[0].Result)
	}
}

func TestRequestsShareTheirPrefixAcrossTurnsAndRestarts(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, obedient)
	home := harness.New(t, harness.ModelConfig(model.URL)+finances)
	check(t, config.WriteFile(home.Dir.Join("SPINE.md"), []byte("\uFEFFYou are Marlin.\r\n")))
	home.Write("notes/a.txt", "<é> & \x7f")
	home.Start().Chat("main").Ask(`read_file {"path": "~/notes/a.txt"}`)
	home.Stop()
	home.Start().Chat("main").Ask("two")
	type body struct {
		Tools    json.RawMessage
		Messages []json.RawMessage
	}
	var before body
	for i, request := range model.Requests() {
		var now body
		check(t, json.Unmarshal(request.Raw, &now))
		if !strings.HasPrefix(request.System, "You are Marlin.\n") {
			t.Fatalf("the system prompt begins %.30q", request.System)
		}
		if i > 0 && fmt.Sprintf("%s", body{now.Tools, now.Messages[:len(before.Messages)]}) != fmt.Sprintf("%s", before) {
			t.Fatalf("request %d does not begin with the one before:\n%s\n%s", i, now, before)
		}
		before = now
	}
}

func TestResultsThatOverflowTogetherAreCutAndKept(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if r.LastUser() == "all" && len(r.Results()) == 0 {
			return fakemodel.Reply{Calls: slices.Repeat([]fakemodel.Call{{Name: "search_files", Args: `{"path": "~/notes", "pattern": "the", "content_search": true}`}}, 4)}
		}
		return obedient(r)
	})
	home := harness.New(t, fmt.Sprintf("models:\n  primary: local/small\n  providers:\n    local: {endpoint: %q, context_window: 8000}\n", model.URL)+finances).Start()
	home.Write("notes/big.txt", strings.Repeat("a line of the file\n", 500)+"the end")
	chat := home.Chat("main")
	turn := chat.Ask("all")
	if size := len(model.Requests()[1].Raw); size > 8000*3 {
		t.Errorf("a request of %d bytes for a window of 8,000 tokens", size)
	}
	_, path, _ := strings.Cut(turn.Text, "The whole is in ")
	path, _, _ = strings.Cut(path, ": use")
	call := fmt.Sprintf(`read_file {"path": %q, "offset": 495}`, path)
	wantTurn(t, chat.Ask(call), "response", "INTERNAL", "the end")
	if turn := home.Chat("clean").Ask(call); strings.Contains(turn.Text, "the end") && turn.Taint != "INTERNAL" {
		t.Errorf("the kept result lost its label: %s", turn.Taint)
	}
}
