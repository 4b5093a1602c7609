package test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"triggerfish/test/fakehook"
	"triggerfish/test/harness"
)

// measuredHome is a daemon that has used a model and a channel, and so has every metric.
func measuredHome(t *testing.T) *harness.Home {
	home, _, _ := hookHome(t, obedient)
	wantHook(t, home, "ci", signedNow(`"walrus"`), 200)
	harness.Eventually(t, "the report to be sent", func() bool {
		return strings.Contains(home.Metrics(), `triggerfish_channel_sends_total{channel="telegram",result="ok"} 1`)
	})
	return home
}

// captures is the first group of each match, sorted.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return found
}

func TestMetricsPageListsExactlyWhatThereIs(t *testing.T) {
	served := captures(`(?m)^# TYPE triggerfish_(\w+)`, measuredHome(t).Metrics())
	page := shippedFile(t, "docs/metrics.md")
	firstColumn := strings.Join(captures(`(?m)^\|([^|]*)\|`, page), "")
	if listed := captures("`([a-z_]+)`", firstColumn); !slices.Equal(listed, served) {
		t.Errorf("the page lists\n%v\nand the daemon has\n%v", listed, served)
	}
	alerts := captures(`alert: (\w+)`, shippedFile(t, "deploy/prometheus/alerts.yml"))
	if listed := captures("`(Triggerfish\\w+)`", firstColumn); !slices.Equal(listed, alerts) {
		t.Errorf("the page lists\n%v\nand the rules have\n%v", listed, alerts)
	}
}

func TestMetricsFollowWebhooksApprovalsAndTheDisk(t *testing.T) {
	home := measuredHome(t)
	wantHook(t, home, "walrus", signedNow("1"), 404)
	wantHook(t, home, "ci", fakehook.Delivery{}, 401)
	wantPrinted(t, home.Metrics(), "triggerfish_approvals_waiting 0")
	chat := home.Chat("main")
	chat.SendRaw(`{"type":"message","quoted":"walrus","content":"hello"}`)
	chat.Finish()
	chat.Send(cronCreate("task", "walrus"))
	chat.Until("confirm_prompt")

	page := home.Metrics()
	wantPrinted(t, page, "triggerfish_approvals_waiting 1", `triggerfish_healthy{part="channel/telegram"} 1`,
		`webhook_answers_total{code="200"} 1`, `webhook_answers_total{code="401"} 1`, `webhook_answers_total{code="404"} 1`)
	if strings.Contains(page, "walrus") {
		t.Errorf("the metrics hold someone's words:\n%s", page)
	}
	for name, most := range map[string]float64{"store_size_bytes": 16 << 20, "disk_free_bytes": 1 << 60} {
		value, err := strconv.ParseFloat(captures(`(?m)^triggerfish_`+name+` (.*)`, page)[0], 64)
		if plausible := value > 0 && value < most; err != nil || !plausible {
			t.Errorf("%s is %v (%v)", name, value, err)
		}
	}
}
