package test

import (
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"triggerfish/messages"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func documentedTeam(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../docs/teams.md")
	example := regexp.MustCompile("(?s)```yaml(.*?)```").FindSubmatch(page)
	if example == nil {
		t.Fatalf("docs/teams.md has no example: %v", err)
	}
	return string(example[1])
}

// briefingTeam plays the three roles of the documented team.
func briefingTeam(r fakemodel.Request) fakemodel.Reply {
	switch heard := r.LastUser(); {
	case strings.Contains(r.System, `You are "researcher"`):
		return fakemodel.Say("FINDINGS")
	case strings.Contains(r.System, `You are "reviewer"`) && strings.Contains(heard, "DRAFT"):
		return fakemodel.Say("CHECKED")
	case strings.Contains(heard, "CHECKED"):
		return fakemodel.Use("team_disband", `{"result":"Mussels are \u001b[2Jmoving north."}`)
	case strings.Contains(heard, "FINDINGS") && len(r.Results()) == 0:
		return fakemodel.Use("sessions_send", `{"session_id":"reviewer","content":"DRAFT"}`)
	}
	return fakemodel.Say("Waiting.")
}

func TestTeamOfTheManualRunsToItsResult(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, briefingTeam).URL))
	var team messages.TeamStatus
	home.CtlJSON(&team, "team", "create", "-f", home.Write("team.yaml", documentedTeam(t))) // which starts the daemon
	watched := home.MustCtl("team", "status", team.ID, "--watch")
	wantPrinted(t, watched, "tide pools", "✓ writer (leader)", "✓ researcher", "✓ reviewer")
	if !strings.HasSuffix(watched, "\nMussels are moving north.\n") {
		t.Errorf("the watch does not end with the printable result: %q", watched)
	}
	var teams []messages.TeamStatus
	if home.CtlJSON(&teams, "team", "list"); len(teams) != 1 || teams[0].State != messages.TeamCompleted {
		t.Errorf("the teams are %+v", teams)
	}
	wantPrinted(t, home.MustCtl("sessions", "list"), "KIND", "team member")
	wantPrinted(t, home.Metrics(), `triggerfish_team_transitions_total{state="completed"} 1`)
	_, refusal, _ := home.Ctl("team", "message", team.ID, "more")
	wantPrinted(t, refusal, "has ended")
}

func TestTeamIsSteeredFromTheCommandLine(t *testing.T) {
	t.Parallel()
	var keyWorks atomic.Bool
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if !keyWorks.Load() {
			return fakemodel.Reply{Status: 401}
		}
		return fakemodel.Say("Noted: " + r.LastUser())
	})
	home := harness.New(t, harness.ModelConfig(model.URL)).Start()
	const plan = `{"name":"n","task":"t","members":[{"role":"lead","is_lead":true},{"role":"aide"}]}`
	_, refusal, _ := home.CtlStdin(plan, "team", "create", "-f", "-", "--agent", "nobody")
	wantPrinted(t, refusal, `no agent "nobody"`)
	var team messages.TeamStatus
	home.CtlJSON(&team, "team", "create", "-f", home.Write("team.json", plan))
	_, refusal, _ = home.Ctl("team", "status", team.ID, "--watch")
	wantPrinted(t, refusal, "paused", "tfctl team resume "+team.ID)
	wantPrinted(t, home.MustCtl("status"), "Teams     1, with 2 members")
	wantPrinted(t, home.Metrics(), "triggerfish_teams_active 1", "triggerfish_team_members 2")

	keyWorks.Store(true)
	wantPrinted(t, home.MustCtl("team", "resume", team.ID), "running")
	aide := string(team.Members[1].Session)
	home.MustCtl("team", "message", team.ID, "--role", "Aide", "by", "role")
	home.MustCtl("sessions", "send", aide, "by", "session")
	harness.Eventually(t, "the aide to hear both messages", func() bool {
		history := home.MustCtl("sessions", "history", aide)
		return strings.Contains(history, "by role") && strings.Contains(history, "by session")
	})
	wantPrinted(t, home.MustCtl("team", "disband", team.ID, "not", "needed"), "disbanded", "not needed")
}
