package test

import (
	"strings"
	"testing"

	"triggerfish/messages"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func TestBudgetRefusesBeforeTheCallAndOutlastsAKill(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, obedient)
	limited := func(tokens string) string {
		return harness.ModelConfig(model.URL) + "agents: {list: [{id: main, tools: {deny: ['*']}, budget: {daily_tokens: " + tokens + "}}]}\n"
	}
	home := harness.New(t, limited("2500")).Start()
	chat, answered := home.Chat("main"), int64(0)
	for answered < 30 && chat.Ask("hello").Outcome == "response" {
		answered++
	}
	home.Kill()
	home.Start()
	wantTurn(t, home.Chat("main").Ask("hello"), "error", "PUBLIC", "raise the agent's budget.daily_tokens")
	var usage []messages.DayUsage
	home.CtlJSON(&usage, "usage", "--days", "1")
	if len(usage) != 1 || usage[0].Calls != answered || usage[0].Input != answered*fakemodel.InputTokens || int64(len(model.Requests())) != answered {
		t.Fatalf("after %d answers and %d requests the usage is %+v", answered, len(model.Requests()), usage)
	}
	if status := home.MustCtl("status"); !strings.Contains(status, "budget/agent/main") {
		t.Fatalf("status says:\n%s", status)
	}
	home.Configure(limited("100_000"))
	home.MustCtl("config", "set", "budget.daily_tokens", "1000000")
	if status := home.MustCtl("status"); strings.Contains(status, "budget/") {
		t.Fatalf("with a higher limit status says:\n%s", status)
	}
	wantTurn(t, home.Chat("main").Ask("hello"), "response", "PUBLIC", "heard")
	if _, stderr, code := home.Ctl("config", "set", "budget.daily_tokens", "0"); code == 0 || !strings.Contains(stderr, "above 0") {
		t.Fatalf("a budget of 0 gave %d: %s", code, stderr)
	}
}

func TestBudgetOfStrangersLeavesTheOwnerAlone(t *testing.T) {
	home, bot, _ := audienceHome(t, "respond_to_unclassified: true")
	bot.ask(tgStranger, "first", "first")
	home.MustCtl("config", "set", "budget.stranger_daily_tokens", "100")
	bot.ask(tgStranger, "second", "token budget")
	bot.ask(tgOwner, "third", "third")
	if heard := bot.heard(tgStranger); strings.Contains(heard, "daily") {
		t.Fatalf("a stranger was told of the setting: %s", heard)
	}
}
