package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"triggerfish/messages"
)

const webhookTask = "An event has arrived from the webhook source %q. Tell your owner in a few lines what happened, if it is worth their attention."

type schedulerFile struct {
	Zone     string       `koanf:"timezone"`
	WakeUp   wakeUpFile   `koanf:"trigger"`
	Cron     cronFile     `koanf:"cron"`
	Webhooks webhooksFile `koanf:"webhooks"`
}

// runFile has the keys that all triggers share.
type runFile struct {
	Enabled *bool           `koanf:"enabled"`
	Ceiling messages.Level  `koanf:"classification" also:"classification_ceiling"`
	Channel string          `koanf:"channel"`
	Agent   string          `koanf:"agent"`
	Budget  agentBudgetFile `koanf:"budget"`
}

type wakeUpFile struct {
	runFile  `koanf:",squash"`
	Interval duration  `koanf:"interval"`
	Minutes  *int      `koanf:"interval_minutes"`
	Quiet    quietFile `koanf:"quiet_hours"`
}

type quietFile struct {
	Start string `koanf:"start"`
	End   string `koanf:"end"`
	Range string `koanf:"range" short:"true"`
}

type cronFile struct {
	Jobs []jobFile `koanf:"jobs"`
}

type jobFile struct {
	runFile  `koanf:",squash"`
	ID       string `koanf:"id"`
	Schedule string `koanf:"schedule"`
	Zone     string `koanf:"timezone"`
	Task     string `koanf:"task"`
	Text     string `koanf:"text"`
}

type webhooksFile struct {
	Enabled *bool                 `koanf:"enabled"`
	MaxAge  *int                  `koanf:"max_age_ms"`
	Sources map[string]sourceFile `koanf:"sources"`
}

type sourceFile struct {
	runFile       `koanf:",squash"`
	Secret        string `koanf:"secret"`
	BodySignature bool   `koanf:"allow_body_signature"`
	PerMinute     *int   `koanf:"rate_per_minute"`
	Task          string `koanf:"task"`
}

func isOn(enabled *bool) bool { return enabled == nil || *enabled }

func (f schedulerFile) resolve(r *reader, at keyPath, c *Config) Scheduler {
	s := Scheduler{Triggers: map[string]messages.Job{}, Webhooks: map[string]Webhook{}}
	var err error
	if s.Zone, err = loadZone(f.Zone, time.Local); err != nil {
		r.fail(at.with("timezone"), "%v", err)
	}
	f.WakeUp.resolve(r, at.with("trigger"), c, &s)
	f.Cron.resolve(r, at.with("cron", "jobs"), c, &s)
	f.Webhooks.resolve(r, at.with("webhooks"), c, &s)
	return s
}

// job makes the part of a trigger that says who runs it, and who hears of it.
func (f runFile) job(r *reader, at keyPath, c *Config, id string, ceiling messages.Level) messages.Job {
	owner := keyPath{"channels", f.Channel, c.Channels[f.Channel].Link.Platform.OwnerKey()}
	if err := c.CheckReportsTo(f.Channel); err != nil && !r.isUnread(owner) {
		r.fail(at.with("channel"), "%v", err)
	}
	if _, known := c.Agents.ByID[f.Agent]; f.Agent != "" && !known {
		r.fail(at.with("agent"), "%q is not in agents.list: add it there, or name one that is", f.Agent)
	}
	return messages.Job{
		ID: id, Role: messages.Owner, Agent: f.Agent, Channel: f.Channel, Ceiling: cmp.Or(f.Ceiling, ceiling),
		DailyTokens: r.tokens(at.with("budget", "daily_tokens"), f.Budget.Daily, 0),
	}
}

// CheckReportsTo refuses a channel on which a job could not reach the owner.
// An empty name leaves the choice to the scheduler.
func (c *Config) CheckReportsTo(name string) error {
	switch channel, known := c.Channels[name]; {
	case name == "" || name == messages.Terminal:
	case !known:
		return fmt.Errorf("there is no channel %q: use one of %v", name, slices.Sorted(maps.Keys(c.Channels)))
	case channel.Owner == "":
		return fmt.Errorf("the channel %s has no owner to report to: name one that has, or %s for the terminal", name, messages.Terminal)
	}
	return nil
}

func (f wakeUpFile) resolve(r *reader, at keyPath, c *Config, s *Scheduler) {
	minutes := r.number(at.with("interval_minutes"), f.Minutes, 30, 1, 366*24*60)
	s.Interval = cmp.Or(time.Duration(f.Interval), time.Duration(minutes)*time.Minute)
	if f.Interval != 0 && f.Minutes != nil {
		r.fail(at.with("interval_minutes"), "is another spelling of interval: keep one")
	} else if f.Interval != 0 && s.Interval < time.Minute {
		r.fail(at.with("interval"), "is too short: use 1m or more")
	}
	var err error
	if s.Quiet, err = f.Quiet.parse(); err != nil {
		r.fail(at.with("quiet_hours"), "%v", err)
	}
	if job := f.job(r, at, c, messages.WakeUp, messages.Confidential); isOn(f.Enabled) {
		s.Triggers[job.ID] = job
	}
}

func (f quietFile) parse() (QuietHours, error) {
	if f == (quietFile{}) {
		return QuietHours{}, nil
	}
	if f.Start+f.End == "" {
		f.Start, f.End, _ = strings.Cut(strings.ReplaceAll(f.Range, "–", "-"), "-")
		f.Range = ""
	}
	from, fromOK := minuteOfDay(f.Start)
	to, toOK := minuteOfDay(f.End)
	switch {
	case !fromOK || !toOK || f.Range != "":
		return QuietHours{}, errors.New(`needs a start and an end on the 24-hour clock: write "22:00-07:00" or {start: 22, end: 7}`)
	case from == to:
		return QuietHours{}, errors.New("would be the whole day: end them at another time, or set enabled to false")
	}
	return QuietHours{from, to}, nil
}

// minuteOfDay reads 7, 7:30 or 07:30. 24 is midnight.
func minuteOfDay(text string) (int, bool) {
	if text = strings.TrimSpace(text); !strings.Contains(text, ":") {
		text += ":00"
	}
	t, err := time.Parse("15:04", strings.Replace(text, "24:00", "00:00", 1))
	return t.Hour()*60 + t.Minute(), err == nil
}

func (f cronFile) resolve(r *reader, at keyPath, c *Config, s *Scheduler) {
	taken := map[string]bool{}
	for i, written := range f.Jobs {
		at, id := at.with(strconv.Itoa(i)), written.ID
		switch {
		case !IsName(id):
			r.fail(at.with("id"), "%q cannot be a job's id: %s", id, NameRule)
		case id == messages.WakeUp || strings.HasPrefix(id, messages.WebhookPrefix):
			r.fail(at.with("id"), "%q is kept for the wake-up or a webhook: choose another", id)
		case taken[id]:
			r.fail(at.with("id"), "%q is the id of an earlier job: give each its own", id)
		}
		taken[id] = true
		if zone, err := loadZone(written.Zone, s.Zone); err != nil {
			r.fail(at.with("timezone"), "%v", err)
		} else if _, err := ParseCron(written.Schedule, "", zone); err != nil {
			r.fail(at.with("schedule"), "%v", err)
		}
		if (written.Task == "") == (written.Text == "") && !r.isUnread(at.with("task")) {
			r.fail(at.with("text"), "a job needs either a task for the agent or the text of a reminder: give one of them")
		}
		job := written.job(r, at, c, id, messages.Internal)
		job.Expression, job.Zone, job.Task, job.Text = written.Schedule, written.Zone, written.Task, written.Text
		if isOn(written.Enabled) {
			s.Triggers[id] = job
		}
	}
}

func (f webhooksFile) resolve(r *reader, at keyPath, c *Config, s *Scheduler) {
	s.MaxAge = time.Duration(r.number(at.with("max_age_ms"), f.MaxAge, 300_000, 1000, 86_400_000)) * time.Millisecond
	for _, name := range slices.Sorted(maps.Keys(f.Sources)) {
		at, source := at.with("sources", name), f.Sources[name]
		if !IsName(name) {
			r.fail(at, "cannot name a source: %s", NameRule)
		}
		job := source.job(r, at, c, messages.WebhookPrefix+name, messages.Internal)
		job.Task = cmp.Or(source.Task, fmt.Sprintf(webhookTask, name))
		perMinute := r.number(at.with("rate_per_minute"), source.PerMinute, 60, 1, 100_000_000)
		if !isOn(f.Enabled) || !isOn(source.Enabled) {
			continue
		}
		if source.Secret == "" {
			r.fail(at.with("secret"), "is missing: give the secret with which the sender signs")
		}
		s.Triggers[job.ID], s.Webhooks[name] = job, Webhook{source.Secret, source.BodySignature, perMinute}
	}
}
