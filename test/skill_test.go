package test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"triggerfish/adapters/sandbox"
	"triggerfish/adapters/skill"
	"triggerfish/messages"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

func homeForSkills(t *testing.T, more string) (*harness.Home, func() string) {
	t.Parallel()
	model := fakemodel.Start(t, obedient)
	return harness.New(t, harness.ModelConfig(model.URL)+more).Start(), func() string {
		requests := model.Requests()
		return requests[len(requests)-1].System
	}
}

func dropSkill(home *harness.Home, name, header, body string) {
	home.Write(home.Dir.Join("skills", name, "SKILL.md"), "---\n"+header+"\n---\n"+body)
}

func skillCall(name, file string) string {
	return fmt.Sprintf(`read_skill {"skill_name": %q, "file": %q}`, name, file)
}

func TestSkillsDroppedInAreUsedAndABrokenOneIsReported(t *testing.T) {
	home, system := homeForSkills(t, "")
	chat := home.Chat("main")
	wantTurn(t, chat.Ask(skillCall("triggerfish", "")), "response", "PUBLIC", "tfctl")
	dropSkill(home, "tides", "description: Tide times", "First")
	dropSkill(home, "broken", "classification_ceiling: SECRET", "Never")
	home.Write(home.Dir.Join("skills", "tides", "more.md"), "Details")
	wantTurn(t, chat.Ask(skillCall("tides", "more.md")), "response", "PUBLIC", "itself first")
	before := system()
	dropSkill(home, "tides", "description: Tide times", "Second")
	wantTurn(t, chat.Ask(skillCall("tides", "")), "response", "PUBLIC", "Second")
	wantTurn(t, chat.Ask(skillCall("tides", "{baseDir}/more.md")), "response", "PUBLIC", "Details")
	wantTurn(t, chat.Ask(skillCall("tides", "../broken/SKILL.md")), "response", "PUBLIC", "inside the skill's folder")
	if !strings.Contains(before, "- tides: Tide times") || strings.Contains(before, "broken") || system() != before {
		t.Errorf("the prompt was %q, and is %q", before, system())
	}
	if status := home.MustCtl("status"); !strings.Contains(status, "broken: classification_ceiling") {
		t.Error(status)
	}
	for i := range 300 {
		dropSkill(home, fmt.Sprint("filler-", i), "description: Finds times for a meeting", "No")
	}
	wantTurn(t, chat.Ask(`read_skill {"query": "finding the times of tides"}`), "response", "PUBLIC", "best first:\n- tides")
	if len(system()) > len(before)+100 {
		t.Errorf("the prompt grew to %q", system())
	}
}

func TestSkillsHoldASessionToTheirLimits(t *testing.T) {
	site, requests := webSite(t)
	named := strings.Replace(site, "127.0.0.1", "localhost", 1)
	home, _ := homeForSkills(t, fmt.Sprintf("web: {domains: {allow_private: [%q, %q]}}\n", site[len("http://"):], named[len("http://"):]))
	dropSkill(home, "web", "classification_ceiling: INTERNAL\nrequires_tools: [web_fetch]\nnetwork_domains: [localhost]", "Steps")
	dropSkill(home, "needy", "requires_tools: [mcp_mail_*]", "Steps")
	chat := home.Chat("main")
	wantTurn(t, chat.Ask(skillCall("needy", "")), "response", "PUBLIC", "lacks: mcp_mail_*")
	wantTurn(t, chat.Ask(skillCall("web", "")), "response", "PUBLIC", "Steps")
	wantTurn(t, chat.Ask(`memory_list {}`), "response", "PUBLIC", "to the tools that it declares")
	wantTurn(t, chat.Ask(`read_skill {"query": "research"}`), "response", "PUBLIC", "team-research")
	wantTurn(t, chat.Ask(webFetch(site)), "response", "PUBLIC", "to the domains that it declares")
	if requests.Load() != 0 {
		t.Error("the site was reached")
	}
	wantTurn(t, chat.Ask(webFetch(named)), "response", "PUBLIC", "The page.")
	chat.Ask("/classify CONFIDENTIAL")
	wantTurn(t, chat.Ask(skillCall("web", "")), "response", "CONFIDENTIAL", "the ceiling of the skill web is INTERNAL")
}

func TestSkillsRunScriptsAndAreRefusedOnceChanged(t *testing.T) {
	home, _ := homeForSkills(t, "")
	dropSkill(home, "sum", "name: sum", "sh {baseDir}/sum.sh")
	script := home.Write(home.Dir.Join("skills", "sum", "sum.sh"), "echo $((40+2)); touch $0")
	hash, err := skill.Hash(os.DirFS(home.Dir.Join("skills", "sum")))
	if err != nil {
		t.Fatal(err)
	}
	home.Write(home.Dir.Join("skills", "sum", skill.PinFile), fmt.Sprintf(`{"hash": %q}`, hash))
	chat := home.Chat("main")
	wantTurn(t, chat.Ask(skillCall("sum", "")), "response", "PUBLIC", "sh "+script)
	if sandbox.Check() == nil {
		wantTurn(t, chat.Ask(fmt.Sprintf(`run_command {"command": %q}`, "sh "+script)), "response", "PUBLIC", "42\ntouch:")
	}
	home.Write(script, "echo changed")
	for _, file := range []string{"", "sum.sh"} {
		wantTurn(t, chat.Ask(skillCall("sum", file)), "response", "PUBLIC", "has changed since it was installed")
	}
	home.Write(script, "echo $((40+2)); touch $0")
	wantTurn(t, chat.Ask(skillCall("sum", "")), "response", "PUBLIC", "sh "+script)
}

func TestSkillsAreForListedPeopleAndNotForStrangers(t *testing.T) {
	home, bot, model := audienceHome(t, "respond_to_unclassified: true, user_classifications: {"+tgGuest+": INTERNAL}")
	dropSkill(home, "tides", `description: "Tide\n\n# times\u2028- and\e more"`, "Highwater")
	bot.ask(tgStranger, skillCall("tides", ""), "Result")
	wantNoModelSaw(t, model, "Tide", "Highwater", "team-research")
	bot.ask(tgGuest, skillCall("tides", ""), "Highwater")
	if requests := model.Requests(); !strings.Contains(requests[len(requests)-1].System, "\n- tides: Tide # times - and more\n") {
		t.Errorf("the prompt is %q", requests[len(requests)-1].System)
	}
}

func TestSkillsLimitsFollowWorkThatIsHandedOn(t *testing.T) {
	t.Parallel()
	site, requests := webSite(t)
	model := fakemodel.Start(t, obedient)
	home := harness.New(t, harness.ModelConfig(model.URL)+fmt.Sprintf("web: {domains: {allow_private: [%q]}}\n", site[len("http://"):])).Start()
	dropSkill(home, "web", "network_domains: [tides.example]", "Steps")
	const refusal = "to the domains that it declares"
	chat, task := home.Chat("main"), webFetch(site)
	wantTurn(t, chat.Ask(skillCall("web", "")), "response", "PUBLIC", "Steps")
	wantTurn(t, chat.Ask(fmt.Sprintf(`subagent {"task": %q}`, task)), "response", "PUBLIC", refusal)
	if sandbox.Check() == nil {
		wantTurn(t, chat.Ask(fmt.Sprintf(`run_command {"command": "curl -s %s", "network": true}`, site)), "response", "PUBLIC", refusal)
		chat = home.Chat("trusted")
		chat.Ask(skillCall("web", ""))
	}
	chat.Ask(fmt.Sprintf(`cron {"action": "create", "expression": "0 0 29 2 *", "task": %q}`, task))
	chat.Ask(fmt.Sprintf(`team_create {"name": "crew", "task": %q, "members": [{"role": "lead", "description": "Leads", "is_lead": true}]}`, task))
	for _, job := range call(t, home, messages.ListJobs, messages.None{}) {
		if job.Task == task {
			call(t, home, messages.FireJob, messages.JobRef{ID: job.ID})
		}
	}
	for _, brief := range []string{`team "crew"`, "This is a background run"} {
		harness.Eventually(t, "a refusal in: "+brief, func() bool {
			return slices.ContainsFunc(model.Requests(), func(r fakemodel.Request) bool {
				return strings.Contains(r.System, brief) && strings.Contains(strings.Join(r.Results(), ""), refusal)
			})
		})
	}
	if requests.Load() != 0 {
		t.Error("the site was reached")
	}
}

func TestSkillsThatAreBundledGiveExamplesThatWork(t *testing.T) {
	home, _ := homeForSkills(t, "")
	chat := home.Chat("main")
	example := func(name string) string {
		return regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindStringSubmatch(chat.Ask(skillCall(name, "")).Text)[1]
	}
	home.MustCtl("skill", "install", "--yes", home.Write("mine/SKILL.md", example("write-a-skill")))

	other := harness.New(t, example("triggerfish"))
	for _, name := range []string{"provider:anthropic:apiKey", "provider:openai:apiKey", "web:search:api_key"} {
		other.CtlStdin("not-a-real-key", "config", "set-secret", name)
	}
	other.MustCtl("config", "validate")

	_, table, _ := strings.Cut(chat.Ask(skillCall("triggerfish", "")).Text, "| To | `tfctl` |")
	table, _, _ = strings.Cut(table, "\n\n")
	commands := regexp.MustCompile("`([a-z][a-z -]*?)(?: [A-Z][^`]*)?`").FindAllStringSubmatch(table, -1)
	if len(commands) == 0 {
		t.Fatal("the skill names no commands")
	}
	for _, command := range commands {
		wantPrinted(t, home.MustCtl(append(strings.Fields(command[1]), "--help")...), "tfctl "+command[1])
	}

	chat.Ask("team_create " + example("team-research"))
	wantPrinted(t, home.MustCtl("team", "list"), "heat pumps")
}
