package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"triggerfish/messages"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

const (
	crewPaths  = "filesystem:\n  paths: {\"~/hr/**\": CONFIDENTIAL}\n"
	crewRead   = `read_file {"path": "~/hr/pay.txt"}`
	crewOrder  = `sessions_send {"session_id": "Reader", "content": "read_file {\"path\": \"~/hr/pay.txt\"}"}`
	crewSecret = "the director earns 184000"
)

// crewHome has a CONFIDENTIAL file, and a second provider, "other", at the same server.
func crewHome(t *testing.T, settings string, script func(fakemodel.Request) fakemodel.Reply) (*harness.Home, *fakemodel.Server) {
	t.Parallel()
	model := fakemodel.Start(t, script)
	home := harness.New(t, harness.ModelConfig(model.URL)+fmt.Sprintf("    other: {endpoint: %q}\n", model.URL)+crewPaths+settings)
	home.Write("hr/pay.txt", crewSecret)
	return home.Start(), model
}

// crewRole is the role of the member that makes a request, or "".
func crewRole(r fakemodel.Request) string {
	_, rest, _ := strings.Cut(r.System, "\n\nYou are \"")
	role, _, _ := strings.Cut(rest, `"`)
	return role
}

func crewDisband(result string) fakemodel.Reply {
	return fakemodel.Use("team_disband", fmt.Sprintf(`{"result": %q}`, result))
}

// crewWork is obedient, with a leader who ends the team on the first news of a member.
func crewWork(r fakemodel.Request) fakemodel.Reply {
	switch heard := r.LastUser(); {
	case !strings.HasPrefix(heard, "From "):
		return obedient(r)
	case crewRole(r) == "lead":
		return crewDisband(heard)
	case crewRole(r) == "":
		return fakemodel.Say("heard: " + heard)
	default:
		_, order, _ := strings.Cut(heard, "\n")
		if len(r.Results()) == 0 {
			r.Messages = []fakemodel.Message{{Role: "user", Text: order}}
		}
		return obedient(r)
	}
}

// crewCreate has the model create a team, whose leader is "lead".
func crewCreate(t *testing.T, chat *harness.Chat, task string, members ...messages.MemberPlan) {
	t.Helper()
	plan, err := json.Marshal(messages.TeamPlan{Name: "crew", Task: task, Members: append(members, messages.MemberPlan{Role: "lead", IsLead: true})})
	check(t, err)
	wantTurn(t, chat.Ask("team_create "+string(plan)), "response", "PUBLIC", `"status":"running"`)
}

// crewIn waits until the only team is in a state.
func crewIn(t *testing.T, home *harness.Home, state messages.TeamState) messages.TeamStatus {
	t.Helper()
	var teams []messages.TeamStatus
	harness.Eventually(t, "one team that is "+string(state), func() bool {
		teams = call(t, home, messages.ListTeams, messages.None{})
		return len(teams) == 1 && teams[0].State == state
	})
	return teams[0]
}

func wantNotified(t *testing.T, chat *harness.Chat, parts ...string) {
	t.Helper()
	wantPrinted(t, chat.Until("notification").Message, parts...)
}

func TestATeamHandsItsResultAndLabelToItsCreator(t *testing.T) {
	home, model := crewHome(t, "", crewWork)
	chat := home.Chat("main")
	crewCreate(t, chat, crewOrder, messages.MemberPlan{Role: "reader", Description: "reads the files", Model: "other/small"})
	wantPrinted(t, crewIn(t, home, messages.TeamCompleted).Result, "reader has finished")
	wantNotified(t, chat, "has ended: completed", crewSecret)
	wantTurn(t, chat.Ask("thanks"), "response", "CONFIDENTIAL", "thanks")
	wantTurn(t, chat.Ask("/why"), "response", "CONFIDENTIAL", "a message from team.")
	for _, r := range model.Requests() {
		role := crewRole(r)
		if (role == "reader") != (r.Model == "small") {
			t.Errorf("%q was run on %s", role, r.Model)
		}
		if role != "" && (!strings.Contains(r.System, "reader: reads the files") || slices.Contains(r.Tools, "team_create")) {
			t.Errorf("%s has the tools %v and was told:\n%s", role, r.Tools, r.System)
		}
	}
}

func TestAReportRaisesTheLeaderAndCannotReachALowerMember(t *testing.T) {
	home, model := crewHome(t, "", func(r fakemodel.Request) fakemodel.Reply {
		switch results := r.Results(); {
		case crewRole(r) != "lead" || !strings.Contains(r.LastUser(), crewSecret):
			return crewWork(r)
		case len(results) == 0:
			return fakemodel.Use("sessions_send", fmt.Sprintf(`{"session_id": "press", "content": %q}`, r.LastUser()))
		default:
			return crewDisband(results[0])
		}
	})
	chat := home.Chat("main")
	crewCreate(t, chat, "publish the pay",
		messages.MemberPlan{Role: "reader", InitialTask: crewRead}, messages.MemberPlan{Role: "press", Ceiling: messages.Public})
	wantNotified(t, chat, "write-down blocked", "CONFIDENTIAL", "PUBLIC")
	for _, member := range crewIn(t, home, messages.TeamCompleted).Members {
		if want := map[bool]messages.Level{true: messages.Public, false: messages.Confidential}[member.Role == "press"]; member.Taint != want {
			t.Errorf("%s is at %s, want %s", member.Role, member.Taint, want)
		}
	}
	if slices.ContainsFunc(model.Requests(), func(r fakemodel.Request) bool { return crewRole(r) == "press" }) {
		t.Error("a message reached the PUBLIC member")
	}
}

func TestARejectedKeyPausesTheTeamUntilItIsResumed(t *testing.T) {
	var mended atomic.Bool
	home, _ := crewHome(t, "", func(r fakemodel.Request) fakemodel.Reply {
		if crewRole(r) == "lead" && !mended.Load() {
			return fakemodel.Reply{Status: http.StatusUnauthorized}
		}
		return crewWork(r)
	})
	chat := home.Chat("main")
	crewCreate(t, chat, "anything")
	wantNotified(t, chat, "is paused", "rejected the key", "tfctl team resume")
	paused := crewIn(t, home, messages.TeamPaused)
	if leader := paused.Members[0]; leader.State != messages.MemberFailed || leader.Restarts != 0 {
		t.Errorf("the leader is %+v", leader)
	}
	mended.Store(true)
	call(t, home, messages.ResumeTeam, messages.TeamOrder{Team: paused.ID})
	wantNotified(t, chat, "has ended: completed")
}

func TestATeamStopsAtItsTokenBudget(t *testing.T) {
	const budget = 6000
	home, model := crewHome(t, fmt.Sprintf("budget: {team_tokens: %d}\n", budget), func(r fakemodel.Request) fakemodel.Reply {
		if crewRole(r) == "lead" {
			return fakemodel.Use("team_status", `{"team_id": ""}`)
		}
		return crewWork(r)
	})
	chat := home.Chat("main")
	crewCreate(t, chat, "never finish")
	wantNotified(t, chat, "is paused", "budget.team_tokens")
	calls := len(slices.DeleteFunc(model.Requests(), func(r fakemodel.Request) bool { return crewRole(r) == "" }))
	if spent := calls * (fakemodel.InputTokens + fakemodel.OutputTokens); spent == 0 || spent > budget {
		t.Errorf("the team spent %d tokens of %d", spent, budget)
	}
	wantTurn(t, chat.Ask("hello"), "response", "PUBLIC", "hello")
}

func TestATeamFinishesAfterAKillAndNoMessageComesTwice(t *testing.T) {
	var killed atomic.Bool
	var stalled atomic.Int32
	home, model := crewHome(t, "", func(r fakemodel.Request) fakemodel.Reply {
		if crewRole(r) != "" && len(r.Results()) > 0 && !killed.Load() {
			stalled.Add(1)
			<-r.Context.Done()
		}
		return crewWork(r)
	})
	crewCreate(t, home.Chat("main"), crewOrder, messages.MemberPlan{Role: "reader"})
	harness.Eventually(t, "both members to be in mid-turn", func() bool { return stalled.Load() == 2 })
	home.Kill()
	killed.Store(true)
	chat := home.Start().Chat("main")
	wantNotified(t, chat, "has ended: completed", crewSecret)
	wantTurn(t, chat.Ask("thanks"), "response", "CONFIDENTIAL", "thanks")
	crewIn(t, home, messages.TeamCompleted)
	for _, r := range model.Requests() {
		heard := map[string]bool{}
		for _, message := range r.Messages {
			words, _, _ := strings.Cut(message.Text, "\n\n[")
			if message.Role == "user" && heard[words] {
				t.Errorf("%q heard %q twice", crewRole(r), words)
			}
			heard[words] = true
		}
	}
}
