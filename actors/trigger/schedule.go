package trigger

import (
	"cmp"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

// schedule gives the first due time after a moment, or zero.
type schedule func(after time.Time) time.Time

func scheduleOf(cfg *config.Scheduler, job *messages.Job) (schedule, error) {
	switch {
	case job.ID == messages.WakeUp:
		return func(after time.Time) time.Time { return cfg.Quiet.End(after.Add(cfg.Interval).In(cfg.Zone)) }, nil
	case job.Expression != "":
		cron, err := config.ParseCron(job.Expression, job.Zone, cfg.Zone)
		return cron.Next, err
	}
	return func(after time.Time) time.Time {
		if job.At.After(after) {
			return job.At
		}
		return time.Time{}
	}, nil
}

// scheduleName changes when a job's due times do.
func scheduleName(cfg *config.Scheduler, job *messages.Job) string {
	if job.Expression == "" {
		return "-"
	}
	return job.Expression + " " + cmp.Or(job.Zone, cfg.Zone.String())
}
