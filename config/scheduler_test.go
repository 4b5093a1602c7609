package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"triggerfish/messages"
)

func TestSchedulerSettingsArrive(t *testing.T) {
	c := mustParse(t, minimal+`scheduler:
  timezone: Europe/Paris
  trigger: {interval: 1h, classification_ceiling: public, channel: cli}
  cron:
    jobs:
      - {id: brief, schedule: "0 7 * * *", task: Brief me., timezone: UTC, agent: main, budget: {daily_tokens: 9}}
      - {id: paused, schedule: "@daily", text: Hello, enabled: false}
  webhooks:
    sources: {github: {secret: hush, allow_body_signature: true, task: Look.}}
`)
	want := map[string]messages.Job{
		"wake-up":        {ID: "wake-up", Role: messages.Owner, Ceiling: messages.Public, Channel: "cli"},
		"brief":          {ID: "brief", Role: messages.Owner, Ceiling: messages.Internal, Expression: "0 7 * * *", Task: "Brief me.", Zone: "UTC", Agent: "main", DailyTokens: 9},
		"webhook-github": {ID: "webhook-github", Role: messages.Owner, Ceiling: messages.Internal, Task: "Look."},
	}
	s := c.Scheduler
	if !reflect.DeepEqual(s.Triggers, want) || !slices.Contains(c.Secrets, "hush") ||
		fmt.Sprint(s.Zone, s.Interval, s.MaxAge, s.Webhooks) != "Europe/Paris 1h0m0s 5m0s map[github:{hush true 60}]" {
		t.Errorf("got %+v", s)
	}
	s = mustParse(t, minimal+"scheduler: {webhooks: {enabled: false, sources: {a: {secret: b}}}}").Scheduler
	if len(s.Triggers) != 1 || len(s.Webhooks) != 0 || s.Triggers[messages.WakeUp].Ceiling != messages.Confidential || s.Interval != 30*time.Minute || s.Zone != time.Local {
		t.Errorf("the defaults are %+v", s)
	}
}

func TestSpellingsOfQuietHours(t *testing.T) {
	for _, written := range []string{`"22:00-07:00"`, "22 – 7", "{start: 22, end: 7}", "{start: 22:00, end: 07}"} {
		s := mustParse(t, minimal+"scheduler: {trigger: {interval_minutes: 5, quiet_hours: "+written+"}}").Scheduler
		if s.Quiet != (QuietHours{22 * 60, 7 * 60}) || s.Interval != 5*time.Minute {
			t.Errorf("%s gives %+v", written, s)
		}
	}
}

func TestSchedulerFaults(t *testing.T) {
	const job = "{id: a, schedule: '@daily', task: t}"
	for text, want := range map[string]string{
		"timezone: Mars/Olympus":                          "not a time zone",
		"trigger: {interval: 5s}":                         "1m or more",
		"trigger: {interval: 5m, interval_minutes: 5}":    "keep one",
		"trigger: {quiet_hours: 0-24}":                    "whole day",
		"trigger: {quiet_hours: {start: 25, end: 7}}":     "24-hour clock",
		"trigger: {quiet_hours: {start: 22}}":             "24-hour clock",
		"trigger: {channel: slack}":                       `no channel "slack"`,
		"trigger: {channel: webchat}":                     "no owner",
		"trigger: {agent: other}":                         "not in agents.list",
		"cron: {jobs: [" + job + ", " + job + "]}":        "earlier job",
		"cron: {jobs: [{id: wake-up}]}":                   "kept for",
		"cron: {jobs: [{id: a.b}]}":                       "cannot be a job's id",
		"cron: {jobs: [{id: a, schedule: '@daily'}]}":     "either a task",
		"cron: {jobs: [{id: a, schedule: '0 0 30 2 *'}]}": "no day that exists",
		"webhooks: {sources: {a: }}":                      "a.secret: is missing",
	} {
		if _, err := Parse("/data", []byte(minimal+"channels: {webchat: {port: 1}}\nscheduler: {"+text+"}"), keys); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
