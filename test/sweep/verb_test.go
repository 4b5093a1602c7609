//go:build sweep && linux

package sweep

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"triggerfish/messages"
	"triggerfish/test/fakechat/telegram"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// BenchmarkVerb times tfctl from its start to its end. It leaves out the verbs
// that never end (run) or change the host (service, update, uninstall).
func BenchmarkVerb(b *testing.B) {
	sweep(b, stocked, []trial{
		verb("version"), verb("help"), verb("completion bash"), verb("status"), verb("patrol"), verb("logs"),
		verb("usage"), verb("tidepool url"), verb("demo"), {"dive", dive},
		{"ask", piped("ask", "Summarise this")}, {"chat", piped("chat")},
		verb("sessions list"), verb("sessions history"), verb("sessions why"), verb("sessions export"), verb("sessions prune"),
		verb("sessions send", words("chat1"), prose), verb("sessions delete", (*world).conversation, words("--yes")),
		verb("memory list"), verb("memory delete", (*world).remember),
		verb("audit list", words("--limit=0")), verb("audit verify"),
		verb("approvals approve", (*world).approval), verb("approvals deny", (*world).approval), {"approvals list", listApprovals},
		verb("pair list"), verb("pair approve", (*world).pairingCode), verb("pair revoke", words("telegram"), (*world).paired),
		verb("cron list"), verb("cron add", words(notSoon), prose), verb("cron history", (*world).ranJob),
		verb("cron delete", (*world).job), verb("run-triggers", (*world).job),
		verb("team create", words("-f"), (*world).planFile), verb("team status", (*world).team), verb("team message", (*world).team, prose),
		verb("team resume", (*world).pausedTeam), verb("team disband", (*world).team), verb("team list"),
		verb("skill list"), verb("skill scan", (*world).draft), verb("skill publish", (*world).draft, words("reef")),
		verb("skill search", (*world).published), verb("skill install", (*world).published, words("--yes")),
		verb("skill update", (*world).outdated, words("--yes")), verb("skill remove", (*world).installed),
		verb("config get", words("models")), verb("config validate"), verb("config migrate-secrets"),
		verb("config set", words("budget.daily_tokens"), func(w *world) string { return fmt.Sprint(1_000_000_000 + w.serial) }),
		verb("config set-secret", (*world).name, words("hush")), verb("config get-secret", (*world).secret),
		verb("config add-mcp", (*world).name, func(w *world) string { return w.mcpURL }, words("--level=public"), words("--read-only=read")),
		{"config add-channel", addChannel}, verb("config remove-channel", func(w *world) string { addChannel(w)(); return w.name() }),
		verb("backup", (*world).backupFile), {"restore", stopped(verb("restore", (*world).backup, words("--yes")))},
		{"start", stopped(verb("start"))}, verb("restart"), {"stop", stop},
	})
}

// An operand makes what a verb works on, and names it.
type operand func(*world) string

func words(text string) operand { return func(*world) string { return text } }

func prose(w *world) string { return w.text(200) }

func verb(name string, operands ...operand) trial {
	return trial{name, func(w *world) func() {
		w.settle()
		line := strings.Fields(name)
		for _, operand := range operands {
			line = append(line, operand(w))
		}
		return func() { w.MustCtl(line...) }
	}}
}

func (w *world) withInput(stdin string, line ...string) func() {
	return func() {
		if _, stderr, code := w.CtlStdin(stdin, line...); code != 0 {
			w.b.Fatal(stderr)
		}
	}
}

// piped sends a line of 2 KB, and gets a reply of 500 words.
func piped(line ...string) func(*world) func() {
	return func(w *world) func() {
		w.reply.Store(&fakemodel.Reply{Text: w.text(3000)})
		return w.withInput(cue+strings.Repeat(" word", 400*w.size), append([]string{"--session=" + w.name()}, line...)...)
	}
}

func dive(w *world) func() {
	home := harness.New(w.b, "")
	home.Env = append(home.Env, "OLLAMA_HOST="+w.modelURL, "LMSTUDIO_HOST="+w.modelURL)
	return func() {
		home.MustCtl("dive", "--yes", "--provider", "ollama", "--endpoint", w.modelURL, "--model", "m")
	}
}

// stopped begins a trial with no daemon.
func stopped(t trial) func(*world) func() {
	return func(w *world) func() {
		w.MustCtl("start")
		timed := t.prepare(w)
		w.MustCtl("stop")
		return timed
	}
}

func stop(w *world) func() {
	w.MustCtl("start")
	return func() { w.MustCtl("stop") }
}

func addChannel(w *world) func() {
	return w.withInput(telegram.Token, "config", "add-channel", "telegram", "--name", w.name(), "--level=public", "--owner=0",
		"--set", "endpoint="+telegram.Start(w.b).URL)
}

func (w *world) conversation() (name string) {
	chat := w.Chat(w.name())
	defer chat.Close()
	for range 5 * w.size {
		w.ask(chat, paragraph)
	}
	return w.name()
}

func (w *world) approval() (id string) {
	w.reply.Store(&fakemodel.Reply{Calls: []fakemodel.Call{w.call("mcp_wiki_write", args{"text": w.text(500)})}})
	chat := w.Chat(w.name())
	defer chat.Close()
	chat.Send(cue)
	return chat.Until("confirm_prompt").Nonce
}

func listApprovals(w *world) func() {
	id := w.approval()
	w.b.Cleanup(func() { w.MustCtl("approvals", "deny", id) })
	return func() { w.MustCtl("approvals", "list") }
}

func (w *world) stranger() (id string) { return fmt.Sprint(900_000 + w.serial) }

func (w *world) pairingCode() string {
	return regexp.MustCompile(`pair approve (\w+)`).FindStringSubmatch(w.exchange(w.stranger(), "pair approve"))[1]
}

func (w *world) paired() (id string) {
	w.MustCtl("pair", "approve", w.pairingCode())
	return w.stranger()
}

// planFile makes room for the team, since a session may have only a few.
func (w *world) planFile() (path string) {
	for _, team := range shown[[]messages.TeamStatus](w, "team", "list") {
		if team.State == messages.TeamRunning {
			w.MustCtl("team", "disband", team.ID)
		}
	}
	return w.Write("team.json", w.call("team_create", w.plan()).Args)
}

// pausedTeam has a leader whose request the model rejected.
func (w *world) pausedTeam() (id string) {
	id = w.team()
	w.reply.Store(&fakemodel.Reply{Status: 400})
	w.MustCtl("team", "message", id, cue)
	harness.Eventually(w.b, "the team to pause", func() bool {
		return shown[messages.TeamStatus](w, "team", "status", id).State == messages.TeamPaused
	})
	w.reply.Store(&fakemodel.Reply{Text: "Noted."})
	return id
}

func (w *world) draft() (folder string) { return w.writeSkill("drafts", w.name(), w.text(5000)) }

func (w *world) published() (name string) {
	w.MustCtl("skill", "publish", w.draft(), "reef")
	return w.name()
}

func (w *world) installed() (name string) {
	w.MustCtl("skill", "install", w.draft(), "--yes")
	return w.name()
}

func (w *world) outdated() (name string) {
	name = w.installed()
	w.writeSkill("drafts", name, w.text(5000)+"And more.\n")
	return name
}

func (w *world) secret() (name string) {
	w.MustCtl("config", "set-secret", w.name(), "hush")
	return w.name()
}

func (w *world) backupFile() (path string) {
	check(w.b, os.RemoveAll(w.Path("backup.tar.gz")))
	return w.Path("backup.tar.gz")
}

func (w *world) backup() (path string) {
	path = w.backupFile()
	w.MustCtl("backup", path)
	return path
}
