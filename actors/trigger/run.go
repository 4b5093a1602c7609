package trigger

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"triggerfish/actors/gate"
	"triggerfish/actors/supervise"
	"triggerfish/config"
	"triggerfish/messages"
)

const (
	historyLasts = 90 * 24 * time.Hour
	// keptText is how much of what a run said its history keeps.
	keptText = 4 << 10

	runBrief = "This is a background run, %q. Nobody is watching, and nobody will answer a question. " +
		"What you end with is sent to your owner, so make it the message that they should read. If they need not hear anything, answer exactly " + messages.Silence + "."
	wakeUpBrief = ` Before you report something, check that you have not already: cron with action "history" and job_id "` + messages.WakeUp + `".`
)

// reportsTo is the conversation that hears of a job, and the agent that does it.
func reportsTo(cfg *config.Config, job *messages.Job) (to messages.Audience, agent string) {
	switch channel := cfg.Channels[job.Channel]; {
	case channel.Owner != "":
		to = messages.Audience{Channel: channel.Name, Chat: channel.Owner, Person: channel.Owner}
	case job.Channel != "":
		to = messages.InTerminal(messages.DefaultName)
	default:
		to = cmp.Or(job.To, gate.OwnersChat(cfg, max(job.Label.Level, messages.Public)))
	}
	return to, cmp.Or(job.Agent, cfg.Channels[to.Channel].Agent, cfg.Agents.Default)
}

// fire adds a run to a batch. quoted is an outsider's words that come with it.
func (a *triggerActor) fire(batch *messages.Batch, due time.Time, quoted string) messages.Run {
	cfg, job, now := a.config(), &a.job, time.Now()
	to, agent := reportsTo(cfg, job)
	run := messages.Run{Job: job.ID, Agent: agent, Due: due, Started: now, Label: job.Label.Join(messages.Label{Level: messages.Public})}
	maker := messages.Caller{Standing: gate.Audience(cfg, to), Session: messages.SessionID(job.ID), Agent: agent, Audience: to, Label: run.Label}
	maker.Clearance = min(maker.Clearance, cfg.Agents.ByID[agent].Ceiling)
	tell := func(to messages.Audience, text string) {
		out := messages.Notice(to, cmp.Or(cfg.Channels[to.Channel].Agent, agent), text, now)
		out.Label = run.Label
		batch.Post(out)
	}
	task, err := job.Task, error(nil)
	if job.ID == messages.WakeUp {
		task, err = a.instructions()
	}
	if maker.Role < job.Role || !run.Label.Level.FlowsTo(maker.Clearance) {
		err = fmt.Errorf("write-down blocked: it is %s, and the conversation that it reports to, on %s, is no longer cleared for it", run.Label.Level, to.Channel)
	}
	switch {
	case err != nil:
		if run.Outcome, run.Text = messages.RunFailed, err.Error(); !a.state.Failing {
			tell(gate.OwnersChat(cfg, run.Label.Level), fmt.Sprintf("The job %s did not run: %v.", job.ID, err))
		}
	case job.Text != "":
		run.Outcome, run.Text = messages.RunReminded, job.Text
		tell(to, job.Text)
	case task == "":
		run.Outcome = messages.RunSkipped
	default:
		run.Session = a.launch(batch, maker, task, quoted, now)
		a.state.Running = &run
		return run
	}
	run.Ended = now
	a.record(batch, run)
	return run
}

func (a *triggerActor) launch(batch *messages.Batch, maker messages.Caller, task, quoted string, now time.Time) messages.SessionID {
	errand := messages.Errand{Kind: messages.ScheduledRun, Brief: fmt.Sprintf(runBrief, a.name), Tools: a.job.Tools, Aloud: true}
	if a.name == messages.WakeUp {
		errand.Brief += wakeUpBrief
		errand.KnownToFail = a.state.Failing
	}
	if a.job.DailyTokens > 0 {
		errand.Account = messages.Account{Name: "job/" + a.name, Limit: a.job.DailyTokens, Daily: true, Setting: "the job's budget.daily_tokens"}
	}
	id := messages.SessionID(fmt.Sprintf("%s.%s.%x", messages.ScheduledRun, a.name, messages.NextSeq(now)))
	session := maker.Delegate(id, a.job.Ceiling, errand, now)
	session.Errand.Depth = 0 // it works for no session
	label := maker.Label.Join(messages.Label{Untrusted: quoted != ""})
	batch.Writes = append(batch.Writes, messages.Sessions.Put(string(id), session))
	batch.Inbound = append(batch.Inbound, messages.Inbound{Session: id, From: maker.Session, Label: label, Text: task, Quoted: quoted})
	return id
}

// collect closes the run under way, if it has ended. The run itself has told the owner.
func (a *triggerActor) collect(batch *messages.Batch, now time.Time) {
	if a.state.Running == nil {
		return
	}
	run := *a.state.Running
	reports, err := messages.Reports.List(a.store, string(run.Session)+"/")
	if supervise.Must(err); len(reports) == 0 {
		return
	}
	report := reports[0]
	run.Ended, run.Outcome, run.Tokens, run.Text, run.Label = now, messages.RunReported, report.Tokens, report.Text, report.Label
	switch {
	case report.Outcome != messages.Answered:
		run.Outcome = messages.RunFailed
	case messages.IsSilence(report.Text):
		run.Outcome, run.Text = messages.RunSilent, ""
	}
	batch.Writes = append(batch.Writes, messages.Reports.Delete(report.Key()))
	a.record(batch, run)
}

func (a *triggerActor) record(batch *messages.Batch, run messages.Run) {
	a.state.Running, a.state.Failing = nil, run.Outcome == messages.RunFailed
	run.Text = strings.ToValidUTF8(run.Text[:min(len(run.Text), keptText)], "")
	batch.Writes = append(batch.Writes, messages.Runs.Put(a.name+"/"+messages.Ordinal(messages.NextSeq(run.Ended)), run).For(historyLasts))
	batch.Events = append(batch.Events, messages.RunEnded{Run: run})
}
