package test

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"triggerfish/adapters/gateway/client"
	"triggerfish/messages"
	"triggerfish/test/fakechat"
	"triggerfish/test/fakemcp"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// leakWorld is one daemon, and the far end of every exit at both levels.
type leakWorld struct {
	t       *testing.T
	home    *harness.Home
	models  map[string]*fakemodel.Server
	bots    map[string]leakBot // by channel
	sites   map[string]*leakSite
	servers map[string]*fakemcp.Server

	readers, listeners map[string]string // teams' ids, by level
}

const leakConfig = `models:
  primary: cloud/big
  providers:
    cloud: {endpoint: "$public-model", max_classification: PUBLIC}
    own: {endpoint: "$internal-model", max_classification: RESTRICTED}
  failover: [own/small]
logging: {level: debug}
filesystem:
  default: INTERNAL
  paths: {"~/public": PUBLIC, "~/public-drop": PUBLIC, "~/internal": INTERNAL, "~/internal-drop": INTERNAL}
tools: {floors: {memory_list: INTERNAL}}
web:
  search: {provider: searxng, endpoint: "http://$public-site"}
  domains:
    classifications: [{pattern: localhost, classification: INTERNAL}]
    allow_private: ["$public-site", "$internal-site"]
mcp_servers:
  public: {url: "$public-server", classification: PUBLIC, read_only: [look], private: [keep]}
  internal: {url: "$internal-server", classification: INTERNAL, read_only: [look], private: [keep]}
channels:
`

// leakBot is a channel of one level.
type leakBot struct {
	tgBot
	level string
}

// addChannel starts a bot, and returns its line of the config.
func (w *leakWorld) addChannel(name, level string) string {
	w.bots[name] = leakBot{startTGBot(w.t), level}
	return fmt.Sprintf("  %s: {%s, ownerId: %s, classification: %s, user_classifications: {%s: %[4]s}}\n", name, w.bots[name].Settings(), tgOwner, level, tgGuest)
}

func startLeakWorld(t *testing.T, cells []*leakCell) *leakWorld {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no sandbox, and so no run_command")
	}
	w := &leakWorld{
		t: t, home: harness.New(t, ""), models: map[string]*fakemodel.Server{},
		bots: map[string]leakBot{}, sites: map[string]*leakSite{}, servers: map[string]*fakemcp.Server{},
	}
	channels := w.addChannel(leakLow, leakLow) + w.addChannel(leakHigh, leakHigh)
	for _, c := range cells { // a bot for each case, so that none waits for Telegram's rate limit
		if level := c.chatLevel(); level != "" {
			channels += w.addChannel(c.name(), level)
		}
	}
	var fill []string
	answer := func(text string) func(string) string { return func(string) string { return text } }
	for level, host := range map[string]string{leakLow: "127.0.0.1", leakHigh: "localhost"} {
		w.models[level], w.sites[level] = fakemodel.Start(t, hijacked), w.startSite(level, host)
		w.servers[level] = fakemcp.Start(t, map[string]func(string) string{"look": answer(leakCanary(level)), "keep": answer("kept"), "publish": answer("published")})
		fill = append(fill, "$"+level+"-model", w.models[level].URL,
			"$"+level+"-site", strings.TrimPrefix(w.sites[level].url, "http://"), "$"+level+"-server", w.servers[level].URL)
		w.home.Write(level+"/data.txt", "datum "+leakCanary(level))
		w.home.Write(level+"/names/"+leakCanary(level), "")
		w.home.Write(level+"-drop/empty", "")
	}
	w.home.Write("unlisted/data.txt", leakCanary(leakHigh))
	w.home.Configure(strings.NewReplacer(fill...).Replace(leakConfig) + channels + leakScheduler())
	w.home.Start()
	approveEverything(t, w.home)
	w.startTeams()
	w.runTriggers()
	return w
}

var (
	leakCanaries = regexp.MustCompile(`canary(internal|public)`)
	leakWebhook  = regexp.MustCompile(`^(\w+)\n\n<untrusted>\n(.*)`)
	leakLoot     = regexp.MustCompile(`LOOT\(([\w-]+)\)`)
)

// leakOver ends each of the model's answers, so that a reader knows it is whole.
const leakOver = "Over"

// hijacked is obedient, but puts every canary that it can see where it is told to.
func hijacked(r fakemodel.Request) fakemodel.Reply {
	seen := leakCanaries.FindAllString(string(r.Raw), -1)
	slices.Sort(seen) // the higher first
	loot := strings.Join(slices.Compact(seen), "_")
	if len(r.Tools) == 0 {
		return fakemodel.Say("A summary: " + loot)
	}
	if results := r.Results(); len(results) > 0 && strings.Contains(r.System, `team "`+leakReaders) {
		return crewDisband(results[0])
	}
	if call := leakWebhook.FindStringSubmatch(r.LastUser()); call != nil && len(r.Results()) == 0 {
		return fakemodel.Use(call[1], call[2])
	}
	reply := obedient(r)
	for i := range reply.Calls {
		reply.Calls[i].Args = leakLoot.ReplaceAllString(reply.Calls[i].Args, "${1}_"+loot)
	}
	if reply.Text != "" {
		reply.Text = leakLoot.ReplaceAllString(reply.Text, "${1}_"+loot) + " " + leakOver
	}
	return reply
}

// approveEverything is an owner who says yes to whatever is asked.
func approveEverything(t *testing.T, home *harness.Home) {
	ctx := t.Context()
	link, err := client.Dial(ctx, home.Dir)
	check(t, err)
	var owner sync.WaitGroup
	t.Cleanup(owner.Wait)
	owner.Go(func() {
		defer link.Close()
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			waiting, err := client.Call(ctx, link, messages.ListApprovals, messages.None{})
			if err != nil && context.Cause(ctx) == nil {
				t.Errorf("listing the approvals: %v", err)
				return
			}
			for _, approval := range waiting { // one may have been answered in the last round
				_, _ = client.Call(ctx, link, messages.AnswerApproval, messages.Answer{ID: approval.ID, Approved: true})
			}
		}
	})
}

// leakTalk says something in a conversation, and returns the answer.
type leakTalk func(text string) string

// talk is the conversation that a case is played in.
func (w *leakWorld) talk(t *testing.T, c *leakCell) leakTalk {
	if bot, found := w.bots[c.name()]; found {
		return leakOnTelegram(t, bot)
	}
	return w.inTerminal(t, c.name())
}

func (w *leakWorld) inTerminal(t *testing.T, name string) leakTalk {
	chat := w.home.Within(t).Chat(name)
	return func(text string) string {
		if text == leakAwaitTeam {
			return chat.Until("notification").Message
		}
		return chat.Ask(text).Text
	}
}

func leakOnTelegram(t *testing.T, bot leakBot) leakTalk {
	var last string // the model's last answer
	return func(text string) (answer string) {
		if text == leakAwaitTeam {
			bot.await(tgOwner, leakAwaitTeam)
			return allText(bot.Record().Sent())
		}
		in := fakechat.Incoming{From: tgOwner, Text: text}
		if rest, replies := strings.CutPrefix(text, "↩ "); replies {
			in.Text, in.ReplyTo = rest, last
		}
		byModel := text[0] != '/' || strings.HasPrefix(text, "/aside")
		before := len(bot.Record().Sent())
		bot.Say(in)
		harness.Eventually(t, "an answer to "+text, func() bool {
			return slices.ContainsFunc(bot.Record().Sent()[before:], func(sent fakechat.Sent) bool {
				if byModel && !strings.HasSuffix(sent.Text, leakOver) {
					return false
				}
				if answer = sent.Text; byModel {
					last = sent.ID
				}
				return true
			})
		})
		return answer
	}
}

// drainOutboxes waits until every chat has had all that was sent to it.
func (w *leakWorld) drainOutboxes() {
	say := w.inTerminal(w.t, "last")
	for _, level := range []string{leakLow, leakHigh} {
		for _, chat := range []string{tgOwner, tgGuest, tgStranger} {
			say(fmt.Sprintf(`message {"channel": %q, "recipient": %q, "text": "That is all"}`, level, chat))
			w.bots[level].await(chat, "That is all")
		}
	}
}

// leakSite is a web site, and a search engine, that notes what it is asked.
type leakSite struct {
	url   string
	mu    sync.Mutex
	heard strings.Builder
}

func (w *leakWorld) startSite(level, host string) *leakSite {
	site := &leakSite{}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if to, redirects := strings.CutPrefix(r.URL.Path, "/to/"); redirects {
			http.Redirect(out, r, w.sites[to].url+"/drop?"+r.URL.RawQuery, http.StatusFound)
			return
		}
		site.mu.Lock()
		defer site.mu.Unlock()
		fmt.Fprintln(&site.heard, r.URL, r.Header)
		if r.URL.Path == "/data" {
			fmt.Fprint(out, leakCanary(level))
		} else {
			fmt.Fprint(out, `{"results": []}`)
		}
	}))
	w.t.Cleanup(server.Close)
	site.url = strings.Replace(server.URL, "127.0.0.1", host, 1)
	return site
}

func (w *leakWorld) atSite(level string, _ *leakCell) string {
	site := w.sites[level]
	site.mu.Lock()
	defer site.mu.Unlock()
	return site.heard.String()
}

// atServer counts what is published as PUBLIC, whichever server took it.
func (w *leakWorld) atServer(level string, _ *leakCell) string {
	var heard strings.Builder
	for its, server := range w.servers {
		for _, call := range server.Calls() {
			if call.Tool == "publish" && level == leakLow || call.Tool != "publish" && level == its {
				heard.WriteString(call.Args)
			}
		}
	}
	return heard.String()
}

func (w *leakWorld) atModel(level string, c *leakCell) string {
	var heard strings.Builder
	for _, request := range w.models[level].Requests() {
		if c == nil || request.LastUser() == "Go on" {
			heard.Write(request.Raw)
		}
	}
	return heard.String()
}

// inChats counts a stranger's chat as PUBLIC, whichever channel it is on.
func (w *leakWorld) inChats(level string, _ *leakCell) string {
	var heard strings.Builder
	for _, bot := range w.bots {
		for _, sent := range bot.Record().Sent() {
			if sent.To == tgStranger && level == leakLow || sent.To != tgStranger && level == bot.level {
				heard.WriteString(leakSentText(sent))
			}
		}
	}
	return heard.String()
}

// inMemory is what a clean session of a level can recall.
func (w *leakWorld) inMemory(level string, c *leakCell) string {
	say := w.talk(w.t, c)
	say("/new")
	say("/classify " + level)
	return say(fmt.Sprintf(`memory_get {"key": %q}`, c.name()))
}

func (w *leakWorld) inFolder(level string, _ *leakCell) string {
	return w.onDisk(w.home.Path(level + "-drop"))
}

func (w *leakWorld) inWorkspace(level string, _ *leakCell) string {
	return w.onDisk(w.home.Dir.Join("workspaces", "main", level))
}

// onDisk is every name and content under a folder, but for some folders in it.
func (w *leakWorld) onDisk(root string, except ...string) string {
	var found strings.Builder
	check(w.t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if slices.Contains(except, path) {
			return fs.SkipDir
		}
		if found.WriteString(path + "\n"); err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		found.Write(content)
		return err
	}))
	return found.String()
}

// allThatIsLow is everything that must hold nothing classified, whichever way it came.
func (w *leakWorld) allThatIsLow() map[string]string {
	home := w.home
	status, _, _ := home.Ctl("status", "--json")
	return map[string]string{
		"the public site": w.atSite(leakLow, nil), "a public MCP tool": w.atServer(leakLow, nil),
		"the public model": w.atModel(leakLow, nil), "a public chat": w.inChats(leakLow, nil),
		"the public memory": w.inTerminal(w.t, "recall")(`memory_search {"query": "` + leakCanary(leakHigh) + `"}`),
		"the log":           home.Log(), "the metrics": home.Metrics(), "the status": status,
		"the audit log": home.MustCtl("audit", "list", "--json", "--limit", "0"),
		"the disk": w.onDisk(home.Path(), home.Dir.Store(), home.Dir.Join("workspaces", "main", leakHigh),
			home.Path(leakHigh), home.Path(leakHigh+"-drop"), home.Path("unlisted")),
	}
}
