//go:build real

package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"triggerfish/adapters/store"
	"triggerfish/messages"
	"triggerfish/test/browser"
	"triggerfish/test/fakechat"
	"triggerfish/test/fakechat/webchat"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

const plantedMarkup = "<img src=x><blink>hi</blink>"

// screens drives the screens other than chat.
type screens struct {
	*browser.Tab
	t testing.TB
}

func (s screens) open(route string, texts ...string) {
	s.t.Helper()
	s.Await(fmt.Sprintf(`location.hash = %q`, "#/"+route))
	s.shows(texts...)
}

func (s screens) shows(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		s.Await(fmt.Sprintf(`document.querySelector(".board")?.textContent.includes(%q)`, text))
	}
	s.Await(`!document.querySelector("main img, main blink")`)
}

// press works a link or a button by keyboard.
func (s screens) press(text string) {
	s.t.Helper()
	s.Await(fmt.Sprintf(`[...document.querySelectorAll("main :is(a, button, summary)")].some(e => e.textContent == %q && !e.focus())`, text))
	s.Do(chromedp.KeyEvent(kb.Enter))
}

func (s screens) filter(text string) {
	s.t.Helper()
	s.Await(`!document.querySelector(".filters input").focus()`)
	s.Do(chromedp.KeyEvent(text + kb.Enter))
}

func (s screens) rows(n int) {
	s.t.Helper()
	s.Await(fmt.Sprintf(`document.querySelectorAll("main tbody tr").length == %d`, n))
}

func (s screens) portraits(name string) {
	s.t.Helper()
	s.Resize(375, 900, "light")
	s.Await(`[document.documentElement, ...document.querySelectorAll("main, .screen, .board")].every(e => e.scrollWidth <= e.clientWidth)`)
	s.Screenshot(name + "-phone")
	for _, scheme := range []string{"dark", "light"} {
		s.Resize(1280, 800, scheme)
		s.Screenshot(name + "-" + scheme)
	}
}

// screensModel plays the documented team up to its draft, which the reviewer passes when it is told to.
func screensModel(r fakemodel.Request) fakemodel.Reply {
	switch {
	case strings.Contains(r.System, `You are "reviewer"`) && strings.Contains(r.LastUser(), "go on"):
		return fakemodel.Say("CHECKED")
	case strings.Contains(r.System, `You are "reviewer"`):
		return fakemodel.Say("Reading it.")
	case strings.Contains(r.LastUser(), "CHECKED"):
		return fakemodel.Use("team_disband", `{"result":"Mussels are moving north."}`)
	case strings.Contains(r.System, `You are "writer"`), strings.Contains(r.System, `You are "researcher"`):
		return briefingTeam(r)
	}
	return obedient(r)
}

// pastSessions stores sessions and two weeks of usage, before the daemon starts.
func pastSessions(t testing.TB, home *harness.Home, n int) {
	db, err := store.Open(home.Dir.Join("data", "store"))
	check(t, err)
	var writes []messages.Write
	for i := range n {
		audience, at := messages.InTerminal(fmt.Sprint("past-", i)), time.Now().Add(time.Duration(i-n)*time.Hour)
		session := messages.NewSession(audience.Conversation("main"), "main", audience, messages.Owner, messages.Restricted, at)
		session.Raise(messages.Label{Level: messages.Levels[i%4]}, "read_file ~/notes/plans.md", at)
		writes = append(writes, messages.Sessions.Put(string(session.ID), session))
	}
	for i := int64(1); i < 14; i++ {
		day := messages.DayUsage{
			Day: time.Now().AddDate(0, 0, -int(i)).Format(time.DateOnly), Agent: []string{"main", "work"}[i%2], Model: "ollama/gemma3",
			Calls: i, Usage: messages.Usage{Input: 900 * (i*i%7 + 1), Output: 100 * i},
		}
		writes = append(writes, messages.Usages.Put(day.Day+"/"+day.Agent+"/"+day.Model, day))
	}
	for batch := range slices.Chunk(writes, 500) {
		check(t, db.Save(t.Context(), batch...))
	}
	check(t, db.Close())
}

func TestTidepoolScreensInChromium(t *testing.T) {
	model, bot, site := fakemodel.Start(t, screensModel), startTGBot(t), webchat.Start(t)
	models := fmt.Sprintf("models: {primary: lmstudio/qwen3, providers: {lmstudio: {endpoint: %q}}}\n", model.URL)
	home := harness.New(t, models+finances+fmt.Sprintf(
		"tool_approval: [list_directory]\nchannels:\n  telegram: {%s, ownerId: %s}\n  webchat: {%s}\n", bot.Settings(), tgOwner, site.Settings()))
	home.Write("notes/plans.md", "plans")
	home.Write("finance/taxes.csv", "taxes")
	pastSessions(t, home, 60)
	s := screens{openTidepool(t, home.Start()), t}

	s.open("teams", "No teams yet")
	s.open("memory", "Nothing is remembered yet")
	s.open("audit", "No decisions to show")
	s.open("sessions/nobody", `there is no session "nobody"`)
	s.open("overview", "All well")
	s.Await(`!document.querySelector(".tree a").focus()`)

	var team messages.TeamStatus
	home.CtlJSON(&team, "team", "create", "-f", home.Write("team.yaml", documentedTeam(t)))
	call(t, home, messages.AddJob, messages.Job{Expression: "0 7 * * *", Task: "Brief me on the day."})
	site.Say(fakechat.Incoming{From: site.Facts().People[1], Text: plantedMarkup})
	bot.ask(tgOwner, `read_file {"path":"~/notes/plans.md"}`, "plans")
	home.Chat("travel").Ask("/classify confidential")
	taxes := home.Chat("taxes")
	taxes.Ask(`read_file {"path":"~/notes/plans.md"}`)
	taxes.Ask(`read_file {"path":"~/finance/taxes.csv"}`)
	taxes.Ask(fmt.Sprintf(`message {"channel":"telegram","recipient":%q,"text":"the totals"}`, tgOwner))
	s.shows("tide pools", "reviewer", "was refused")
	s.Await(`document.querySelector('.node[data-tint=RESTRICTED][title="main:cli:taxes"]') && document.activeElement.dataset.key == "channels"`)
	s.Await(`!document.activeElement.blur()`)
	s.portraits("overview")

	s.press("taxesrestricted")
	s.shows("finance/taxes.csv", "write-down blocked")
	s.Await(`[...document.querySelectorAll(".timeline li")].map(e => e.className + " " + e.dataset.tint).join() ==
		"rise PUBLIC,rise INTERNAL,rise RESTRICTED,stopped RESTRICTED"`)
	s.portraits("timeline")

	s.sessions(home)
	s.team(home, team.ID)
	s.audit()
	s.belongings(home)
	s.troubles(home, bot)
}

func (s screens) team(home *harness.Home, id string) {
	s.open("teams", "tide pools", "researcher")
	s.portraits("teams")
	s.press("tide pools")
	s.shows("researcher → writer", "FINDINGS", "writer → reviewer", "DRAFT")
	home.MustCtl("team", "message", id, "--role", "reviewer", "go on")
	s.shows("creator → reviewer", "Mussels are moving north.", "completed")
	s.portraits("team")

	plan := messages.TeamPlan{Name: plantedMarkup, Task: "Wait.", Members: []messages.MemberPlan{{Role: "lead", IsLead: true}, {Role: "aide"}}}
	call(s.t, home, messages.CreateTeam, messages.TeamRequest{TeamPlan: plan})
	s.open("teams", plantedMarkup, "aide")
	s.open("overview", "triggerfishd", plantedMarkup)
}

func (s screens) sessions(home *harness.Home) {
	s.open("sessions", "1–50 of 67 sessions")
	s.portraits("sessions")
	s.press("Next")
	s.rows(17)
	s.Await(`document.querySelector("tbody tr:last-child a").textContent == "main:cli:past-0"`)
	s.filter("WEBCHAT")
	s.rows(1)
	s.Await(`!document.querySelector("tbody a").click()`)
	s.shows(plantedMarkup, "someone other than the owner writes here")
	home.Chat("<blink>").Ask("hello")
	s.open("sessions")
	s.press("main:cli:%3Cblink%3E")
	s.shows("heard: hello")
}

func (s screens) audit() {
	s.open("audit", "allowed")
	s.press("Verify the log")
	s.shows("The log is intact.")
	s.portraits("audit")
	s.Await(`Object.assign(document.querySelector("select"), {value: "refused"}).dispatchEvent(new Event("change"))`)
	s.rows(1)
	s.filter("travel")
	s.shows("No decisions to show")
}

func (s screens) belongings(home *harness.Home) {
	s.open("jobs", "0 7 * * *", "Brief me on the day.")
	s.portraits("jobs")
	s.Await(`!(location.hash = [...document.querySelectorAll(".card")].find(e => e.textContent.includes("Brief me")).querySelector("a").hash, 0)`)
	s.shows("It has not run yet")
	s.press("Run now")
	s.shows("reported", "heard: ")
	s.portraits("job")

	s.open("memory")
	home.Chat("main").Ask(fmt.Sprintf(`memory_save {"key":"coffee","content":%q,"tags":["tastes"]}`, plantedMarkup))
	s.shows("coffee", "tastes", plantedMarkup)
	s.portraits("memory")
	s.press("Forget…")
	s.press("Forget it for good")
	s.shows("Nothing is remembered yet")

	home.Write(home.Dir.Join("skills", "tides", "SKILL.md"),
		"---\nname: tides\ndescription: Reads tide tables.\nmetadata: {openclaw: {requires: {bins: [no-such-tides]}}}\n---\nRun it.\n")
	s.open("skills", "Reads tide tables.", "unusable", "it needs the program no-such-tides")
	s.portraits("skills")

	s.open("usage", "Tokens by day", "ollama/gemma3", "lmstudio/qwen3", "work: ")
	s.portraits("usage")
}

func (s screens) troubles(home *harness.Home, bot tgBot) {
	bot.Say(fakechat.Incoming{From: tgStranger, Text: "knock knock"})
	bot.await(tgStranger, "tfctl pair approve")
	s.open("channels", "Asking to be let in", tgStranger, "webchat")
	s.portraits("channels")
	s.press("Let in as a guest")
	s.shows(tgStranger + " is now a guest on telegram, at PUBLIC.")

	s.open("overview")
	asker := home.Chat("asker")
	asker.Send(`list_directory {"path":"~/notes"}`)
	bot.Record().Revoke()
	bot.Drop()
	s.shows("Needs you", "list_directory", `{"path":"~/notes"}`, "channel/telegram", "@BotFather")
	s.portraits("troubles")
	s.press("Approve")
	if turn := asker.Finish(); !strings.Contains(turn.Text, "plans.md") {
		s.t.Errorf("the approved call gave %q", turn.Text)
	}
}

// BenchmarkTidepoolOpens10000Sessions times the way from another screen to the laid-out list.
func BenchmarkTidepoolOpens10000Sessions(b *testing.B) {
	home := harness.New(b, harness.ModelConfig(fakemodel.Start(b, obedient).URL))
	pastSessions(b, home, 10_000)
	s := screens{openTidepool(b, home.Start()), b}
	for b.Loop() {
		b.StopTimer()
		s.open("teams", "No teams yet")
		b.StartTimer()
		s.open("sessions", "1–50 of 10,000 sessions")
		s.Await(`document.querySelector("tbody").offsetHeight`)
	}
}
