package trigger

import (
	"strings"
	"testing"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

func TestAJobThatLeavesTheConfigOverARestartClosesItsRun(t *testing.T) {
	job := messages.Job{ID: "brief", Expression: "0 7 * * *", Task: "news"}
	onRig(t, "UTC", []messages.Job{job}, func(t *testing.T, r *rig) {
		r.takes = time.Minute
		r.pass(7*time.Hour + time.Second)
		r.halt()
		delete(r.cfg.Scheduler.Triggers, job.ID)
		r.boot()
		r.pass(time.Hour)
		if _, left, _ := messages.TriggerStates.Get(&r.store, job.ID); left || len(r.runs) != 1 {
			t.Errorf("its state is left: %t; the runs are %+v", left, r.runs)
		}
	})
}

func TestTheOwnerHearsOfARemovedWebhooksBacklog(t *testing.T) {
	job := messages.Job{ID: "webhook-ci", Task: "look"}
	onRig(t, "UTC", []messages.Job{job}, func(t *testing.T, r *rig) {
		r.takes = time.Minute
		for _, proof := range []string{"a", "b", "c"} {
			r.check(r.Deliver(t.Context(), "ci", proof, time.Hour, []byte(`{}`)))
		}
		r.pass(time.Second)
		delete(r.cfg.Scheduler.Triggers, job.ID)
		r.Reconfigure()
		r.pass(time.Hour)
		if told := r.posts[len(r.posts)-1].Text; !strings.Contains(told, "2 deliveries waiting") {
			t.Errorf("the owner was told %q", told)
		}
		r.cfg.Scheduler.Triggers[job.ID] = job
		r.Reconfigure()
		if r.pass(time.Hour); len(r.runs) != 3 {
			t.Errorf("the runs are %+v", r.runs)
		}
	})
}

func TestRenamingTheAgentLosesNoJobsWords(t *testing.T) {
	onRig(t, "UTC", nil, func(t *testing.T, r *rig) {
		for i, job := range []messages.Job{{ID: "pills", Text: "Take the pills"}, {ID: "table", Task: "Book a table"}} {
			job.Role, job.Label.Level = messages.Owner, messages.Confidential
			job.Agent, job.At = "main", time.Now().Add(time.Duration(i+1)*time.Hour)
			_, err := r.add(&job)
			r.check(err)
		}
		r.halt()
		r.cfg.Agents = config.Agents{Default: "home", ByID: map[string]config.Agent{"home": {Ceiling: messages.Restricted}}}
		r.boot()
		r.pass(3 * time.Hour)
		for i, want := range []string{"Take the pills", "its agent, main, is no longer in the config. It said:\n\nBook a table"} {
			if post := r.posts[i]; !strings.HasSuffix(post.Text, want) || post.Session != "home:cli:main" || post.Label.Level != messages.Confidential {
				t.Errorf("%s was told %q, as %s", post.Session, post.Text, post.Label)
			}
		}
	})
}
