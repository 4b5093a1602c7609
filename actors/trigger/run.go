package trigger

import (
	"cmp"
	"fmt"
	"slices"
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
	wakeUpBrief = ` Last of all, if there is something to report, check that you have not already: cron with action "history", job_id %q and level %q.`

	// The owner hears of a trigger that keeps failing about once a day.
	tellAgainAfter = 20 * time.Hour
	// restAfterFailure keeps a fault from using up a webhook's whole backlog.
	restAfterFailure = 10 * time.Minute
)

// retryAfter are the pauses before a run that met an outage carries on.
var retryAfter = [...]time.Duration{time.Minute, 5 * time.Minute, 30 * time.Minute}

// reportsTo is the conversation that hears of a job, and the agent that does it.
func reportsTo(cfg *config.Config, job *messages.Job) (to messages.Audience, agent string) {
	switch channel := cfg.Channels[job.Channel]; {
	case channel.Owner != "":
		to = messages.DirectChat(channel.Name, channel.Owner)
	case job.Channel != "":
		to = messages.InTerminal(messages.DefaultName)
	default:
		to = cmp.Or(job.To, gate.OwnersChat(cfg, max(job.Label.Level, messages.Public)))
	}
	if _, known := cfg.Agents.ByID[job.Agent]; known || job.Text == "" { // any agent can pass on fixed words
		agent = job.Agent
	}
	return to, cmp.Or(agent, cfg.Channels[to.Channel].Agent, cfg.Agents.Default)
}

// obstacle says why the config no longer lets a job run, if it does not.
func obstacle(cfg *config.Config, job *messages.Job, maker messages.Caller) error {
	_, hasAgent := cfg.Agents.ByID[maker.Agent]
	switch _, hasChannel := cfg.Channels[maker.Audience.Channel]; {
	case !hasAgent:
		return fmt.Errorf("its agent, %s, is no longer in the config", maker.Agent)
	case !hasChannel:
		return fmt.Errorf("its channel, %s, is no longer in the config", maker.Audience.Channel)
	case maker.Role < job.Role || !maker.Label.Level.FlowsTo(maker.Clearance):
		return fmt.Errorf("write-down blocked: it is %s, and the conversation that it reports to, on %s, is no longer cleared for it", maker.Label.Level, maker.Audience.Channel)
	}
	return nil
}

// fire adds a run to a batch. quoted is an outsider's words that come with it.
func (a *triggerActor) fire(batch *messages.Batch, due time.Time, quoted string) messages.Run {
	cfg, job, now := a.config(), &a.job, time.Now()
	to, agent := reportsTo(cfg, job)
	run := messages.Run{Job: job.ID, Agent: agent, Due: due, Started: now, Label: job.Label.Join(messages.Label{Level: messages.Public})}
	maker := messages.Caller{Standing: gate.Audience(cfg, to), Session: messages.SessionID(job.ID), Agent: agent, Audience: to, Label: run.Label, Skills: job.Skills}
	maker.Clearance = min(maker.Clearance, cfg.Agents.ByID[agent].Ceiling, cfg.Agents.ByID[cmp.Or(cfg.Channels[to.Channel].Agent, agent)].Ceiling)
	task, err := job.Task, error(nil)
	if job.ID == messages.WakeUp {
		task, err = a.instructions()
	}
	switch err = cmp.Or(obstacle(cfg, job, maker), err); {
	case err != nil:
		if run.Outcome, run.Text = messages.RunFailed, err.Error(); !job.At.IsZero() { // the job, with its words, is about to go
			run.Text += ". It said:\n\n" + job.Text + job.Task
		}
	case job.Text != "":
		run.Outcome, run.Text = messages.RunReminded, job.Text
		a.tell(batch, to, &run, job.Text)
	case task == "":
		run.Outcome = messages.RunSkipped
	default:
		run.Session = a.launch(batch, maker, task, quoted, now)
		a.state.Running, a.state.Resting = &run, time.Time{}
		return run
	}
	run.Ended = now
	a.record(batch, run)
	return run
}

func (a *triggerActor) launch(batch *messages.Batch, maker messages.Caller, task, quoted string, now time.Time) messages.SessionID {
	errand := messages.Errand{Kind: messages.ScheduledRun, Brief: fmt.Sprintf(runBrief, a.name), Tools: a.job.Tools, Aloud: true}
	if a.name == messages.WakeUp {
		errand.Brief += fmt.Sprintf(wakeUpBrief, a.name, maker.Clearance.Capped(a.job.Ceiling))
	}
	if a.job.DailyTokens > 0 {
		errand.Account = messages.Account{Name: "job/" + a.name, Limit: a.job.DailyTokens, Daily: true, Setting: "the job's budget.daily_tokens"}
	}
	id := messages.SessionID(fmt.Sprintf("%s.%s.%x", messages.ScheduledRun, a.name, messages.NextSeq(now)))
	session := maker.Delegate(id, a.job.Ceiling, errand, now)
	session.Errand.Depth = 0 // it works for no session
	label := maker.Label.Join(messages.Label{Untrusted: quoted != ""})
	batch.Writes = append(batch.Writes, messages.Sessions.Put(string(id), session))
	batch.Inbound = append(batch.Inbound, messages.Inbound{Session: id, From: maker.Session, Ref: messages.TriggerRef, Label: label, Text: task, Quoted: quoted})
	return id
}

// collect closes the run under way if it has ended, or has it carry on after
// an outage. A run posts its result itself.
func (a *triggerActor) collect(batch *messages.Batch, now time.Time) {
	if a.state.Running == nil {
		return
	}
	run := *a.state.Running
	if resting := a.state.Resting; !resting.IsZero() {
		if !now.Before(resting) {
			a.state.Resting = time.Time{}
			batch.Inbound = append(batch.Inbound, messages.Inbound{
				Session: run.Session, From: messages.SessionID(a.name), Ref: messages.TriggerRef, Label: messages.Label{Level: messages.Public},
				Text: "Your turn was cut short by a fault. Carry on from where you were.",
			})
		}
		return
	}
	reports, err := messages.Reports.List(a.store, string(run.Session)+"/")
	supervise.Must(err)
	reports = slices.DeleteFunc(reports, func(r messages.Report) bool { return r.Seq <= a.collected })
	if len(reports) == 0 {
		return
	}
	report := reports[0]
	a.collected = report.Seq
	batch.Writes = append(batch.Writes, messages.Reports.Delete(report.Key()))
	run.Ended, run.Outcome, run.Tokens, run.Text, run.Label = now, messages.RunReported, run.Tokens+report.Tokens, report.Text, report.Label
	switch {
	case report.Outage && a.state.Retries < len(retryAfter):
		a.state.Running.Tokens, a.state.Resting = run.Tokens, now.Add(retryAfter[a.state.Retries])
		a.state.Retries++
		return
	case report.Outcome != messages.Answered:
		run.Outcome = messages.RunFailed
	case messages.IsSilence(report.Text):
		run.Outcome, run.Text = messages.RunSilent, ""
	}
	a.record(batch, run)
}

func (a *triggerActor) record(batch *messages.Batch, run messages.Run) {
	a.state.Running, a.state.Retries, a.state.Resting = nil, 0, time.Time{}
	if run.Outcome != messages.RunFailed {
		a.state.Told = time.Time{}
	} else if a.state.Resting = run.Ended.Add(restAfterFailure); run.Ended.Sub(a.state.Told) > tellAgainAfter {
		a.state.Told = run.Ended
		cfg := a.config()
		to, _ := reportsTo(cfg, &a.job)
		if standing := gate.Audience(cfg, to); standing.Role != messages.Owner || !run.Label.Level.FlowsTo(standing.Clearance) {
			to = gate.OwnersChat(cfg, run.Label.Level)
		}
		a.tell(batch, to, &run, fmt.Sprintf("The background run of %s failed: %s", a.name, cmp.Or(run.Text, "it was stopped.")))
	}
	run.Text = strings.ToValidUTF8(run.Text[:min(len(run.Text), keptText)], "")
	batch.Writes = append(batch.Writes, messages.Runs.Put(a.name+"/"+messages.Ordinal(messages.NextSeq(run.Ended)), run).For(historyLasts))
	batch.Events = append(batch.Events, messages.RunEnded{Run: run})
}

func (a *triggerActor) tell(batch *messages.Batch, to messages.Audience, run *messages.Run, text string) {
	cfg, agent := a.config(), run.Agent
	if _, known := cfg.Agents.ByID[agent]; !known {
		agent = cfg.Agents.Default
	}
	batch.Post(messages.NewOutgoing(to, cmp.Or(cfg.Channels[to.Channel].Agent, agent), run.Label, text, time.Now()))
}
