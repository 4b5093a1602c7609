package test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"triggerfish/messages"
	"triggerfish/test/fakechat"
	"triggerfish/test/fakechat/telegram"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// pairingCode has a stranger write, and returns the code that they are given.
func (b tgBot) pairingCode(from string) string {
	b.t.Helper()
	b.ask(from, "knock knock", "tfctl pair approve")
	return regexp.MustCompile(`pair approve (\w+)`).FindStringSubmatch(b.heard(from))[1]
}

func TestPairApproveAndRevoke(t *testing.T) {
	home, bot, model := audienceHome(t, "")
	code := bot.pairingCode(tgGuest)
	if calls := len(model.Requests()); calls != 0 {
		t.Errorf("a stranger cost %d model calls", calls)
	}
	wantPrinted(t, home.MustCtl("pair", "list"), code, tgGuest, "pending", "owner")
	wantCtlFailure(t, home, "unknown or has expired", "pair", "approve", "WRONG234")
	wantCtlFailure(t, home, "PUBLIC", "pair", "approve", code, "--level", "secret")
	wantPrinted(t, home.MustCtl("pair", "approve", strings.ToLower(code), "--level", "internal"), "a guest", "INTERNAL")
	wantCtlFailure(t, home, "unknown or has expired", "pair", "approve", code, "--owner")
	bot.ask(tgGuest, `read_file {"path":"~/notes/a.txt"}`, "noteworthy")

	wantCtlFailure(t, home, "not known", "pair", "revoke", "telegram", tgStranger)
	home.MustCtl("pair", "revoke", "telegram", tgGuest)
	bot.Say(fakechat.Incoming{From: tgGuest, Text: "let me back"})
	harness.Eventually(t, "a new code", func() bool { return strings.Count(bot.heard(tgGuest), "pair approve") == 2 })
	wantNoModelSaw(t, model, "knock knock", "let me back")
}

func channellessHome(t *testing.T) (*harness.Home, tgBot) {
	t.Parallel()
	model, bot := fakemodel.Start(t, parrot), startTGBot(t)
	return harness.New(t, harness.ModelConfig(model.URL)), bot
}

func TestPairTheOwnerWhileAddingAChannel(t *testing.T) {
	home, bot := channellessHome(t)
	var printed strings.Builder
	cmd := home.Command(harness.Deadline(t), "tfctl", "config", "add-channel", "--set", "endpoint="+bot.URL)
	cmd.Stdout, cmd.Stderr = &printed, &printed
	keyboard, err := cmd.StdinPipe()
	check(t, err)
	check(t, cmd.Start())
	_, err = fmt.Fprintf(keyboard, "telegram\n%s\nconfidential\n", telegram.Token)
	check(t, err)
	_, err = fmt.Fprintf(keyboard, "WRONG234\n%s\n", bot.pairingCode(tgOwner))
	check(t, err)
	check(t, cmd.Wait())
	wantPrinted(t, printed.String(), "@BotFather", "connected as", "unknown or has expired", "the owner on telegram", "CONFIDENTIAL")
	if strings.Contains(printed.String()+home.Read(home.Dir.File()), telegram.Token) {
		t.Error("the token was printed, or written to the config")
	}
	bot.ask(tgOwner, "hello", "You said hello")
	wantPrinted(t, home.MustCtl("status"), "channel/telegram", telegram.Username)
	wantCtlFailure(t, home, "already a channel", "config", "add-channel", "telegram")

	home.MustCtl("config", "remove-channel", "telegram")
	wantCtlFailure(t, home, "telegram:botToken", "config", "get-secret", "telegram:botToken")
	wantNoChannelRunning(t, home)
}

func wantNoChannelRunning(t *testing.T, home *harness.Home) {
	t.Helper()
	var status messages.Status
	home.CtlJSON(&status, "status")
	for _, part := range status.Health {
		if strings.HasPrefix(part.Name, "channel/") {
			t.Errorf("still there: %+v", part)
		}
	}
}

func TestPairNothingOfAChannelWithABadTokenIsKept(t *testing.T) {
	home, bot := channellessHome(t)
	home.MustCtl("config", "set-secret", "work:botToken", "earlier")
	add := []string{"config", "add-channel", "telegram", "--name", "work", "--owner", tgOwner, "--level", "public", "--set", "endpoint=" + bot.URL}
	_, stderr, code := home.CtlStdin("7000:wrong\n", add...)
	if code == 0 || strings.Contains(home.Read(home.Dir.File()), "botToken") {
		t.Errorf("exit code %d, config:\n%s", code, home.Read(home.Dir.File()))
	}
	wantPrinted(t, stderr, "was not added", "token")
	wantPrinted(t, home.MustCtl("config", "get-secret", "work:botToken"), "earlier")
	wantNoChannelRunning(t, home)

	if _, stderr, code = home.CtlStdin(telegram.Token, add...); code != 0 {
		t.Fatal(stderr)
	}
	bot.ask(tgOwner, "hello", "You said hello")
	bot.Record().Revoke()
	_, stderr, _ = home.Ctl("restart")
	wantPrinted(t, stderr, "warning: channel/work is down")
}
