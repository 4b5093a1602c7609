//go:build sweep && linux

package sweep

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"triggerfish/messages"
	"triggerfish/test/fakechat"
	"triggerfish/test/fakechat/telegram"
	"triggerfish/test/fakemcp"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// world is a home with its daemon and its fakes.
type world struct {
	*harness.Home
	b      *testing.B
	size   int // 1 or 10
	serial int // of the run
	pid    int

	modelURL, siteURL, mcpURL string
	platform                  fakechat.Platform
	reply                     atomic.Pointer[fakemodel.Reply]
	history                   atomic.Int64 // messages in the model's last request
}

// cue is the message to which the model gives the world's reply.
const cue = "go ahead"

func newWorld(b *testing.B, size int) *world {
	w := &world{Home: harness.New(b, ""), b: b, size: size}
	w.modelURL = fakemodel.Start(b, func(r fakemodel.Request) fakemodel.Reply {
		w.history.Store(int64(len(r.Messages)))
		if strings.Contains(r.LastUser(), cue) && len(r.Results()) == 0 {
			return *w.reply.Load()
		}
		return fakemodel.Say("Noted.")
	}).KeepingNoRequests().URL
	return w
}

// start gives the model room, so that no result or history is cut to fit.
func (w *world) start(provider, moreConfig string) *world {
	w.Configure(fmt.Sprintf("models:\n  primary: %s/m\n  providers:\n    %[1]s: {endpoint: %q, apiKey: fake-key, context_window: 2000000}\n%s",
		provider, w.modelURL, moreConfig))
	w.Start()
	return w
}

func (w *world) within(b *testing.B) *world {
	w.b, w.Home = b, w.Within(b)
	return w
}

// name differs in each run.
func (w *world) name() string { return fmt.Sprint("run", w.serial) }

const paragraph = "The **tide** turns at _noon_, says [the table](https://reef.test/tides), and `gauge < 2` by dusk.\n\n- mussels & limpets\n- wrack\n\n"

// text is Markdown of about that many bytes at the usual size.
func (w *world) text(bytes int) string {
	return strings.Repeat(paragraph, max(1, bytes/len(paragraph))*w.size)
}

func (w *world) ask(chat *harness.Chat, text string) harness.Turn {
	turn := chat.Ask(text)
	if turn.Outcome != "response" {
		w.b.Fatalf("the turn ended in %s: %s", turn.Outcome, turn.Text)
	}
	return turn
}

type args = map[string]any

func (w *world) call(tool string, arguments args) fakemodel.Call {
	encoded, err := json.Marshal(arguments)
	check(w.b, err)
	return fakemodel.Call{Name: tool, Args: string(encoded)}
}

// use has the model make calls, and returns the last result, which must hold want.
func (w *world) use(chat *harness.Chat, want string, calls ...fakemodel.Call) (result string) {
	w.reply.Store(&fakemodel.Reply{Calls: calls})
	for _, frame := range w.ask(chat, cue).Results {
		result = frame.Result
	}
	if !strings.Contains(result, want) {
		w.b.Fatalf("%s gave %.300q, without %q", calls[0].Name, result, want)
	}
	return result
}

// repeat makes, in one batch, usual calls at the usual size.
func (w *world) repeat(usual int, want string, call func(i int) fakemodel.Call) {
	var calls []fakemodel.Call
	for i := range usual * w.size {
		calls = append(calls, call(i))
	}
	w.use(w.Chat("stock-"+calls[0].Name), want, calls...)
}

func shown[T any](w *world, verb ...string) (value T) {
	w.CtlJSON(&value, verb...)
	return value
}

// settle waits for work that an earlier run left behind.
func (w *world) settle() {
	harness.Eventually(w.b, "the daemon to be idle", func() bool { return shown[messages.Status](w, "status").Load.Inbox == 0 })
}

// await polls more finely than harness.Eventually, since it is on the clock.
func (w *world) await(what string, done func() bool) {
	for start := time.Now(); !done(); time.Sleep(200 * time.Microsecond) {
		if time.Since(start) > harness.Patience {
			w.b.Fatalf("waited in vain for %s", what)
		}
	}
}

// stocked is a home in use. At the usual size it has 50 conversations, one of
// 100 entries, 100 memories, 20 jobs, 10 skills, 100 files and one of 100 KB.
func stocked(b *testing.B, size int) *world {
	w := newWorld(b, size)
	w.serve()
	for i := range 10 * size {
		w.writeSkill(".triggerfish/skills", fmt.Sprint("skill", i), paragraph)
	}
	w.writeSkill(".triggerfish/skills", "tides", w.text(3000))
	for i := range 100 * size {
		w.Write(fmt.Sprintf("%s/notes/%d.md", workspace, i), strings.Repeat(paragraph, 30))
	}
	w.Write(workspace+"/large.md", w.text(100_000)+"needle\n")
	w.start("openai", fmt.Sprintf(`channels:
  telegram: {%s, ownerId: %s}
web:
  search: {provider: searxng, endpoint: %q}
  domains: {allow_private: [%q]}
mcp_servers:
  wiki: {url: %q, classification: PUBLIC, read_only: [read]}
skills: {reef: "%[3]s/reef/"}
tool_approval: [mcp_wiki_write]
`, w.platform.Settings(), w.platform.Facts().People[0], w.siteURL, strings.TrimPrefix(w.siteURL, "http://"), w.mcpURL))
	main := w.Chat("main")
	for i := range 50 * size {
		w.ask(main, paragraph)
		other := w.Chat(fmt.Sprint("chat", i))
		w.ask(other, paragraph)
		other.Close()
	}
	main.Close()
	w.repeat(100, "Saved", func(i int) fakemodel.Call {
		return w.call("memory_save", args{"key": fmt.Sprint("fact", i), "content": paragraph})
	})
	w.repeat(20, "Scheduled", func(int) fakemodel.Call { return w.call("cron", daily(paragraph)) })
	return w
}

const workspace = ".triggerfish/workspaces/main/public"

// notSoon is a daily time that does not come during the sweep.
var notSoon = fmt.Sprintf("0 %d * * *", (time.Now().Hour()+12)%24)

func daily(task string) args {
	return args{"action": "create", "expression": notSoon, "task": task}
}

func (w *world) writeSkill(parent, name, body string) (folder string) {
	w.Write(parent+"/"+name+"/SKILL.md", fmt.Sprintf("---\nname: %s\ndescription: Reads tide tables\nversion: 1.0.%d\n---\n%s", name, w.serial, body))
	return w.Path(parent, name)
}

// serve starts Telegram, an MCP server, and a site with a page, a search and a Reef.
func (w *world) serve() {
	answer := w.text(20_000)
	w.platform = telegram.Start(w.b)
	w.mcpURL = fakemcp.Start(w.b, map[string]func(string) string{
		"read": func(string) string { return answer }, "write": func(string) string { return "Written." },
	}).URL
	const section = `<h2>Tides</h2><div><p>The <b>tide</b> turns at noon, says <a href="/tides">the table</a>, and the pools, by dusk, are dry.</p><ul><li>mussels<li>wrack</ul></div>`
	hit := fmt.Sprintf(`{"title":"Tides","url":"https://reef.test/","content":%q},`, paragraph)
	site := http.NewServeMux()
	for path, body := range map[string]string{
		"/page":   "<html><title>Tides</title><article>" + strings.Repeat(section, 300*w.size) + "</article>",
		"/search": `{"results":[` + strings.TrimSuffix(strings.Repeat(hit, 20*w.size), ",") + "]}",
	} {
		site.HandleFunc(path, func(out http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(out, body) })
	}
	site.Handle("/reef/", http.StripPrefix("/reef/", http.FileServer(http.Dir(w.Path("reef")))))
	server := httptest.NewServer(site)
	w.b.Cleanup(server.Close)
	w.siteURL = server.URL
}
