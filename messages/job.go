package messages

import (
	"strings"
	"time"
)

// The names of the triggers that are no cron job.
const (
	WakeUp        = "wake-up"
	WebhookPrefix = "webhook-"
)

// Job is what a trigger does when it fires, and, for a cron job, when.
type Job struct {
	ID string `json:"id"`
	// A cron job has an Expression, or At if it runs once.
	Expression string    `json:"expression,omitzero"`
	At         time.Time `json:"at,omitzero"`
	Zone       string    `json:"timezone,omitzero"` // default: the scheduler's
	// It has a Task for a model, or the Text of a reminder.
	Task string `json:"task,omitzero"`
	Text string `json:"text,omitzero"`

	Agent   string `json:"agent,omitzero"` // default: the agent of the channel that it reports to
	Ceiling Level  `json:"classification,omitzero"`
	Label   Label  `json:"label,omitzero"` // of whoever wrote it
	// It reports to the owner on Channel, else to To, else to the owner's chat.
	Channel string   `json:"channel,omitzero"`
	To      Audience `json:"to,omitzero"`
	// Role is that of To when the job was made, and Tools the most that its maker had.
	Role   Role     `json:"role,omitzero"`
	Tools  []string `json:"tools,omitzero"`
	Skills []Skill  `json:"skills,omitzero"` // that its maker was held to
	// DailyTokens is a budget of its own, or zero.
	DailyTokens int64 `json:"daily_tokens,omitzero"`
}

// TriggerState is how far a trigger has come.
type TriggerState struct {
	// Schedule is what Handled was reckoned by. When it changes, nothing is caught up.
	Schedule string    `json:"schedule"`
	Handled  time.Time `json:"handled"` // every due time up to this has had its run
	Running  *Run      `json:"running,omitzero"`
	Retries  int       `json:"retries,omitzero"` // of the run under way
	// Resting is when the run under way is next tried or, after one has failed,
	// when a webhook's backlog goes on.
	Resting time.Time `json:"resting,omitzero"`
	// Told is when the owner last heard of a failure, if no run has worked since.
	Told    time.Time `json:"told,omitzero"`
	Deleted bool      `json:"deleted,omitzero"` // and only waiting for its last run to end
}

// RunOutcome is how a firing ended.
type RunOutcome string

// The outcomes.
const (
	RunReported RunOutcome = "reported"
	RunSilent   RunOutcome = "silent"
	RunReminded RunOutcome = "reminded"
	RunSkipped  RunOutcome = "no_instructions"
	RunFailed   RunOutcome = "failed"
)

// Run is one firing of a trigger.
type Run struct {
	Job     string     `json:"job_id"`
	Agent   string     `json:"agent"`
	Session SessionID  `json:"session_id,omitzero"`
	Due     time.Time  `json:"due"`
	Started time.Time  `json:"started"`
	Ended   time.Time  `json:"ended,omitzero"`
	Outcome RunOutcome `json:"outcome,omitzero"`
	Tokens  int64      `json:"tokens"`
	Text    string     `json:"text,omitzero"`
	Label   Label      `json:"label"`
}

// TriggerRef marks a trigger's messages to its run. The trigger tells of their failure.
const TriggerRef = "trigger"

// Silence is what a run answers when it has nothing to report.
const Silence = "NOTHING_TO_REPORT"

// IsSilence reports whether an answer is only that, however a model dresses it.
func IsSilence(text string) bool {
	text = strings.Trim(text, " \t\r\n.*`\"'")
	return text == "" || strings.EqualFold(strings.ReplaceAll(text, " ", "_"), Silence)
}

// Trigger is the name of the trigger whose run the session is, or "".
func (id SessionID) Trigger() string { return id.within(ScheduledRun) }

// Delivery is a webhook's body, stored until its run starts.
type Delivery struct {
	Seq  uint64    `json:"seq"`
	Body string    `json:"body"`
	At   time.Time `json:"at"`
}

// Why a genuine delivery is not taken. One that was taken before gives ErrDuplicate.
const (
	ErrTooFast   Refusal = "this source is past its rate, or too far ahead of its runs: send it again later"
	ErrNoWebhook Refusal = "there is no such webhook source"
)

// JobInfo describes a trigger.
type JobInfo struct {
	Job
	Configured bool        `json:"configured"` // it comes from triggerfish.yaml
	Next       []time.Time `json:"next"`       // up to three
	Running    SessionID   `json:"running,omitzero"`
}

// JobRef names a trigger.
type JobRef struct {
	ID    string `json:"job_id"`
	Limit int    `json:"limit,omitzero"` // of runs; default 20
}

// The methods for triggers.
const (
	AddJob     Method[Job, JobInfo]    = "cron.add"
	ListJobs   Method[None, []JobInfo] = "cron.list"
	DeleteJob  Method[JobRef, None]    = "cron.delete"
	JobHistory Method[JobRef, []Run]   = "cron.history"
	// FireJob runs a trigger now, the wake-up by default, and returns the run as it starts.
	FireJob Method[JobRef, Run] = "triggers.run"
)

// RunEnded says that a firing is in its trigger's history.
type RunEnded struct{ Run }

func (RunEnded) event() {}
