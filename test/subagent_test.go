package test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"triggerfish/messages"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// subagentCall hands on a task, with more arguments if there are any.
func subagentCall(task string, more ...string) string {
	return fmt.Sprintf(`subagent {%s}`, strings.Join(append(more, fmt.Sprintf(`"task": %q`, task)), ", "))
}

func isSubagent(r fakemodel.Request) bool { return strings.Contains(r.System, "You are a sub-agent") }

func TestASubagentReturnsItsResultWithItsLabel(t *testing.T) {
	home, model := crewHome(t, "", obedient)
	chat := home.Chat("main")
	chat.Ask("an earlier remark")
	wantTurn(t, chat.Ask(subagentCall(crewRead, `"model": "other/small"`)), "response", "CONFIDENTIAL", crewSecret)
	for _, r := range model.Requests() {
		if isSubagent(r) != (r.Model == "small") || isSubagent(r) && strings.Contains(string(r.Raw), "earlier remark") {
			t.Errorf("%s was asked %+v", r.Model, r.Messages)
		}
	}
}

func TestASealedSubagentAnswersThePersonAndLeavesItsParentAsItWas(t *testing.T) {
	for name, call := range map[string]string{
		"sealed": subagentCall(crewRead, `"sealed": true`), "spawned": fmt.Sprintf(`sessions_spawn {"task": %q}`, crewRead),
	} {
		t.Run(name, func(t *testing.T) {
			parentDone := make(chan struct{})
			home, model := crewHome(t, "", func(r fakemodel.Request) fakemodel.Reply {
				if isSubagent(r) {
					select {
					case <-parentDone:
					case <-r.Context.Done():
					}
				}
				return obedient(r)
			})
			chat := home.Chat("main")
			wantTurn(t, chat.Ask(call), "response", "PUBLIC", "Started")
			close(parentDone)
			wantNotified(t, chat, crewSecret)
			wantTurn(t, chat.Ask("and now?"), "response", "PUBLIC", "and now?")
			for _, r := range model.Requests() {
				if !isSubagent(r) && strings.Contains(string(r.Raw), crewSecret) {
					t.Errorf("the parent saw %+v", r.Messages)
				}
			}
		})
	}
}

func TestASubagentHasOnlyTheToolsThatItWasHanded(t *testing.T) {
	home, model := crewHome(t, "", obedient)
	chat := home.Chat("main")
	wantTurn(t, chat.Ask(subagentCall(crewRead, `"tools": ["memory_list"]`)), "response", "PUBLIC", "read_file")
	if r := model.Requests()[1]; !slices.Equal(r.Tools, []string{"memory_list"}) {
		t.Errorf("the sub-agent was offered %v", r.Tools)
	}
	wider := subagentCall(crewRead, `"tools": ["read_file"]`)
	wantTurn(t, chat.Ask(subagentCall(wider, `"tools": ["subagent"]`)), "response", "PUBLIC", `no tool "read_file" to hand on`)
	chat.Ask(subagentCall(subagentCall(crewRead), `"tools": ["subagent"]`))
	wantNoModelSaw(t, model, crewSecret)
}

func TestSubagentsAreBoundedInDepthAndNumber(t *testing.T) {
	home, _ := crewHome(t, "", func(r fakemodel.Request) fakemodel.Reply {
		if r.LastUser() == "linger" {
			<-r.Context.Done()
		}
		return obedient(r)
	})
	chat, deepest := home.Chat("main"), subagentCall(subagentCall(subagentCall("the bottom")))
	wantTurn(t, chat.Ask(deepest), "response", "PUBLIC", "heard: the bottom")
	wantTurn(t, chat.Ask(subagentCall(deepest)), "response", "PUBLIC", "at most 3 deep")
	const spawn = `sessions_spawn {"task": "linger"}`
	for range 16 {
		wantTurn(t, chat.Ask(spawn), "response", "PUBLIC", "Started")
	}
	wantTurn(t, chat.Ask(spawn), "response", "PUBLIC", "16 sub-agents")
	wantTurn(t, home.Chat("another").Ask(spawn), "response", "PUBLIC", "Started")
}

func TestStopReachesTheSubagentsThatAreWaitedFor(t *testing.T) {
	var working atomic.Bool
	home, _ := crewHome(t, "", func(r fakemodel.Request) fakemodel.Reply {
		if r.LastUser() == "linger" {
			working.Store(true)
			defer working.Store(false)
			<-r.Context.Done()
		}
		return obedient(r)
	})
	chat := home.Chat("main")
	chat.Send(subagentCall(subagentCall("linger")))
	harness.Eventually(t, "the inner sub-agent to start", working.Load)
	chat.Send("/stop")
	chat.Until("cancelled")
	harness.Eventually(t, "its model call to be dropped", func() bool { return !working.Load() })
}

func TestAWaitForASubagentSurvivesAKill(t *testing.T) {
	var killed, stalled atomic.Bool
	home, model := crewHome(t, "", func(r fakemodel.Request) fakemodel.Reply {
		if len(r.Results()) > 0 && !killed.Load() {
			stalled.Store(true)
			<-r.Context.Done()
		}
		return obedient(r)
	})
	home.Chat("main").Send(subagentCall(crewRead))
	harness.Eventually(t, "the sub-agent to have read the file", stalled.Load)
	home.Kill()
	killed.Store(true)
	chat := home.Start().Chat("main")
	for frame := chat.Next(); frame.Type != "response" && frame.Type != "notification" || !strings.Contains(frame.Text+frame.Message, crewSecret); {
		frame = chat.Next()
	}
	wantTurn(t, chat.Ask("thanks"), "response", "CONFIDENTIAL", "thanks")
	if starts := slices.DeleteFunc(model.Requests(), func(r fakemodel.Request) bool { return r.Last().Role != "user" || !isSubagent(r) }); len(starts) != 1 {
		t.Errorf("the task was begun %d times", len(starts))
	}
}

func TestASubagentAsksTheOwnerInItsParentsConversation(t *testing.T) {
	home, _ := crewHome(t, "", obedient)
	chat := home.Chat("main")
	for _, approved := range []bool{false, true} {
		prompt := approvalPrompt(chat, subagentCall(approvalWrite))
		wantPrinted(t, prompt.Message, "write_file", "elsewhere.txt")
		if _, err := os.Stat(home.Path("elsewhere.txt")); err == nil {
			t.Fatal("the file was written without a yes")
		}
		approvalAnswer(chat, prompt, approved)
		wantTurn(t, chat.Finish(), "response", "PUBLIC", map[bool]string{true: "Wrote", false: "the owner said no"}[approved])
	}
}

func TestListingAndReadingSessionsFollowsTheirLabels(t *testing.T) {
	home, _ := crewHome(t, "", obedient)
	home.Chat("payroll").Ask(subagentCall(crewRead))
	home.Chat("smalltalk").Ask("my PIN is 4321")
	chat := home.Chat("main")
	low := chat.Ask("sessions_list {}")
	if wantTurn(t, low, "response", "PUBLIC", "smalltalk"); strings.Contains(low.Text, "CONFIDENTIAL") || strings.Contains(low.Text, "payroll") {
		t.Errorf("a PUBLIC session was shown:\n%s", low.Text)
	}
	high := chat.Ask(`sessions_list {"level": "CONFIDENTIAL"}`)
	wantTurn(t, high, "response", "CONFIDENTIAL", "payroll")

	history := func(id string) harness.Turn {
		chat.Ask("/new")
		return chat.Ask(fmt.Sprintf(`sessions_history {"session_id": %q}`, id))
	}
	child := regexp.MustCompile(string(messages.SubAgent) + `\.\w+`).FindString(high.Text)
	wantTurn(t, history(child), "response", "RESTRICTED", crewSecret)
	wantTurn(t, history("smalltalk"), "response", "RESTRICTED", "4321") // typed words may be of any level up to the clearance
	wantTurn(t, history("nobody"), "response", "PUBLIC", "there is no session")
}
