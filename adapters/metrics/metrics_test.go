package metrics

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"triggerfish/messages"
)

func TestEventsAreCountedWithoutAnyonesWords(t *testing.T) {
	m := New(func() messages.Load { return messages.Load{Inbox: 3} })
	about := messages.About{Session: "private"}
	m.Observe(messages.TurnEnded{About: about, Outcome: messages.Answered, Reply: messages.Outgoing{Text: "private"}})
	m.Observe(messages.Decided{Name: "private", Flow: messages.ToolFlow, Verdict: messages.WriteDown})
	m.Observe(messages.LabelRose{About: about, Rise: messages.Rise{To: messages.Label{Level: messages.Internal}, Cause: "private"}})
	m.Observe(messages.ModelCalled{Model: messages.ModelRef{Provider: "p", Model: "m"}, Usage: messages.Usage{Input: 7, Output: -1}})
	m.Observe(messages.TeamChanged{Team: "private", State: messages.TeamPaused})
	m.Observe(messages.ActorRestarted{Kind: "member", Name: "private"})
	m.Observe(messages.MemberRecovered{Session: "private", Took: 2 * time.Second})
	m.Observe(messages.RunEnded{Run: messages.Run{Job: "webhook-private", Outcome: messages.RunSilent, Text: "private"}})
	for i := range 2 * maxNames {
		m.Observe(messages.Health{Name: strconv.Itoa(i), Condition: messages.Healthy})
	}
	recorder := httptest.NewRecorder()
	m.Handler().ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/metrics", http.NoBody))
	page := recorder.Body.String()
	for _, want := range []string{
		`triggerfish_turns_total{outcome="answered"} 1`,
		`triggerfish_turns_total{outcome="failed"} 0`,
		`triggerfish_decisions_total{flow="tool",verdict="write_down"} 1`,
		`triggerfish_label_rises_total{level="INTERNAL"} 1`,
		`triggerfish_tokens_total{kind="input",model="m",provider="p"} 7`,
		`triggerfish_healthy{part="other"} 1`,
		"triggerfish_inbox_depth 3",
		`triggerfish_team_transitions_total{state="paused"} 1`,
		`triggerfish_actor_restarts_total{kind="member"} 1`,
		"triggerfish_member_recovery_seconds_sum 2",
		`triggerfish_trigger_runs_total{kind="webhook",outcome="silent"} 1`,
		"go_goroutines",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("missing %s", want)
		}
	}
	if strings.Contains(page, "private") || strings.Count(page, "triggerfish_healthy{") > maxNames+1 {
		t.Errorf("the page holds words, or too many series:\n%s", page)
	}
}
