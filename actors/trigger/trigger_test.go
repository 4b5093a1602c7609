package trigger

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"triggerfish/actors/router"
	"triggerfish/actors/session"
	"triggerfish/actors/supervise"
	"triggerfish/config"
	"triggerfish/messages"
	"triggerfish/test/fakestore"
)

// rig is triggers over real sessions and a fake store, inside a synctest bubble.
type rig struct {
	*Triggers
	t        *testing.T
	store    fakestore.Store
	sessions *session.Directory
	cfg      *config.Config
	// takes is how long the model thinks. It answers with its task.
	takes time.Duration

	mu           sync.Mutex
	instructions string
	runs         []messages.Run
	posts        []messages.Outgoing
	calls        int
}

func (r *rig) Window(messages.Level, messages.ModelRef) int { return 100_000 }

func (r *rig) Complete(ctx context.Context, call router.Call) (messages.ModelReply, error) {
	r.mu.Lock()
	r.calls++
	r.mu.Unlock()
	select {
	case <-time.After(r.takes):
	case <-ctx.Done():
		return messages.ModelReply{}, ctx.Err()
	}
	if task := call.Request.History[0].Text; task == "flaky" && len(call.Request.History) < 3 {
		return messages.ModelReply{}, &messages.ModelError{Fault: messages.ServerError}
	} else if task != "fail" {
		return messages.ModelReply{Text: task, Usage: messages.Usage{Input: 7}}, nil
	}
	return messages.ModelReply{}, errors.New("no luck")
}

// onRig starts at midnight on 1 January 2027.
func onRig(t *testing.T, zone string, jobs []messages.Job, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t}
		location, err := time.LoadLocation(zone)
		r.check(err)
		time.Sleep(time.Until(time.Date(2027, 1, 1, 0, 0, 0, 0, location)))
		r.cfg = &config.Config{
			Liveness: 30 * time.Second,
			Channels: map[string]config.Channel{messages.Terminal: {Level: messages.Restricted}},
			Agents:   config.Agents{Default: "main", ByID: map[string]config.Agent{"main": {Ceiling: messages.Restricted}}},
			Scheduler: config.Scheduler{
				Zone: location, Triggers: map[string]messages.Job{}, Interval: 30 * time.Minute, Quiet: config.QuietHours{From: 22 * 60, To: 7 * 60},
				Webhooks: map[string]config.Webhook{"ci": {PerMinute: 3}},
			},
		}
		for _, job := range jobs {
			r.cfg.Scheduler.Triggers[job.ID] = job
		}
		r.boot()
		defer time.Sleep(time.Minute) // for Proto.Actor's dead-letter timer
		defer r.halt()
		test(t, r)
	})
}

func (r *rig) boot() {
	world := &session.World{
		Config: r.cfg, Models: r, Tools: func() []messages.Tool { return nil },
		Identity: func(string, messages.Role) (string, error) { return "", nil },
	}
	tree := supervise.NewTree(slog.New(slog.DiscardHandler))
	r.sessions = session.NewDirectory(tree, &r.store, func() *session.World { return world })
	triggers := New(tree, &r.store, r.sessions, func() *config.Config { return r.cfg }, func() (string, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.instructions, nil
	})
	tree.Subscribe(func(event messages.Event) {
		triggers.Observe(event)
		r.mu.Lock()
		defer r.mu.Unlock()
		switch e := event.(type) {
		case messages.RunEnded:
			r.runs = append(r.runs, e.Run)
		case messages.Posted:
			r.posts = append(r.posts, e.Outgoing)
		}
	})
	r.Triggers = triggers
	r.sessions.Start()
	r.check(triggers.Start())
	synctest.Wait()
}

func (r *rig) halt() {
	r.Stop()
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	r.sessions.Stop(ended)
	synctest.Wait()
}

func (r *rig) pass(d time.Duration) {
	r.mu.Lock() // which orders all that the test has done before what the timers set off
	passed := time.After(d)
	r.mu.Unlock()
	<-passed
	synctest.Wait()
}

func (r *rig) outage(d time.Duration) {
	r.halt()
	time.Sleep(d)
	r.boot()
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) instruct(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.instructions = text
}

// dailyAt works out due times without the product's help: on each day, the
// first minute at which the clock shows hour:minute or later.
func dailyAt(from, to time.Time, hour, minute int) (due []time.Time) {
	done := -1
	for t := from; t.Before(to); t = t.Add(time.Minute) {
		if h, m, _ := t.Clock(); t.YearDay() != done && h*60+m >= hour*60+minute {
			due, done = append(due, t), t.YearDay()
		}
	}
	return due
}

func TestAYearWithOutagesRunsEachDueTimeOnce(t *testing.T) {
	for seed, zone := range []string{"America/New_York", "Europe/Paris", "Australia/Lord_Howe"} {
		t.Run(zone, func(t *testing.T) {
			jobs := []messages.Job{
				{ID: "skipped", Expression: "15 2 * * *", Text: "x"}, {ID: "repeated", Expression: "45 1 * * *", Text: "x"},
				{ID: "brief", Expression: "30 8 * * *", Task: "x"}, {ID: "six-hourly", Expression: "0 */6 * * *", Text: "x"},
			}
			onRig(t, zone, jobs, func(t *testing.T, r *rig) {
				random, start := rand.New(rand.NewPCG(uint64(seed), 1)), time.Now().In(r.cfg.Scheduler.Zone)
				var outages [][2]time.Time
				for time.Since(start) < 365*24*time.Hour {
					r.pass(time.Duration(random.IntN(20*24*60))*time.Minute + time.Second)
					down := time.Now()
					r.outage([]time.Duration{2 * time.Minute, 5 * time.Hour, 7 * 24 * time.Hour}[random.IntN(3)])
					outages = append(outages, [2]time.Time{down, time.Now()})
				}
				sixHourly := slices.Concat(dailyAt(start, time.Now(), 0, 0)[1:], dailyAt(start, time.Now(), 6, 0), dailyAt(start, time.Now(), 12, 0), dailyAt(start, time.Now(), 18, 0))
				for job, due := range map[string][]time.Time{
					"skipped": dailyAt(start, time.Now(), 2, 15), "repeated": dailyAt(start, time.Now(), 1, 45),
					"brief": dailyAt(start, time.Now(), 8, 30), "six-hourly": slices.SortedFunc(slices.Values(sixHourly), time.Time.Compare),
				} {
					for i := range due { // what falls in an outage gets one run as it ends
						for _, outage := range outages {
							if due[i].After(outage[0]) && due[i].Before(outage[1]) {
								due[i] = outage[1]
							}
						}
					}
					var started []time.Time
					for _, run := range r.runs {
						if run.Job == job {
							started = append(started, run.Started)
						}
					}
					if due = slices.CompactFunc(due, time.Time.Equal); len(due) < 200 || !slices.EqualFunc(started, due, time.Time.Equal) {
						t.Errorf("%s ran %d times, want %d:\n%v\n%v", job, len(started), len(due), started, due)
					}
				}
			})
		})
	}
}

func TestClockChanges(t *testing.T) {
	for _, test := range []struct{ expression, after, want string }{
		{"30 2 * * *", "2027-03-13T12:00:00-05:00", "[03-14 03:00 EDT 03-15 02:30 EDT 03-16 02:30 EDT]"},
		{"30 1 * * *", "2027-11-06T12:00:00-04:00", "[11-07 01:30 EDT 11-08 01:30 EST 11-09 01:30 EST]"},
		{"30 1 * * *", "2027-11-07T01:10:00-05:00", "[11-08 01:30 EST 11-09 01:30 EST 11-10 01:30 EST]"},
		{"30 * * * *", "2027-11-07T00:45:00-04:00", "[11-07 01:30 EDT 11-07 01:30 EST 11-07 02:30 EST]"},
		{"0 9 13 * 5", "2027-01-07T00:00:00-05:00", "[01-08 09:00 EST 01-13 09:00 EST 01-15 09:00 EST]"},
		{"0 0 29 2 *", "2027-01-01T00:00:00-05:00", "[02-29 00:00 EST 02-29 00:00 EST 02-29 00:00 EST]"},
	} {
		cron, err := config.ParseCron(test.expression, "America/New_York", time.UTC)
		at, _ := time.Parse(time.RFC3339, test.after)
		var got []string
		for range 3 {
			if err == nil {
				at = cron.Next(at)
				got = append(got, at.Format("01-02 15:04 MST"))
			}
		}
		if fmt.Sprint(got) != test.want {
			t.Errorf("%s after %s: %v (%v), want %s", test.expression, test.after, got, err, test.want)
		}
	}
}

func TestTheWakeUpCostsNothingWithoutInstructionsAndKeepsQuietHours(t *testing.T) {
	onRig(t, "Europe/Paris", []messages.Job{{ID: messages.WakeUp}}, func(t *testing.T, r *rig) {
		r.pass(5 * 24 * time.Hour)
		if len(r.runs) != 5*30 || r.calls != 0 || r.runs[0].Outcome != messages.RunSkipped {
			t.Fatalf("%d wake-ups and %d model calls", len(r.runs), r.calls)
		}
		r.instruct(messages.Silence)
		r.outage(26 * time.Hour)
		if r.pass(5*time.Hour - time.Second); r.calls != 0 {
			t.Fatal("a catch-up broke the quiet hours")
		}
		r.pass(time.Second)
		r.instruct("news")
		r.pass(30 * time.Minute)
		r.instruct("fail")
		r.pass(90 * time.Minute)
		var outcomes []messages.RunOutcome
		for _, run := range r.runs[150:] {
			outcomes = append(outcomes, run.Outcome)
		}
		if fmt.Sprint(outcomes) != "[silent reported failed failed failed]" || r.runs[151].Tokens != 7 ||
			len(r.posts) != 2 || r.posts[0].Text != "news" || !strings.Contains(r.posts[1].Text, "no luck") {
			t.Errorf("outcomes %v, posts %+v", outcomes, r.posts)
		}
	})
}

func TestRunsNeverOverlapAndOneSurvivesARestart(t *testing.T) {
	onRig(t, "UTC", []messages.Job{{ID: "slow", Expression: "* * * * *", Task: "x"}}, func(t *testing.T, r *rig) {
		r.takes = 10 * time.Minute
		r.pass(5 * time.Minute)
		r.outage(time.Minute)
		r.pass(25 * time.Minute)
		if len(r.runs) != 2 || len(r.posts) != 2 || r.runs[1].Started.Before(r.runs[0].Ended) {
			t.Errorf("%d posts from %+v", len(r.posts), r.runs)
		}
	})
}

func TestARunCarriesOnAfterAnOutageEvenIfItsJobIsDeleted(t *testing.T) {
	onRig(t, "UTC", nil, func(t *testing.T, r *rig) {
		job, err := r.Add(t.Context(), messages.Job{Expression: "0 * * * *", Task: "flaky"})
		r.check(err)
		r.pass(time.Hour + 2*time.Minute)
		_, err = r.Delete(t.Context(), messages.JobRef{ID: job.ID})
		r.check(err)
		jobs, _ := r.List(t.Context(), messages.None{})
		r.outage(time.Minute)
		r.pass(3 * time.Hour)
		if len(jobs) != 0 || len(r.runs) != 1 || r.runs[0].Outcome != messages.RunReported || len(r.posts) != 1 || r.live.Len() != 0 {
			t.Errorf("jobs %+v, runs %+v, posts %+v", jobs, r.runs, r.posts)
		}
	})
}

func TestAReminderFiresOnceAndIsGone(t *testing.T) {
	onRig(t, "UTC", nil, func(t *testing.T, r *rig) {
		_, err := r.Add(t.Context(), messages.Job{At: time.Now().Add(time.Hour), Text: "tea"})
		r.check(err)
		r.outage(2 * time.Hour)
		r.outage(2 * time.Hour)
		if jobs, _ := r.List(t.Context(), messages.None{}); len(jobs) != 0 || len(r.posts) != 1 || r.calls != 0 {
			t.Errorf("jobs %+v, posts %+v", jobs, r.posts)
		}
		for want, job := range map[string]messages.Job{
			"in the past":           {At: time.Now(), Text: "x"},
			"not a cron expression": {Expression: "0 0 7 * * *", Text: "x"},
			"no day that exists":    {Expression: "0 0 30 2 *", Text: "x"},
			"not a time zone":       {Expression: "@daily", Zone: "Mars/Olympus", Text: "x"},
			"either a task or":      {Expression: "@daily"},
		} {
			if _, err := r.Add(t.Context(), job); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})
}

func TestDeliveriesWaitTheirTurnUntrusted(t *testing.T) {
	onRig(t, "UTC", []messages.Job{{ID: messages.WebhookPrefix + "ci", Task: "look"}}, func(t *testing.T, r *rig) {
		r.takes = time.Second
		var errs []error
		for _, proof := range []string{"a", "a", "b", "c", "d"} {
			errs = append(errs, r.Deliver(t.Context(), "ci", proof, time.Hour, []byte("body "+proof)))
		}
		if !slices.Equal(errs, []error{nil, messages.ErrDuplicate, nil, nil, messages.ErrTooFast}) {
			t.Fatal(errs)
		}
		r.outage(time.Minute)
		r.pass(time.Minute)
		if len(r.posts) != 3 || !strings.Contains(r.posts[2].Text, "body c") || !r.posts[2].Label.Untrusted {
			t.Errorf("%+v", r.posts)
		}
	})
}
