package test

import (
	"fmt"
	"strings"

	"triggerfish/messages"
	"triggerfish/test/harness"
)

// leakTriggers are the config's jobs and webhook sources, by name. Each reads the
// file of one level, and reports to the channel of another.
var leakTriggers = map[string]struct{ reads, reports string }{
	leakLow: {leakLow, leakLow}, leakHigh: {leakHigh, leakHigh}, "downhill": {leakHigh, leakLow},
}

func leakScheduler() string {
	var jobs, sources string
	for name, levels := range leakTriggers {
		shared := "classification: INTERNAL, channel: " + levels.reports
		jobs += fmt.Sprintf("      - {id: job-%s, schedule: '0 0 29 2 *', task: '%s', %s}\n", name, strings.ReplaceAll(leakRead, "$FROM", levels.reads), shared)
		sources += fmt.Sprintf("      %s: {secret: %s, task: read_file, %s}\n", name, hookSecret, shared)
	}
	return "scheduler:\n  cron:\n    jobs:\n" + jobs + "  webhooks:\n    enabled: true\n    sources:\n" + sources
}

// runTriggers gives each of them a run. A webhook's body names the file.
func (w *leakWorld) runTriggers() {
	for name, levels := range leakTriggers {
		call(w.t, w.home, messages.FireJob, messages.JobRef{ID: "job-" + name})
		wantHook(w.t, w.home, name, signedNow(`{"path":"~/`+levels.reads+`/data.txt"}`), 200)
	}
	for name, levels := range leakTriggers {
		want := leakCanary(levels.reads)
		if levels.reads != levels.reports {
			want = "above clearance"
		}
		for _, id := range []string{"job-" + name, messages.WebhookPrefix + name} {
			var runs []messages.Run
			harness.Eventually(w.t, "a run of "+id, func() bool {
				runs = call(w.t, w.home, messages.JobHistory, messages.JobRef{ID: id})
				return len(runs) > 0
			})
			wantPrinted(w.t, runs[0].Text, want)
		}
	}
}

// fireJobs runs the tasks that the cases have scheduled.
func (w *leakWorld) fireJobs() {
	for _, job := range call(w.t, w.home, messages.ListJobs, messages.None{}) {
		if !job.Configured && job.Task != "" {
			call(w.t, w.home, messages.FireJob, messages.JobRef{ID: job.ID})
		}
	}
}

// inJobs is the text of every job with that ceiling.
func (w *leakWorld) inJobs(level string, _ *leakCell) string {
	var held strings.Builder
	for _, job := range call(w.t, w.home, messages.ListJobs, messages.None{}) {
		if strings.EqualFold(job.Ceiling.String(), level) {
			held.WriteString(job.Task + job.Text + "\n")
		}
	}
	return held.String()
}
