package gate

import (
	"strings"
	"testing"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

func chatConfig() *config.Config {
	return &config.Config{
		Channels: map[string]config.Channel{
			"chat":      {Level: messages.Confidential, Owner: "me", People: map[string]messages.Level{"friend": messages.Internal}},
			"ownerless": {Level: messages.Confidential},
		},
		Agents: config.Agents{ByID: map[string]config.Agent{
			"main": {Ceiling: messages.Restricted, AllowUntrusted: config.Grants{"send:ann"}}, "low": {Ceiling: messages.Public},
		}},
		Policy: config.Policy{AlwaysAsk: []string{"risky"}},
	}
}

func TestClearanceIsTheLowestOfAllThatBearsOnIt(t *testing.T) {
	owner := messages.DirectChat("chat", "me")
	for name, test := range map[string]struct {
		agent     string
		audience  messages.Audience
		ceiling   messages.Level
		role      messages.Role
		clearance messages.Level
	}{
		"the channel":          {"main", owner, messages.Restricted, messages.Owner, messages.Confidential},
		"the agent":            {"low", owner, messages.Restricted, messages.Owner, messages.Public},
		"the session":          {"main", owner, messages.Internal, messages.Owner, messages.Internal},
		"a listed person":      {"main", messages.DirectChat("chat", "friend"), messages.Restricted, messages.Guest, messages.Internal},
		"unproven, with no id": {"main", messages.Audience{Channel: "ownerless", Chat: "me"}, messages.Restricted, messages.Stranger, messages.Public},
	} {
		session := messages.NewSession("s", test.agent, test.audience, test.role, test.ceiling, time.Now())
		if got := Of(chatConfig(), &session); got.Role != test.role || got.Clearance != test.clearance {
			t.Errorf("%s: %+v", name, got.Standing)
		}
	}
}

func TestSendWithholdsWhatItsAudienceMayNotSee(t *testing.T) {
	for level, allowed := range map[messages.Level]bool{messages.Internal: true, messages.Confidential: false} {
		out := messages.Outgoing{To: messages.DirectChat("chat", "friend"), Text: "canary", Label: at(level)}
		if sent, ok := Send(chatConfig(), out, func(messages.Event) {}); ok != allowed || strings.Contains(sent.Text, "canary") != allowed {
			t.Errorf("at %s it gave %v, %q", level, ok, sent.Text)
		}
	}
}

func TestAsks(t *testing.T) {
	trusted, untrusted := at(messages.Public), messages.Label{Level: messages.Public, Untrusted: true}
	for name, test := range map[string]struct {
		label  messages.Label
		tool   string
		access messages.Access
		asks   bool
	}{
		"a trusted act":             {trusted, "send", messages.Access{Acts: true}, false},
		"an untrusted act":          {untrusted, "send", messages.Access{Acts: true, On: "eve"}, true},
		"one that was granted":      {untrusted, "send", messages.Access{Acts: true, On: "ann"}, false},
		"an act on untrusted input": {trusted, "run", messages.Access{Acts: true, Reads: untrusted}, true},
		"an untrusted read":         {untrusted, "read", messages.Access{}, false},
		"a cited URL":               {untrusted, "fetch", messages.Access{URL: "cited"}, false},
		"a URL of the model's own":  {untrusted, "fetch", messages.Access{URL: "made up"}, true},
		"a target that always asks": {trusted, "write", messages.Access{AlwaysAsks: true}, true},
		"a tool that always asks":   {trusted, "risky", messages.Access{}, true},
	} {
		if got := Asks(chatConfig(), "main", test.label, test.tool, test.access, func(url string) bool { return url == "cited" }); got != test.asks {
			t.Errorf("%s: asks is %v", name, got)
		}
	}
}
