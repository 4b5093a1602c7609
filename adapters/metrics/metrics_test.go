package metrics

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"triggerfish/messages"
)

func readingsOf(parts *[]messages.Health) Readings {
	return Readings{
		Load:       func() messages.Load { return messages.Load{Inbox: 3} },
		Health:     func() []messages.Health { return *parts },
		Approvals:  func() (int64, error) { return 2, nil },
		StoreBytes: func() (int64, error) { return 5, nil },
		FreeBytes:  func() (int64, error) { return 0, errors.New("private") },
	}
}

func scrape(m *Metrics) string {
	recorder := httptest.NewRecorder()
	m.Handler().ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/metrics", http.NoBody))
	return recorder.Body.String()
}

func TestHealthNamesNoSessionOrJobAndForgetsWhatIsGone(t *testing.T) {
	parts := []messages.Health{
		{Name: "budget/job/private", Condition: messages.Degraded},
		{Name: "mcp/notes", Condition: messages.Healthy},
		{Name: "mcp/\xff", Condition: messages.Healthy},
		{Name: "session/private-1", Condition: messages.Down},
		{Name: "session/private-2", Condition: messages.Healthy},
	}
	for i := range 2 * maxNames {
		parts = append(parts, messages.Health{Name: "model/" + strconv.Itoa(i), Condition: messages.Healthy})
	}
	m := New(readingsOf(&parts))
	page := scrape(m)
	for _, want := range []string{`{part="budget"} 0`, `{part="session"} 0`, `{part="mcp/notes"} 1`, `{part="other"} 1`} {
		if !strings.Contains(page, "triggerfish_healthy"+want) {
			t.Errorf("missing %s", want)
		}
	}
	if strings.Contains(page, "private") || strings.Count(page, "triggerfish_healthy{") > maxNames+1 {
		t.Errorf("the page holds ids, or too many series:\n%s", page)
	}
	parts = []messages.Health{{Name: "store", Condition: messages.Healthy}}
	if page = scrape(m); strings.Count(page, "triggerfish_healthy{") != 1 || !strings.Contains(page, `{part="store"} 1`) {
		t.Errorf("parts that are gone keep their series, or their room:\n%s", page)
	}
}

func TestEventsAreCountedWithoutAnyonesWords(t *testing.T) {
	m := New(readingsOf(new([]messages.Health)))
	about := messages.About{Session: "private"}
	m.Observe(messages.TurnEnded{About: about, Outcome: messages.Answered, Reply: messages.Outgoing{Text: "private"}})
	m.Observe(messages.Decided{Name: "private", Flow: messages.ToolFlow, Verdict: messages.WriteDown})
	m.Observe(messages.LabelRose{About: about, Rise: messages.Rise{To: messages.Label{Level: messages.Internal}, Cause: "private"}})
	m.Observe(messages.ModelCalled{Model: messages.ModelRef{Provider: "p", Model: "m"}, Usage: messages.Usage{Input: 7, Output: -1}})
	m.Observe(messages.TeamChanged{Team: "private", State: messages.TeamPaused})
	m.Observe(messages.ActorRestarted{Kind: "member", Name: "private"})
	m.Observe(messages.MemberRecovered{Session: "private", Took: 2 * time.Second})
	m.Observe(messages.RunEnded{Run: messages.Run{Job: "webhook-private", Outcome: messages.RunSilent, Text: "private"}})
	m.Observe(messages.Health{Name: "channel/slack", Condition: messages.Starting})
	m.Observe(messages.SendTried{Channel: "slack", Failure: &messages.ChannelError{Mishap: messages.Undeliverable, Cause: "private"}})
	m.Observe(messages.SendTried{Channel: "email", Failure: &messages.ChannelError{Mishap: messages.Throttled}})
	for i := range 2 * maxNames {
		m.Observe(messages.SendTried{Channel: strconv.Itoa(i)})
	}
	page := scrape(m)
	for _, want := range []string{
		`triggerfish_turns_total{outcome="answered"} 1`,
		`triggerfish_turns_total{outcome="failed"} 0`,
		`triggerfish_decisions_total{flow="tool",verdict="write_down"} 1`,
		`triggerfish_label_rises_total{level="INTERNAL"} 1`,
		`triggerfish_tokens_total{kind="input",model="m",provider="p"} 7`,
		`triggerfish_channel_sends_total{channel="other",result="ok"}`,
		`triggerfish_channel_sends_total{channel="slack",result="ok"} 0`,
		`triggerfish_channel_sends_total{channel="slack",result="failed"} 1`,
		`triggerfish_channel_sends_total{channel="email",result="throttled"} 1`,
		"triggerfish_approvals_waiting 2",
		"triggerfish_store_size_bytes 5",
		"triggerfish_disk_free_bytes NaN",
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
	if strings.Contains(page, "private") || strings.Count(page, `result="ok"`) > maxNames+1 {
		t.Errorf("the page holds words, or too many series:\n%s", page)
	}
}
