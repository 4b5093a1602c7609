package config

import (
	"time"

	"triggerfish/messages"
)

// Scheduler is all that makes the agent act unprompted.
type Scheduler struct {
	Zone *time.Location
	// Triggers are those of the config, by name: the wake-up if it is enabled, the
	// cron jobs, and each webhook source under messages.WebhookPrefix.
	Triggers map[string]messages.Job
	Interval time.Duration // of the wake-up
	Quiet    QuietHours
	Webhooks map[string]Webhook // by source
	// MaxAge is how far a webhook's time may be from ours.
	MaxAge time.Duration
}

// Webhook is how a source proves itself, and how much it may send.
type Webhook struct {
	Secret        string
	BodySignature bool
	PerMinute     int
}

// QuietHours is a stretch of each day, in minutes from midnight, which may
// cross it. From equals To where there are none.
type QuietHours struct{ From, To int }

// End is the first moment, from t on, that is not quiet.
func (q QuietHours) End(t time.Time) time.Time {
	for ; ; t = t.Truncate(time.Minute).Add(time.Minute) {
		const day = 24 * 60
		if minute := t.Hour()*60 + t.Minute(); (minute-q.From+day)%day >= (q.To-q.From+day)%day {
			return t
		}
	}
}
