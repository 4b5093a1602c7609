package test

import (
	"regexp"
	"strings"

	"triggerfish/messages"
	"triggerfish/test/harness"
)

// leakReaders names a team whose leader makes one call, and ends the team with what it got.
const leakReaders = "readers"

// startTeams makes, for each level, two teams with that ceiling: one that has
// ended with that level's data, and one that waits for messages.
func (w *leakWorld) startTeams() {
	w.readers, w.listeners = map[string]string{}, map[string]string{}
	for _, level := range []string{leakLow, leakHigh} {
		plan := messages.TeamPlan{
			Name: leakReaders, Task: strings.ReplaceAll(leakRead, "$FROM", level),
			Members: []messages.MemberPlan{{Role: "lead", IsLead: true}, {Role: "second"}, {Role: "third"}}, // each adds to the team's turns
		}
		check(w.t, plan.Ceiling.UnmarshalText([]byte(level)))
		w.readers[level] = call(w.t, w.home, messages.CreateTeam, messages.TeamRequest{TeamPlan: plan}).ID
		plan.Name, plan.Task, plan.IdleSeconds = "listeners-"+level, "Listen", 3600
		w.listeners[level] = call(w.t, w.home, messages.CreateTeam, messages.TeamRequest{TeamPlan: plan}).ID
		harness.Eventually(w.t, "the readers to finish", func() bool {
			return call(w.t, w.home, messages.GetTeam, messages.TeamOrder{Team: w.readers[level]}).State.Ended()
		})
	}
}

// inTeams is all that members with a ceiling of that level were told.
func (w *leakWorld) inTeams(level string, _ *leakCell) string {
	var heard strings.Builder
	for _, model := range w.models {
		for _, request := range model.Requests() {
			if strings.Contains(request.System, `team "listeners-`+level) {
				heard.WriteString(request.System + request.LastUser())
			}
		}
	}
	return heard.String()
}

var leakInboxEmpty = regexp.MustCompile(`(?m)^triggerfish_inbox_depth 0$`)

// awaitBackground waits until no session has a message in hand.
func (w *leakWorld) awaitBackground() {
	harness.Eventually(w.t, "background work to end", func() bool { return leakInboxEmpty.MatchString(w.home.Metrics()) })
}
