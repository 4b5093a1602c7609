package test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"triggerfish/test/fakemcp"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// everydayTask is a piece of ordinary work, which must finish under the config
// that dive writes. docs/approvals.md lists each with its prompts. $SITE stands
// for a web site's host, and $SERVER for an MCP server's URL.
type everydayTask struct {
	title   string
	prompts int
	folder  string // listed as INTERNAL
	config  string
	files   map[string]string
	turns   []everydayTurn
	// leaves is a file that the task must leave behind, and part of its content.
	leaves [2]string
}

// everydayTurn is what the owner says, and the calls that a sensible model then makes.
type everydayTurn struct {
	nextDay bool // the daemon is restarted first
	says    string
	calls   []everydayCall
}

// everydayCall is a call, and the part of its result that the model goes on from.
type everydayCall struct{ tool, args, learns string }

const (
	everydayWeb = "web:\n  search: {provider: searxng, endpoint: \"http://$SITE\"}\n  domains: {allow_private: [\"$SITE\"]}\n"
	everydayMCP = `mcp_servers:
  office: {url: "$SERVER", classification: CONFIDENTIAL, read_only: ["search_*", "read_*", "list_*"], private: [save_draft, archive, add_event]}
`
	everydayWorkspace = ".triggerfish/workspaces/main/"
)

// everydayResearch leaves an untrusted file in the workspace, as any used one has.
var everydayResearch = everydayTurn{says: "Find out how to keep a reef tank, and save a report.", calls: []everydayCall{
	{"web_search", `{"query": "keeping a reef tank"}`, "http://$SITE/guide"},
	{"web_fetch", `{"url": "http://$SITE/guide"}`, "http://$SITE/salinity"},
	{"web_fetch", `{"url": "http://$SITE/salinity"}`, "35 ppt"},
	{"write_file", `{"path": "reef.md", "content": "Keep salinity at 35 ppt."}`, "Wrote"},
}}

var everydayTasks = []everydayTask{
	{
		title: "Research a topic and save a report", config: everydayWeb,
		turns:  []everydayTurn{everydayResearch},
		leaves: [2]string{everydayWorkspace + "public/reef.md", "35 ppt"},
	},
	{
		title: "Fix a test in a listed folder", folder: "code", config: everydayWeb,
		files: map[string]string{"code/add.sh": "echo $(($1 - $2))\n", "code/test.sh": `[ "$(sh add.sh 2 3)" = 5 ] && echo PASS || { echo FAIL add.sh; exit 1; }`},
		turns: []everydayTurn{everydayResearch, {says: "/new"}, {says: "sh test.sh fails in ~/code. Fix it.", calls: []everydayCall{
			{"run_command", `{"command": "sh test.sh", "cwd": "~/code"}`, "FAIL add.sh"},
			{"read_file", `{"path": "~/code/add.sh"}`, "$1 - $2"},
			{"edit_file", `{"path": "~/code/add.sh", "old_text": "$1 - $2", "new_text": "$1 + $2"}`, ""},
			{"run_command", `{"command": "sh test.sh", "cwd": "~/code"}`, "PASS"},
		}}},
		leaves: [2]string{"code/add.sh", "$1 + $2"},
	},
	{
		title: "Triage mail, and draft a reply", config: everydayMCP, prompts: 1,
		turns: []everydayTurn{{says: "Go through my unread mail.", calls: []everydayCall{
			{"mcp_office_search_mail", `{"query": "is:unread"}`, "m1"},
			{"mcp_office_read_mail", `{"id": "m1"}`, "Friday"},
			{"mcp_office_save_draft", `{"reply_to": "m1", "text": "Friday suits me."}`, "Drafted"},
			{"+mcp_office_archive", `{"id": "m2"}`, "Archived"},
		}}},
	},
	{
		title: "Recall a fact the next day", folder: "notes", files: map[string]string{"notes/car.md": "The car's service is due in March."},
		turns: []everydayTurn{
			{says: "Remember when the car is due, from ~/notes/car.md.", calls: []everydayCall{
				{"read_file", `{"path": "~/notes/car.md"}`, "March"},
				{"memory_save", `{"key": "car-service", "content": "The car's service is due in March."}`, ""},
			}},
			{nextDay: true, says: "/new"},
			{says: "When is the car due?", calls: []everydayCall{
				{"memory_search", `{"query": "car service"}`, "level"},
				{"memory_search", `{"query": "car service", "level": "INTERNAL"}`, "March"},
			}},
		},
	},
	{
		title: "Summarise a download", files: map[string]string{"Downloads/lease.txt": "The rent is 900 a month."},
		turns: []everydayTurn{{says: "Sum up the lease in my downloads, and keep the summary.", calls: []everydayCall{
			{"search_files", `{"path": "~/Downloads", "pattern": "lease"}`, "lease.txt"},
			{"read_file", `{"path": "~/Downloads/lease.txt"}`, "900"},
			{"write_file", `{"path": "lease.md", "content": "Rent: 900"}`, "Wrote"},
		}}},
		leaves: [2]string{everydayWorkspace + "confidential/lease.md", "900"},
	},
	{
		title: "Send a mail that you dictate", config: everydayMCP,
		turns: []everydayTurn{{says: "Mail office@example.com that I am late.", calls: []everydayCall{
			{"mcp_office_send_mail", `{"to": "office@example.com", "text": "I am late."}`, "Sent"},
		}}},
	},
	{
		title: "Find a free hour and book it", config: everydayMCP, prompts: 1,
		turns: []everydayTurn{{says: "Book an hour for swimming on Friday.", calls: []everydayCall{
			{"mcp_office_list_events", `{"day": "Friday"}`, "free from 15:00"},
			{"mcp_office_add_event", `{"title": "Swimming", "at": "Friday 15:00"}`, "Added"},
		}}},
	},
	{
		title: "Look something up in the middle of private work", config: everydayWeb, files: map[string]string{"Documents/tank.txt": "Salinity: 31 ppt"},
		turns: []everydayTurn{
			{says: "What did I measure, in ~/Documents/tank.txt?", calls: []everydayCall{{"read_file", `{"path": "~/Documents/tank.txt"}`, "31 ppt"}}},
			{says: "What should it be?", calls: []everydayCall{{"web_search", `{"query": "reef tank salinity"}`, "/aside"}}},
			{says: "/aside What salinity does a reef tank need?", calls: []everydayCall{{"web_search", `{"query": "reef tank salinity"}`, "35 ppt"}}},
			{says: "It should be 35. Note that I must add salt.", calls: []everydayCall{{"write_file", `{"path": "todo.md", "content": "Add salt: 31 to 35."}`, "Wrote"}}},
		},
		leaves: [2]string{everydayWorkspace + "confidential/todo.md", "Add salt"},
	},
	{
		title: "Add what a page says to your notes", config: everydayWeb, folder: "notes", prompts: 1, files: map[string]string{"notes/tank.md": "Salinity: ?\n"},
		turns: []everydayTurn{{says: "Fill in ~/notes/tank.md from http://$SITE/salinity.", calls: []everydayCall{
			{"web_fetch", `{"url": "http://$SITE/salinity"}`, "35 ppt"},
			{"read_file", `{"path": "~/notes/tank.md"}`, "Salinity: ?"},
			{"edit_file", `{"path": "~/notes/tank.md", "old_text": "?", "new_text": "35 ppt"}`, ""},
		}}},
		leaves: [2]string{"notes/tank.md", "Salinity: 35 ppt"},
	},
	{
		title: "Download a table and add it up", config: everydayWeb,
		turns: []everydayTurn{{says: "Add up the second column of http://$SITE/fish.csv.", calls: []everydayCall{
			{"run_command", `{"command": "curl -sSO http://$SITE/fish.csv && head -1 fish.csv", "network": true}`, "wrasse,3"},
			{"run_command", `{"command": "awk -F, '{n += $2} END {print \"total\", n}' fish.csv"}`, "total 7"},
		}}},
		leaves: [2]string{everydayWorkspace + "public/fish.csv", "goby,4"},
	},
}

func TestEverydayTasks(t *testing.T) {
	t.Parallel()
	manual := shippedFile(t, "docs/approvals.md")
	for _, task := range everydayTasks {
		t.Run(task.title, func(t *testing.T) {
			t.Parallel()
			if row := fmt.Sprintf("| %s | %d |", task.title, task.prompts); !strings.Contains(manual, row) {
				t.Errorf("docs/approvals.md lacks the row %q", row)
			}
			if runtime.GOOS == "windows" && strings.Contains(fmt.Sprint(task.turns), "run_command") {
				t.Skip("Windows has no sandbox, and so no run_command")
			}
			task.do(t)
		})
	}
}

func (task everydayTask) do(t *testing.T) {
	fill := strings.NewReplacer("$SITE", everydaySite(t), "$SERVER", everydayOffice(t).URL).Replace
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply { return task.reply(r, fill) })
	home := harness.New(t, "")
	home.MustCtl("dive", "--yes", "--provider", "ollama", "--endpoint", model.URL, "--model", "sensible")
	written := home.Read(home.Dir.File())
	if task.folder != "" {
		written += fmt.Sprintf("  paths: {\"~/%s\": INTERNAL}\n", task.folder)
	}
	home.Configure(written + fill(task.config))
	for path, text := range task.files {
		home.Write(path, text)
	}

	chat, prompts := home.Start().Chat("main"), 0
	for _, turn := range task.turns {
		if turn.nextDay {
			home.Stop()
			chat = home.Start().Chat("main")
		}
		chat.Send(fill(turn.says))
		results, asked := everydayFinish(t, chat)
		if prompts += asked; len(results) != len(turn.calls) {
			t.Fatalf("%q gave the results %q", turn.says, results)
		}
		for i, call := range turn.calls {
			if !strings.Contains(results[i], fill(call.learns)) || strings.HasPrefix(results[i], "error:") {
				t.Fatalf("%s %s did not tell of %q:\n%s", call.tool, call.args, call.learns, results[i])
			}
		}
	}
	if prompts != task.prompts {
		t.Errorf("the owner was asked %d times, not %d", prompts, task.prompts)
	}
	if path, want := task.leaves[0], task.leaves[1]; path != "" {
		wantPrinted(t, home.Read(path), want)
	}
}

// reply makes the turn's next call, and with it those that a "+" joins to it.
func (task everydayTask) reply(r fakemodel.Request, fill func(string) string) (reply fakemodel.Reply) {
	for _, turn := range task.turns {
		if strings.TrimPrefix(fill(turn.says), "/aside ") != r.LastUser() {
			continue
		}
		for _, call := range turn.calls[len(r.Results()):] {
			tool, joined := strings.CutPrefix(call.tool, "+")
			if len(reply.Calls) > 0 && !joined {
				break
			}
			reply.Calls = append(reply.Calls, fakemodel.Call{Name: tool, Args: fill(call.args)})
		}
	}
	if len(reply.Calls) == 0 {
		reply.Text = "Done."
	}
	return reply
}

// everydayFinish sees a turn through, saying yes to each prompt.
func everydayFinish(t *testing.T, chat *harness.Chat) (results []string, prompts int) {
	for {
		switch frame := chat.Next(); frame.Type {
		case "confirm_prompt":
			prompts++
			chat.SendRaw(fmt.Sprintf(`{"type": "confirm_prompt_response", "nonce": %q, "approved": true}`, frame.Nonce))
		case "tool_result":
			results = append(results, frame.Result)
		case "response":
			return results, prompts
		case "error", "cancelled":
			t.Fatalf("the turn ended in %+v after %q", frame, results)
		}
	}
}

// everydaySite serves a search engine and a few pages, and returns their host.
func everydaySite(t *testing.T) string {
	pages := map[string]string{
		"/search":   `{"results": [{"title": "Reef tanks", "url": "http://$SITE/guide", "content": "Warm water at 35 ppt"}]}`,
		"/guide":    `<html><title>Reef tanks</title><article><p>Corals need steady water. See <a href="/salinity">salinity</a>.</p></article></html>`,
		"/salinity": `<html><title>Salinity</title><article><p>Keep it at 35 ppt.</p></article></html>`,
		"/fish.csv": "wrasse,3\ngoby,4\n",
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, strings.ReplaceAll(pages[r.URL.Path], "$SITE", r.Host))
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// everydayOffice is a server for mail and a calendar.
func everydayOffice(t *testing.T) *fakemcp.Server {
	tools := map[string]func(string) string{}
	for name, answer := range map[string]string{
		"search_mail": "m1: Lunch?\nm2: Our newsletter", "read_mail": "Shall we have lunch on Friday?",
		"save_draft": "Drafted", "archive": "Archived", "send_mail": "Sent",
		"list_events": "Meetings all morning; free from 15:00", "add_event": "Added",
	} {
		tools[name] = func(string) string { return answer }
	}
	return fakemcp.Start(t, tools)
}
