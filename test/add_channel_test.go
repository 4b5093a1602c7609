package test

import (
	"strings"
	"testing"

	"triggerfish/test/fakechat"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func TestAddChannelOfEveryPlatform(t *testing.T) {
	t.Parallel()
	// asked are the keys that each guide asks for, in order.
	asked := map[string][]string{
		"telegram": {"botToken"}, "discord": {"botToken"}, "slack": {"botToken", "appToken"},
		"whatsapp": {"accessToken", "phoneNumberId", "appSecret", "verifyToken", "ownerPhone"},
		"email":    {"fromAddress", "imapHost", "smtpHost", "imapUser", "imapPassword", "ownerEmail"},
	}
	for name, start := range platforms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake, model := start(t), fakemodel.Start(t, parrot)
			home, facts := harness.New(t, harness.ModelConfig(model.URL)), fake.Facts()
			settings := map[string]string{}
			if !facts.Direct {
				settings[facts.OwnerKey] = facts.People[0]
			}
			for setting := range strings.SplitSeq(fake.Settings(), ", ") {
				key, value, _ := strings.Cut(setting, ": ")
				settings[key] = strings.Trim(value, `"`)
			}
			delete(settings, "type")
			typed, args := "", []string{"config", "add-channel", name}
			for _, key := range asked[name] {
				typed += settings[key] + "\n"
				delete(settings, key)
			}
			for key, value := range settings {
				args = append(args, "--set", key+"="+value)
			}
			if _, stderr, code := home.CtlStdin(typed+"internal\n", args...); code != 0 {
				t.Fatal(stderr)
			}
			fake.Say(fakechat.Incoming{From: facts.People[0], Text: "hello"})
			harness.Eventually(t, "an answer", func() bool {
				sent := fake.Record().Sent()
				return len(sent) > 0 && strings.Contains(sent[0].Text, "You said")
			})
			home.MustCtl("config", "remove-channel", name)
			wantNoChannelRunning(t, home)
		})
	}
}
