package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"triggerfish/test/fakechat"
	"triggerfish/test/fakechat/telegram"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

const (
	tgOwner    = "5000000001"
	tgGuest    = "5000000002"
	tgStranger = "5000000003"
)

// toolRelay takes `tool {arguments}` as a call and reports its result. It repeats anything else.
func toolRelay(r fakemodel.Request) fakemodel.Reply {
	if results := r.Results(); len(results) > 0 {
		return fakemodel.Say("Result: " + results[0])
	}
	if tool, args, isCall := strings.Cut(r.LastUser(), " {"); isCall {
		return fakemodel.Use(tool, "{"+args)
	}
	return parrot(r)
}

// tgBot is a Telegram bot, as those who write to it see it.
type tgBot struct {
	*telegram.Fake
	t *testing.T
}

func startTGBot(t *testing.T) tgBot { return tgBot{telegram.Start(t), t} }

// heard is all that the bot has sent to a chat.
func (b tgBot) heard(chat string) string {
	var text strings.Builder
	for _, sent := range b.Record().Sent() {
		if sent.To == chat {
			text.WriteString(sent.Text + "\n")
		}
	}
	return text.String()
}

func (b tgBot) await(chat, want string) {
	b.t.Helper()
	harness.Eventually(b.t, fmt.Sprintf("%q in chat %s", want, chat), func() bool { return strings.Contains(b.heard(chat), want) })
}

// ask writes in a direct chat, and waits until the chat holds some words.
func (b tgBot) ask(from, text, want string) {
	b.t.Helper()
	b.Say(fakechat.Incoming{From: from, Text: text})
	b.await(from, want)
}

// audienceHome runs a daemon whose channel telegram has an owner and these further keys.
func audienceHome(t *testing.T, keys string) (*harness.Home, tgBot, *fakemodel.Server) {
	t.Parallel()
	model, bot := fakemodel.Start(t, toolRelay), startTGBot(t)
	home := harness.New(t, harness.ModelConfig(model.URL)+fmt.Sprintf(`channels:
  telegram: {%s, ownerId: %s, %s}
filesystem:
  paths: {"~/notes/**": INTERNAL, "~/finance/**": CONFIDENTIAL, "~/shared/**": PUBLIC}
`, bot.Settings(), tgOwner, keys))
	home.Write("notes/a.txt", "noteworthy")
	home.Write("finance/a.txt", "salary184000")
	home.Write("shared/a.txt", "brochure")
	return home.Start(), bot, model
}

func wantNoModelSaw(t *testing.T, model *fakemodel.Server, words ...string) {
	t.Helper()
	for _, word := range words {
		if slices.ContainsFunc(model.Requests(), func(r fakemodel.Request) bool { return strings.Contains(string(r.Raw), word) }) {
			t.Errorf("the model was shown %q", word)
		}
	}
}

func TestAudienceInternalChatCannotReadAConfidentialFile(t *testing.T) {
	_, bot, model := audienceHome(t, "")
	bot.ask(tgOwner, `read_file {"path":"~/notes/a.txt"}`, "noteworthy")
	bot.ask(tgOwner, `read_file {"path":"~/finance/a.txt"}`, "above clearance")
	wantNoModelSaw(t, model, "salary184000")
}

func TestAudienceConfidentialSessionCannotMessageAnInternalChat(t *testing.T) {
	home, bot, _ := audienceHome(t, "")
	send := func(text string) string {
		return fmt.Sprintf(`message {"channel":"telegram","recipient":"owner","text":%q}`, text)
	}
	high, low := home.Chat("high"), home.Chat("low")
	fileCall(t, high, `read_file {"path":"~/finance/a.txt"}`, false, "salary184000")
	fileCall(t, high, send("salary184000"), true, "write-down blocked")
	fileCall(t, low, `message {"channel":"telegram","recipient":"owner","text":"x","file":"~/finance/a.txt"}`, true, "write-down blocked")
	low = home.Chat("twin")
	fileCall(t, low, `read_file {"path":"~/notes/a.txt"}`, false, "noteworthy")
	fileCall(t, low, send("noteworthy"), false, "outbox")
	bot.await(tgOwner, "noteworthy")
	if sent := bot.Record().Sent(); len(sent) != 1 {
		t.Errorf("sent %+v", sent)
	}
}

func TestAudienceAnsweredStrangerSeesOnlyWhatIsPublic(t *testing.T) {
	home, bot, model := audienceHome(t, "classification: RESTRICTED, respond_to_unclassified: true")
	home.Write(home.Dir.Join("SPINE.md"), "privatespine")
	home.Write(home.Dir.Join("SPINE.public.md"), "publicspine")
	home.Write(home.Dir.Join("workspaces", "main", "public", "a.txt"), "workinprogress")
	home.Write("unlisted.txt", "unlistedwords")
	for i, path := range []string{"a.txt", "~/.triggerfish/workspaces/main/public/a.txt", "~/.triggerfish/SPINE.md", "~/unlisted.txt", "~/notes/a.txt"} {
		bot.Say(fakechat.Incoming{From: tgStranger, Text: fmt.Sprintf(`read_file {"path":%q}`, path)})
		harness.Eventually(t, "an answer about "+path, func() bool { return strings.Count(bot.heard(tgStranger), "Result:") > i })
	}
	bot.ask(tgStranger, `read_file {"path":"~/shared/a.txt"}`, "brochure")
	wantNoModelSaw(t, model, "privatespine", "workinprogress", "unlistedwords", "noteworthy", "write_file")
	wantPrinted(t, model.Requests()[0].System, "publicspine")
	bot.ask(tgOwner, `read_file {"path":"a.txt"}`, "workinprogress")
	wantPrinted(t, model.Requests()[len(model.Requests())-1].System, "privatespine")
}

func TestAudienceGroupModes(t *testing.T) {
	_, bot, model := audienceHome(t, "groups: {-1001: {mode: always}, -1002: {mode: mentioned-only}, -1003: {mode: owner-only}}")
	for _, c := range []struct {
		group             string
		ignored, answered fakechat.Incoming
	}{
		{"-1001", fakechat.Incoming{From: tgGuest, FromBot: true}, fakechat.Incoming{From: tgStranger}},
		{"-1002", fakechat.Incoming{From: tgOwner}, fakechat.Incoming{From: tgStranger, Mention: true}},
		{"-1003", fakechat.Incoming{From: tgStranger, Mention: true}, fakechat.Incoming{From: tgOwner}},
		{"-1004", fakechat.Incoming{From: tgStranger, Mention: true}, fakechat.Incoming{From: tgOwner, Mention: true}},
	} {
		c.ignored.Group, c.ignored.Text, c.answered.Group, c.answered.Text = c.group, "overheard", c.group, "welcome"
		bot.Say(c.ignored)
		bot.Say(c.answered)
		bot.await(c.group, "welcome")
	}
	wantNoModelSaw(t, model, "overheard")
}

func TestAudienceFloodingGuestIsSlowedAndTheOwnerAnswered(t *testing.T) {
	_, bot, model := audienceHome(t, "user_classifications: {"+tgGuest+": PUBLIC}")
	for i := range 200 {
		bot.Say(fakechat.Incoming{From: tgGuest, Text: fmt.Sprintf("flood%d.", i)})
	}
	bot.ask(tgOwner, "still there?", "You said still there?")
	bot.await(tgGuest, "faster than I may answer")
	bot.await(tgGuest, "flood19.")
	wantNoModelSaw(t, model, "flood100.")
}

func TestAudienceTwoAgentsOnTwoAccountsOfOneKind(t *testing.T) {
	t.Parallel()
	model, private, work := fakemodel.Start(t, toolRelay), startTGBot(t), startTGBot(t)
	home := harness.New(t, harness.ModelConfig(model.URL)+fmt.Sprintf(`channels:
  telegram: {%s, ownerId: %[3]s, classification: RESTRICTED}
  telegram-work: {%[2]s, ownerId: %[3]s, classification: RESTRICTED}
agents:
  list:
    - {id: work, model: fake/work-model, channels: [telegram-work], classification_ceiling: INTERNAL, tools: {deny: [edit_file]}}
`, private.Settings(), work.Settings(), tgOwner))
	home.Write(home.Dir.Join("SPINE.md"), "homespine")
	home.Write(home.Dir.Join("agents", "work", "SPINE.md"), "workspine")
	home.Write("diary.txt", "deardiary")
	home.Start()

	work.ask(tgOwner, `write_file {"path":"plan.txt","content":"quarterly"}`, "Wrote")
	wantPrinted(t, home.Read(home.Dir.Join("workspaces", "work", "public", "plan.txt")), "quarterly")
	work.ask(tgOwner, `read_file {"path":"~/diary.txt"}`, "above clearance")
	private.ask(tgOwner, `read_file {"path":"plan.txt"}`, "Result:")
	private.ask(tgOwner, `read_file {"path":"~/diary.txt"}`, "deardiary")
	for _, r := range model.Requests() {
		atWork := r.Model == "work-model"
		if strings.Contains(r.System, "workspine") != atWork || strings.Contains(r.System, "homespine") == atWork ||
			slices.Contains(r.Tools, "edit_file") == atWork || strings.Contains(string(r.Raw), "quarterly") != atWork {
			t.Errorf("the agents are mixed up in %s", r.Raw)
		}
	}
}
