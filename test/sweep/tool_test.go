//go:build sweep && linux

package sweep

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"triggerfish/messages"
)

// BenchmarkTool times the first turn of a conversation, with one call in it.
func BenchmarkTool(b *testing.B) {
	sweep(b, stocked, []trial{
		tool("read_file", "needle", func(w *world) args {
			return args{"path": "large.md", "offset": strings.Count(w.text(100_000), "\n") - 100}
		}),
		tool("list_directory", "10.md", fixed(args{"path": "notes"})),
		tool("search_files/name", "99.md", fixed(args{"path": "notes", "pattern": "99.*"})),
		tool("search_files/content", "needle", fixed(args{"path": ".", "pattern": "needle", "content_search": true})),
		tool("write_file", "Wrote", func(w *world) args { return args{"path": "written.md", "content": w.text(20_000)} }),
		tool("edit_file", "Edited", func(w *world) args {
			return args{"path": "large.md", "old_text": "needle", "new_text": "needle " + w.name()}
		}),
		tool("run_command", "needle", fixed(args{"command": "cat large.md"})),
		tool("web_fetch", "the table", func(w *world) args { return args{"url": w.siteURL + "/page"} }),
		tool("web_search", "reef.test", func(w *world) args { return args{"query": "tides", "max_results": 2 * w.size} }),
		tool("mcp_wiki_read", "tide", fixed(args{})),
		tool("read_skill", "tide", fixed(args{"skill_name": "tides"})),
		tool("memory_save", "Saved", func(w *world) args { return args{"key": w.name(), "content": w.text(700)} }),
		tool("memory_get", "tide", fixed(args{"key": "fact7"})),
		tool("memory_search", "tide", fixed(args{"query": "mussels at noon"})),
		tool("memory_list", "fact", fixed(args{})),
		tool("memory_delete", "Deleted", func(w *world) args { return args{"key": w.remember()} }),
		tool("message", "outbox", func(w *world) args { return args{"channel": "telegram", "recipient": "owner", "text": w.text(400)} }),
		tool("cron/create", "Scheduled", func(w *world) args { return daily(w.text(200)) }),
		tool("cron/list", notSoon, fixed(args{"action": "list"})),
		tool("cron/history", "Noted", func(w *world) args { return args{"action": "history", "job_id": w.ranJob()} }),
		tool("cron/delete", "Deleted", func(w *world) args { return args{"action": "delete", "job_id": w.job()} }),
		tool("sessions_list", "PUBLIC", fixed(args{})),
		tool("sessions_history", "tide", func(w *world) args { return args{"session_id": w.session("main")} }),
		tool("sessions_send", "Delivered", func(w *world) args { return args{"session_id": w.session("chat1"), "content": w.text(2000)} }),
		tool("sessions_spawn", "Started", func(w *world) args { return args{"task": w.text(2000)} }),
		tool("subagent", "Noted", func(w *world) args { return args{"task": w.text(2000)} }),
		tool("team_create", "running", (*world).plan),
		tool("team_status", "lead", func(w *world) args { return args{"team_id": w.team()} }),
		tool("team_message", "Delivered", func(w *world) args { return args{"team_id": w.team(), "message": w.text(2000)} }),
		tool("team_disband", "disbanded", func(w *world) args { return args{"team_id": w.team()} }),
		tool("tidepool_render_component", "shows", (*world).table),
		tool("tidepool_render_html", "shows", func(w *world) args { return args{"label": "page", "html": "<pre>" + w.text(10_000)} }),
		tool("tidepool_update", "shows", onTable(args{"component_id": "tides", "props": args{"title": "Today"}})),
		tool("tidepool_clear", "shows", onTable(args{})),
	})
}

// tool is a trial whose name, up to any slash, is the tool's.
func tool(name, want string, arguments func(*world) args) trial {
	return trial{name, func(w *world) func() {
		tool, _, _ := strings.Cut(name, "/")
		call := w.call(tool, arguments(w))
		w.settle()
		chat := w.ChatAt("canvas&session=" + w.name())
		return func() {
			w.use(chat, want, call)
			chat.Close()
		}
	}}
}

func fixed(arguments args) func(*world) args { return func(*world) args { return arguments } }

func (w *world) table() args {
	rows := slices.Repeat([][]string{{"Monday", "noon", "2.1 m", "spring", "calm"}}, 100*w.size)
	props := args{"headers": rows[0], "rows": rows}
	return args{"label": "table", "tree": args{"root": args{"type": "table", "id": "tides", "props": props}}}
}

func onTable(arguments args) func(*world) args {
	return func(w *world) args {
		w.use(w.ChatAt("canvas&session="+w.name()), "shows", w.call("tidepool_render_component", w.table()))
		return arguments
	}
}

func (w *world) remember() (key string) {
	w.use(w.Chat("stock"+w.name()), "Saved", w.call("memory_save", args{"key": w.name(), "content": w.text(700)}))
	return w.name()
}

func (w *world) session(name string) messages.SessionID {
	return shown[messages.SessionInfo](w, "sessions", "why", name).ID
}

func (w *world) job() (id string) {
	return shown[messages.JobInfo](w, "cron", "add", notSoon, w.text(200), "--channel", "cli").ID
}

func (w *world) ranJob() (id string) {
	id = w.job()
	for range w.size {
		w.MustCtl("run-triggers", id)
	}
	return id
}

func (w *world) plan() args {
	members := []args{{"role": "lead", "description": paragraph, "is_lead": true}}
	for i := range w.size {
		members = append(members, args{"role": fmt.Sprint("member", i), "description": paragraph, "is_lead": false})
	}
	return args{"name": w.name(), "task": w.text(500), "members": members}
}

// team starts one from the run's own conversation.
func (w *world) team() (id string) {
	chat := w.Chat(w.name())
	defer chat.Close()
	var team messages.TeamStatus
	check(w.b, json.Unmarshal([]byte(w.use(chat, "running", w.call("team_create", w.plan()))), &team))
	w.settle()
	return team.ID
}
