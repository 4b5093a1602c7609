//go:build real

package test

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"triggerfish/adapters/store"
	"triggerfish/messages"
	"triggerfish/test/browser"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// openTidepool returns a browser that is signed in, at the chat.
func openTidepool(t testing.TB, home *harness.Home) *browser.Tab {
	t.Helper()
	tab := browser.Open(t)
	tab.Resize(1280, 800, "light")
	tab.Do(chromedp.Navigate(call(t, home, messages.OpenTidepool, messages.None{}).URL))
	tab.Await(`document.querySelector(".chat > header.online")`)
	return tab
}

// chatPage is Tidepool's chat, as the owner works it.
type chatPage struct{ *browser.Tab }

func startChatPage(t *testing.T, script func(fakemodel.Request) fakemodel.Reply, settings string) (chatPage, *harness.Home, *fakemodel.Server) {
	model := fakemodel.Start(t, script)
	home := harness.New(t, harness.ModelConfig(model.URL)+finances+settings).Start()
	return chatPage{openTidepool(t, home)}, home, model
}

func (p chatPage) eval(script string) { p.Do(chromedp.Evaluate[chromedp.Void](script)) }

func (p chatPage) click(selector string) {
	p.Await(fmt.Sprintf(`document.querySelector(%q)`, selector))
	p.Do(chromedp.Click(chromedp.CSS(selector)))
}

// enter presses the key as a keyboard does. KeyEvent types its line break even where the page prevents that.
func (p chatPage) enter() {
	p.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r"})
		return err
	}))
}

func (p chatPage) say(text string) {
	p.eval(fmt.Sprintf(`document.querySelector(".composer textarea").focus(); document.execCommand("insertText", false, %q)`, text))
	p.enter()
	p.Await(`document.querySelector(".composer textarea").value == ""`)
}

func (p chatPage) ask(text string) {
	p.say(text)
	p.counts(".turn[aria-busy]", 0)
}

func (p chatPage) shows(selector, text string) {
	p.Await(fmt.Sprintf(`[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.textContent.includes(%q))`, selector, text))
}

func (p chatPage) counts(selector string, want int) {
	p.Await(fmt.Sprintf(`document.querySelectorAll(%q).length == %d`, selector, want))
}

func (p chatPage) holds(selector, value string) {
	p.Await(fmt.Sprintf(`document.querySelector(%q)?.value == %q`, selector, value))
}

// give pastes or drops a file.
func (p chatPage) give(how, name, content string) {
	event := `new ClipboardEvent("paste", {clipboardData: data})`
	if how == "drop" {
		event = `new DragEvent("drop", {dataTransfer: data, bubbles: true})`
	}
	p.eval(fmt.Sprintf(`{ const data = new DataTransfer(); data.items.add(new File([%q], %q));
		document.querySelector(".composer textarea").dispatchEvent(%s) }`, content, name, event))
}

func TestTidepoolChatInChromium(t *testing.T) {
	page, home, _ := startChatPage(t, func(r fakemodel.Request) fakemodel.Reply {
		if r.LastUser() == "ramble" {
			return fakemodel.Reply{Text: "On **and** on", Stall: true}
		}
		return obedient(r)
	}, "")
	page.shows(".welcome", "dive into")
	page.Await(`location.hash == "#/chat"`)
	page.Do(chromedp.KeyEvent("/"))
	page.counts("#hints li", len(messages.SlashCommands))
	page.Screenshot("empty")
	page.Do(chromedp.KeyEvent("wh" + kb.Tab))
	page.holds("textarea", "/why")
	page.enter()
	page.shows(".assistant", "PUBLIC")

	page.say("ramble")
	page.shows(".working strong", "and")
	page.Do(chromedp.KeyEvent(kb.Escape))
	page.shows(".entry", "Stopped.")
	page.say("ramble")
	page.shows(".working strong", "and")
	page.Do(chromedp.Reload())
	page.click(".stop:not([hidden])")
	page.counts(".stop[hidden]", 1)

	home.Write("finance/pay.txt", "9000")
	page.ask(`read_file {"path":"~/finance/pay.txt"}`)
	page.click(".tool.done summary")
	page.shows(".tool pre", "9000")
	page.ask(`write_file {"path":"~/notes/pay.txt","content":"9000"}`)
	for range 2 {
		page.shows(".taint", "RESTRICTED")
		page.shows(".cause", "pay.txt")
		page.shows(".tool.blocked .refusal", "write-down blocked")
		page.counts(".tool", 2)
		page.Do(chromedp.Reload())
	}
	page.click(".taint")
	page.shows("#rises li", "pay.txt")
	page.Screenshot("rises")

	page.click("header .name")
	page.click("#switcher input")
	page.Do(chromedp.KeyEvent("trip / 50%" + kb.Enter))
	page.shows(".taint", "PUBLIC")
	page.ask("elsewhere")
	page.click("header .name")
	page.shows("#switcher a", "trip / 50%")
	page.Screenshot("switcher")
	page.click(`#switcher a[href="#/chat/main/main"]`)
	page.counts(".tool", 2)
	home.Chat("main").Ask("from the terminal")
	page.shows(".user", "from the terminal")
	page.ask("/new")
	page.shows(".taint", "PUBLIC")
	page.counts(".tool", 0)
}

func TestTidepoolHoldsAMessageBehindACommandInChromium(t *testing.T) {
	page, _, model := startChatPage(t, func(r fakemodel.Request) fakemodel.Reply {
		return fakemodel.Reply{Text: "heard: " + r.LastUser() + " ", Stall: r.LastUser() == "stall"}
	}, "")
	queue := func(command string) {
		page.say("stall")
		page.shows(".working .assistant", "stall")
		page.say(command)
		page.counts(".working", 2)
		page.say("secret")
	}
	givenBack := func(wantAsked int) {
		page.holds("textarea", "secret")
		page.counts(".turn[aria-busy], .stop:not([hidden])", 0)
		if asked := len(model.Requests()); asked != wantAsked {
			t.Fatalf("the model was asked %d times, want %d", asked, wantAsked)
		}
		page.eval(`document.querySelector("textarea").value = ""`)
	}
	queue("/classify nonsense")
	page.click(".stop")
	givenBack(1)

	queue("/classify nonsense")
	page.Do(chromedp.Reload()) // how the command ends is now unknown
	page.holds("textarea", "secret")
	page.click(".stop:not([hidden])")
	page.shows(".failure", "takes one level")
	givenBack(2)

	queue("/classify RESTRICTED")
	page.click(".stop")
	page.shows(".assistant", "heard: secret")
	page.shows(".taint", "RESTRICTED")
}

func TestTidepoolApprovalInChromium(t *testing.T) {
	page, home, _ := startChatPage(t, obedient, "")
	const write = "write_file {\"path\":\"~/elsewhere.txt\",\"content\":\"a\u202eb\u200bc\"}"
	page.say(write)
	page.shows(".approval pre", `"content":"aU+202EbU+200Bc"`)
	page.click(".approval .deny")
	page.counts(".approval, .turn[aria-busy]", 0)
	if _, err := os.Stat(home.Path("elsewhere.txt")); err == nil {
		t.Fatal("a denied call ran")
	}

	page.say(write)
	page.counts(".approval", 1)
	page.Resize(375, 720, "dark")
	page.Do(chromedp.Reload())
	page.counts(".approval", 1)
	page.shows("#rail .badge", "1")
	page.Screenshot("phone")
	page.click(".approval .approve")
	page.counts("#rail .badge[hidden]", 1)
	page.counts(".assistant", 2)
	page.counts(".tool.done", 1)
	page.counts(".approval, .tool.waiting", 0)
	if got := home.Read("elsewhere.txt"); got != "a\u202eb\u200bc" {
		t.Errorf("the file holds %q", got)
	}
	page.eval(`location.hash = "#/usage"`)
	page.Await(`document.querySelector('#rail [aria-current][href="#/usage"]')?.getBoundingClientRect().right <= 375`)
}

func TestTidepoolInTwoBrowsersInChromium(t *testing.T) {
	first, home, model := startChatPage(t, obedient, "")
	second := chatPage{openTidepool(t, home)}
	first.say(`write_file {"path":"~/elsewhere.txt","content":"x"}`)
	first.counts(".approval", 1)
	second.click(".approval .approve")
	first.counts(".assistant", 1)
	first.ask(drawForm)
	for _, page := range []chatPage{first, second} {
		page.counts(".user, .assistant, .tool.done", 6)
		page.counts(".approval", 0)
		page.shows("#canvas h2", "Trip")
	}
	if asked := len(model.Requests()); asked != 4 {
		t.Errorf("the model was asked %d times about two calls", asked)
	}
}

func TestTidepoolCanvasInChromium(t *testing.T) {
	page, _, model := startChatPage(t, obedient, "")
	page.ask(drawForm)
	page.click("#canvas input")
	page.Do(chromedp.KeyEvent("3"))
	page.ask(`tidepool_update {"component_id":"top","props":{"content":"Where *to*?"}}`)
	page.shows("#canvas em", "to")
	page.holds("#canvas input", "3")
	page.eval(`document.querySelector("#canvas select").focus()`)
	page.Do(chromedp.KeyEvent("O" + kb.Tab + kb.Enter))
	page.shows(".assistant", "my answers")
	if heard := model.Requests()[len(model.Requests())-1].LastUser(); !strings.Contains(heard, "city: \"Oslo\"\nnights: \"3\"") {
		t.Errorf("the model heard %q", heard)
	}

	page.ask(`tidepool_render_component {"label":"Trip","tree":{"root":{"type":"layout","props":{"direction":"row"},"children":[` +
		`{"type":"chart","props":{"type":"line","labels":["May","June","July"],"values":[-2,5.5,3]}},` +
		`{"type":"chart","props":{"type":"pie","labels":["Food","Rent","Fun"],"values":[2,5,1]}},` +
		`{"type":"table","props":{"headers":["City","Nights"],"rows":[["Oslo",3]]}},{"type":"markdown","props":{"content":"- one"}},` +
		`{"type":"image","props":{"src":"data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='20' height='20'><circle r='20'/></svg>"}}]}}}`)
	page.ask(`tidepool_render_html {"label":"Note","html":"<h1 style='color:teal'>Hello</h1>"}`)
	page.counts(`#canvas :is(polyline, .pie, table, .markdown li, img, iframe[sandbox=""])`, 6)
	page.Await(`document.querySelector("#canvas img").naturalWidth == 20 && !document.querySelector("iframe").contentDocument`)
	page.Resize(1280, 1250, "dark")
	page.Screenshot("components")
	page.Resize(375, 720, "light")
	page.Await(`[document.documentElement, document.querySelector("main"), canvas].every(e => e.scrollWidth <= 375)`)
	page.Screenshot("phone")
	page.ask("/new")
	page.Await(`canvas.hidden`)
}

func TestTidepoolKeepsMarkupAsTextInChromium(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)><u>under</u>`
	page, home, model := startChatPage(t, obedient, "")
	page.give("paste", markup+".gif", onePixel)
	page.give("drop", "minutes.txt", markup)
	page.counts(".chips button", 2)
	page.ask(markup + " [link](javascript:alert(1))")
	if heard := model.Requests()[0].LastUser(); !strings.Contains(heard, "minutes.txt") {
		t.Errorf("the model heard %q", heard)
	}
	page.ask(fmt.Sprintf(`tidepool_render_component {"label":%[1]q,"tree":{"root":{"type":"card","props":{"title":%[1]q,"content":%[1]q},"children":[`+
		`{"type":"table","props":{"headers":[%[1]q]}},{"type":"chart","props":{"labels":[%[1]q],"values":[1]}},`+
		`{"type":"form","id":%[1]q,"props":{"fields":[{"name":%[1]q,"options":[%[1]q]}]}}]}}}`, markup))
	for range 2 {
		for _, place := range []string{".user", ".files", ".assistant", ".gist", "#canvas h2", "#canvas .markdown", "#canvas th", "#canvas label"} {
			page.shows(place, markup)
		}
		page.shows(".taint", "untrusted")
		page.counts(`.markdown.plain, main :is(u, [onerror], a[href^=javascript])`, 0)
		page.Do(chromedp.Reload())
	}

	page.Await(`document.querySelector("header.online")`)
	page.Do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{home.Write("archive.bin", "\x00\x01")}))
	page.counts(".chips button", 1)
	page.Do(chromedp.KeyEvent("Unpack this"))
	page.enter()
	page.shows(".failure", "archive.bin")
	page.holds(".composer textarea", "Unpack this")
}

func TestTidepoolOutlastsTheDaemonInChromium(t *testing.T) {
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	check(t, free.Close())
	page, home, model := startChatPage(t, obedient, fmt.Sprintf("tidepool: {port: %d}\n", free.Addr().(*net.TCPAddr).Port))
	page.ask("one")
	page.ExpectOutages()
	home.Kill()
	page.shows("#outage", "not answering")
	page.say("two")
	page.Do(chromedp.KeyEvent("half a thought"))
	page.shows(".pending", "two")
	page.Screenshot("stopped")
	home.Start()
	page.shows(".assistant", "heard: two")
	page.counts("#outage[hidden]", 1)
	page.counts(".user, .assistant", 4)

	// A new token signs the browser out, with a message unsent and another half written.
	home.Kill()
	page.shows("#outage", "not answering")
	page.say(", finished")
	page.Do(chromedp.KeyEvent("draft"))
	check(t, os.Remove(home.Dir.GatewayToken()))
	home.Start()
	page.shows("#signed-out", "tfctl tidepool")
	page.Screenshot("signed-out")
	page.eval(fmt.Sprintf(`location.href = %q`, call(t, home, messages.OpenTidepool, messages.None{}).URL))
	page.shows(".assistant", "heard: half a thought, finished")
	page.holds("textarea", "draft")
	if asked := len(model.Requests()); asked != 3 {
		t.Errorf("the model was asked %d times about three messages", asked)
	}

	page.click("#rail > button")
	page.shows("#signed-out", "signed out")
	page.Await(`localStorage.length == 0`)
}

func TestTidepoolShowsWhatWaitedInChromium(t *testing.T) {
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)).Start()
	job := call(t, home, messages.AddJob, messages.Job{Expression: "0 0 1 1 *", Task: "Water the ferns"})
	home.MustCtl("run-triggers", job.ID)
	page := chatPage{openTidepool(t, home)}
	page.shows(".notice", "ferns")
	page.Do(chromedp.Reload())
	page.shows(".notice", "ferns")
	page.Screenshot("notice")
	page.click(".notice button")
	page.counts(".notice", 0)
}

// longConversation makes a home whose main conversation has that many entries.
func longConversation(t testing.TB, entries uint64) *harness.Home {
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, obedient).URL)).Start()
	home.Chat("main").Ask("hello")
	home.Stop()
	db, err := store.Open(home.Dir.Store())
	check(t, err)
	const id = "main:cli:main"
	session, _, err := messages.Sessions.Get(db, id)
	check(t, err)
	span := &session.Spans[0]
	span.To = span.From + entries
	writes := []messages.Write{messages.Sessions.Put(id, session)}
	for i := range entries {
		speaker := []messages.Speaker{messages.FromUser, messages.FromAssistant}[i%2]
		entry := messages.Entry{Speaker: speaker, Text: fmt.Sprintf("Entry **%d**. %s", i+1, strings.Repeat("Some words. ", 30))}
		writes = append(writes, messages.Entries.Put(id+"/"+messages.Ordinal(span.From+i), entry))
	}
	for batch := range slices.Chunk(writes, 500) {
		check(t, db.Save(t.Context(), batch...))
	}
	check(t, db.Close())
	return home.Start()
}

func TestTidepoolPagesBackInChromium(t *testing.T) {
	page := chatPage{openTidepool(t, longConversation(t, 100))}
	page.counts(".entry", 60)
	page.ask("moves the end")
	page.click(".transcript > button")
	page.counts(".entry", 102)
	page.Await(`[...document.querySelectorAll(".transcript .entry")].every((e, i) => e.textContent.match(/\d+/)[0] == i + 1)`)
}

// Each way in is timed until the newest reply is there as rendered Markdown.
func BenchmarkTidepoolOpens10000Entries(b *testing.B) {
	home := longConversation(b, 10_000)
	const newest = ".assistant:last-child strong"
	b.Run("from another conversation", func(b *testing.B) {
		page := chatPage{openTidepool(b, home)}
		for b.Loop() {
			b.StopTimer()
			page.eval(`location.hash = "#/chat/other"`)
			page.shows(".welcome", "dive into")
			b.StartTimer()
			page.eval(`location.hash = "#/chat/main"`)
			page.shows(newest, "10000")
		}
	})
	b.Run("with the whole page", func(b *testing.B) {
		page := chatPage{openTidepool(b, home)}
		for b.Loop() {
			page.Do(chromedp.Reload())
			page.shows(newest, "10000")
		}
	})
}
