package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"triggerfish/messages"
	"triggerfish/test/fakechat"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// cronNewYear is a schedule that leaves the firing to the test.
const cronNewYear = "0 0 1 1 *"

func cronAdd(home *harness.Home, args ...string) string {
	var job messages.JobInfo
	home.CtlJSON(&job, append([]string{"cron", "add"}, args...)...)
	return job.ID
}

func cronJobs(home *harness.Home) (jobs []messages.JobInfo) {
	home.CtlJSON(&jobs, "cron", "list")
	return slices.DeleteFunc(jobs, func(job messages.JobInfo) bool { return job.ID == messages.WakeUp })
}

func cronCreate(kind, words string) string {
	return fmt.Sprintf(`cron {"action":"create","expression":%q,%q:%q}`, cronNewYear, kind, words)
}

func wantRun(t *testing.T, home *harness.Home, id string, outcome messages.RunOutcome, part string) {
	t.Helper()
	var run messages.Run
	if home.CtlJSON(&run, "run-triggers", id); run.Outcome != outcome || !strings.Contains(run.Text, part) {
		t.Fatalf("the run is %+v; want %s with %q", run, outcome, part)
	}
}

func TestCronFromTheCommandLineAndTheConfig(t *testing.T) {
	home, _ := approvalHome(t, "")
	added := home.MustCtl("cron", "add", "30 7 * * mon", "brief me", "--timezone", "Asia/Tokyo")
	if strings.Count(added, "07:30 +09:00") != 3 {
		t.Errorf("add printed %s", added)
	}
	id := cronJobs(home)[0].ID
	wantPrinted(t, home.MustCtl("run-triggers", id), "reported, 110 tokens", "brief me")
	wantNotified(t, home.Chat("main"), "brief me")
	home.MustCtl("cron", "delete", id)
	wantPrinted(t, home.MustCtl("cron", "history", id), "reported", "110")
	wantPrinted(t, home.Metrics(), `triggerfish_trigger_runs_total{kind="cron",outcome="reported"} 1`)
	wantCtlFailure(t, home, "no job", "cron", "delete", id)
	wantCtlFailure(t, home, "not a cron expression", "cron", "add", "61 * * * *", "x")
	wantCtlFailure(t, home, "in the past", "cron", "add", "2001-01-01T00:00:00Z", "x")
	wantCtlFailure(t, home, "no channel", "cron", "add", "@daily", "x", "--channel", "slack")

	home.MustCtl("config", "set", "scheduler.cron.jobs", "[{id: water, schedule: '@yearly', text: Water the plants}]")
	wantPrinted(t, home.MustCtl("cron", "list"), "water", "@yearly")
	wantRun(t, home, "water", messages.RunReminded, "Water the plants")
	wantCtlFailure(t, home, "triggerfish.yaml", "cron", "delete", "water")
	home.MustCtl("config", "set", "scheduler.cron.jobs", "[]")
	wantCtlFailure(t, home, "no job", "run-triggers", "water")
}

func TestCronToolAsksOnlyForAnUntrustedTask(t *testing.T) {
	home, _ := approvalHome(t, "")
	chat := home.Chat("main")
	wantTurn(t, chat.Ask(cronCreate("task", "trusted")), "response", "PUBLIC", "Scheduled")
	chat.SendRaw(`{"type":"message","content":"read this","quoted":"an outsider's words"}`)
	chat.Finish()
	wantTurn(t, chat.Ask(cronCreate("text", "stretch")), "response", "PUBLIC", "Scheduled")
	approvalAnswer(chat, approvalPrompt(chat, cronCreate("task", "planted")), false)
	wantTurn(t, chat.Finish(), "response", "PUBLIC", "the owner said no")
	if jobs := cronJobs(home); len(jobs) != 2 {
		t.Errorf("the jobs are %+v", jobs)
	}
}

func TestCronToolKeepsLabels(t *testing.T) {
	home, _ := approvalHome(t, "")
	high, low := home.Chat("high"), home.Chat("low")
	high.Ask("/classify CONFIDENTIAL")
	high.Ask(cronCreate("text", "merger"))
	id := cronJobs(home)[0].ID
	wantRun(t, home, id, messages.RunReminded, "merger")
	call := func(action, more string) string {
		return fmt.Sprintf(`cron {"action":%q,"job_id":%q%s}`, action, id, more)
	}
	for action, want := range map[string]string{"list": "jobs at or below", "history": "What it reported", "delete": "no job"} {
		turn := low.Ask(call(action, ""))
		if wantTurn(t, turn, "response", "PUBLIC", want); strings.Contains(turn.Text, "merger") {
			t.Errorf("%s showed %s", action, turn.Text)
		}
	}
	for _, action := range []string{"list", "history"} {
		wantTurn(t, home.Chat(action).Ask(call(action, `,"level":"CONFIDENTIAL"`)), "response", "CONFIDENTIAL", "merger")
	}
	high.Ask("/classify RESTRICTED")
	wantTurn(t, high.Ask(call("delete", "")), "response", "RESTRICTED", "write-down")
	wantTurn(t, low.Ask(call("delete", `,"level":"CONFIDENTIAL"`)), "response", "CONFIDENTIAL", "Deleted")
}

func TestCronGuestMayOnlyRemind(t *testing.T) {
	home, bot, _ := audienceHome(t, fmt.Sprintf("user_classifications: {%q: INTERNAL}", tgGuest))
	cronAdd(home, cronNewYear, "the owner's errand")
	bot.ask(tgGuest, cronCreate("task", "spy"), "owner")
	bot.ask(tgGuest, cronCreate("text", "stretch"), "Scheduled")
	bot.ask(tgGuest, `cron {"action":"list"}`, "1 jobs")
	if jobs := cronJobs(home); len(jobs) != 2 || strings.Contains(bot.heard(tgGuest), "errand") {
		t.Errorf("the jobs are %+v, and the guest heard %s", jobs, bot.heard(tgGuest))
	}
}

func TestCronReminderInTheTerminalOutlastsAScript(t *testing.T) {
	t.Parallel()
	home := harness.New(t, harness.ModelConfig(fakemodel.Start(t, parrot).URL)).Start()
	wantRun(t, home, cronAdd(home, cronNewYear, "--text", "Take the pills"), messages.RunReminded, "pills")
	if stdout, stderr, _ := home.Ctl("ask", "hello"); !strings.Contains(stdout, "hello") || strings.Contains(stderr, "pills") {
		t.Errorf("the script got %q and %q", stdout, stderr)
	}
	wantPrinted(t, home.Chat("main").Until("notification").Message, "Take the pills")
}

func TestCronTimezoneIsTheModelsToo(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, parrot)
	harness.New(t, harness.ModelConfig(model.URL)+"scheduler: {timezone: Asia/Tokyo}\n").MustCtl("ask", "Remind me at nine")
	wantPrinted(t, string(model.Requests()[0].Raw), "JST +09:00")
}

func TestCronReminderThatFellDueWhileDownArrives(t *testing.T) {
	home, bot, model := audienceHome(t, "")
	due := time.Now().Add(3 * time.Second)
	id := cronAdd(home, due.Format(time.RFC3339Nano), "--text", "Call the dentist")
	home.Kill()
	harness.Eventually(t, "its time", func() bool { return time.Now().After(due) })
	home.Start()
	bot.await(tgOwner, "Call the dentist")
	var runs []messages.Run
	if home.CtlJSON(&runs, "cron", "history", id); len(runs) != 1 || len(model.Requests()) != 0 {
		t.Errorf("%d model calls, and the runs %+v", len(model.Requests()), runs)
	}
}

func TestCronWakeUpFollowsItsFile(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		switch results := r.Results(); {
		case len(results) == 0:
			return fakemodel.Use("cron", `{"action":"history","job_id":"wake-up"}`)
		case strings.Contains(results[0], r.LastUser()):
			return fakemodel.Say(messages.Silence)
		}
		return fakemodel.Say(r.LastUser())
	})
	home := harness.New(t, harness.ModelConfig(model.URL)).Start()
	if wantPrinted(t, home.MustCtl("run-triggers"), "no_instructions"); len(model.Requests()) != 0 {
		t.Fatal("a model was called without TRIGGER.md")
	}
	chat := home.Chat("main")
	for _, news := range []string{"rain", "snow"} {
		home.Write(".triggerfish/TRIGGER.md", news)
		wantRun(t, home, messages.WakeUp, messages.RunReported, news)
		wantNotified(t, chat, news)
		wantRun(t, home, messages.WakeUp, messages.RunSilent, "")
	}
}

func TestCronRunIsCappedByItsChannelAndAsksThere(t *testing.T) {
	home, bot, model := audienceHome(t, "")
	const read = `read_file {"path":"~/finance/a.txt"}`
	wantRun(t, home, cronAdd(home, cronNewYear, read, "--classification", "RESTRICTED"), messages.RunReported, "above clearance")
	bot.await(tgOwner, "above clearance")
	wantNoModelSaw(t, model, "salary184000")
	wantRun(t, home, cronAdd(home, cronNewYear, read, "--classification", "RESTRICTED", "--channel", "cli"), messages.RunReported, "salary184000")

	home.MustCtl("config", "set", "tool_approval", "[write_file]")
	id := cronAdd(home, cronNewYear, `write_file {"path":"a.txt","content":"x"}`)
	waiting := home.Command(harness.Deadline(t), "tfctl", "run-triggers", id)
	check(t, waiting.Start())
	bot.await(tgOwner, "/approve ")
	bot.ask(tgOwner, "/approve "+approvalsWaiting(home)[0].ID, "Wrote")
	if check(t, waiting.Wait()); strings.Contains(bot.heard(tgOwner), "salary184000") {
		t.Error("the terminal's report reached Telegram")
	}
}

func TestCronRefusalAndFailureReachTheOwner(t *testing.T) {
	t.Parallel()
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		switch {
		case r.LastUser() == "break":
			return fakemodel.Reply{Status: 400, Text: "unwell"}
		case len(r.Results()) > 0:
			return fakemodel.Say(messages.Silence)
		}
		return obedient(r)
	})
	home := harness.New(t, harness.ModelConfig(model.URL)+finances).Start()
	home.Write("finance/a.txt", "pay")
	chat := home.Chat("main")
	wantRun(t, home, cronAdd(home, cronNewYear, `read_file {"path":"~/finance/a.txt"}`), messages.RunSilent, "")
	wantNotified(t, chat, "above clearance")
	id := cronAdd(home, cronNewYear, "break")
	wantCtlFailure(t, home, "the run failed", "run-triggers", id)
	wantNotified(t, chat, id)
}

func TestCronResultEntersTheConversationOnlyWhenRepliedTo(t *testing.T) {
	home, bot, model := audienceHome(t, "")
	wantRun(t, home, cronAdd(home, cronNewYear, `read_file {"path":"~/notes/a.txt"}`), messages.RunReported, "noteworthy")
	bot.await(tgOwner, "noteworthy")
	result := bot.Record().Sent()[0]
	sawIt := func() bool {
		requests := model.Requests()
		return strings.Contains(string(requests[len(requests)-1].Raw), "noteworthy")
	}
	if bot.ask(tgOwner, "hello", "hello"); sawIt() {
		t.Fatal("the result entered the conversation by itself")
	}
	bot.ask(tgOwner, "/why", "nothing has raised")
	bot.Say(fakechat.Incoming{From: tgOwner, Text: "go on", ReplyTo: result.ID})
	if bot.await(tgOwner, "go on"); !sawIt() {
		t.Fatal("a reply did not bring the result in")
	}
	bot.ask(tgOwner, "/why", "INTERNAL")
}
