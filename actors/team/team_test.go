package team

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"triggerfish/messages"
)

const window = 30 * time.Second

// A worker reads a secret, meets a fault with a message unread, and must then
// finish with its transcript, label and that message.
func TestAFailedMemberIsWorkingAgainWithinTheWindow(t *testing.T) {
	for _, fault := range []string{"panic", "stuck", "outage"} {
		t.Run(fault, func(t *testing.T) {
			var struck atomic.Bool
			var recoverAt time.Time
			onRig(t, func(_ context.Context, role, heard string) (messages.ModelReply, error) {
				switch {
				case role == "lead" && !strings.Contains(heard, "finished: unread"):
					return say("")
				case role == "lead":
					return relay(heard)
				case heard == "work":
					return use("secret", nil)
				case heard == "CANARY":
					time.Sleep(time.Second)
				}
				switch {
				case fault == "panic" && !struck.Swap(true):
					panic("bug")
				case fault == "outage" && time.Now().Before(recoverAt):
					return messages.ModelReply{}, &messages.ModelError{Fault: messages.ServerError}
				case heard == "CANARY":
					return use("team_status", map[string]string{"team_id": ""})
				case strings.HasPrefix(heard, "{"):
					return say("first")
				}
				return say("finished: unread")
			}, func(t *testing.T, r *rig) {
				recoverAt = time.Now().Add(10 * time.Second)
				unstick := make(chan struct{})
				r.observe = func(event messages.Event) {
					if e, ok := event.(messages.ToolCalled); ok && e.Call.Name == "team_status" && fault == "stuck" && !struck.Swap(true) {
						<-unstick
					}
				}
				r.create(pair())
				_, err := r.Message(t.Context(), messages.TeamOrder{Team: r.id, Role: "worker", Text: "unread"})
				r.check(err)
				status := r.after(window, messages.TeamCompleted)
				calls := r.calls.Load()
				close(unstick)
				r.after(time.Hour, messages.TeamCompleted)

				if worker := status.Members[1]; worker.Restarts == 0 || worker.Taint != messages.Confidential || status.Taint != messages.Confidential {
					t.Errorf("the worker is %+v in a team at %s", worker, status.Taint)
				}
				history, err := r.sessions.History(t.Context(), messages.HistoryQuery{SessionRef: messages.SessionRef{Session: status.Members[1].Session}})
				r.check(err)
				for _, want := range []string{"work", "CANARY", "unread"} {
					if n := len(slices.DeleteFunc(slices.Clone(history), func(e messages.Entry) bool { return e.Text != want })); n != 1 {
						t.Errorf("the transcript holds %q %d times", want, n)
					}
				}
				if told := r.told(); r.calls.Load() != calls || strings.Count(told, "has ended") != 1 || !strings.HasPrefix(told, "CONFIDENTIAL") {
					t.Errorf("%d late model calls; the creator was told %q", r.calls.Load()-calls, told)
				}
			})
		})
	}
}

func TestAMemberOnASlowModelIsLeftAlone(t *testing.T) {
	onRig(t, func(_ context.Context, role, heard string) (messages.ModelReply, error) {
		if role == "lead" {
			return relay(heard)
		}
		time.Sleep(20 * time.Minute)
		return say("at last")
	}, func(t *testing.T, r *rig) {
		r.create(pair())
		if worker := r.after(19*time.Minute, messages.TeamRunning).Members[1]; worker.State != messages.MemberActive {
			t.Errorf("the worker is %+v", worker)
		}
		if status := r.after(2*time.Minute, messages.TeamCompleted); status.Members[1].Restarts != 0 || r.calls.Load() != 3 || !strings.Contains(status.Result, "at last") {
			t.Errorf("after %d calls: %+v", r.calls.Load(), status)
		}
	})
}

func TestAMemberPastItsBudgetFailsAndTheLeaderHearsWhy(t *testing.T) {
	onRig(t, func(_ context.Context, role, heard string) (messages.ModelReply, error) {
		if role == "lead" {
			return relay(heard)
		}
		return messages.ModelReply{}, &messages.ModelError{Fault: messages.Timeout}
	}, func(t *testing.T, r *rig) {
		r.create(pair())
		status := r.after(2*window, messages.TeamCompleted)
		if worker := status.Members[1]; worker.State != messages.MemberFailed || worker.Restarts != maxRestarts || !strings.Contains(status.Result, "stopped answering") {
			t.Errorf("%+v", status)
		}
	})
}

func TestAFailedLeaderPausesTheTeamAndItsClock(t *testing.T) {
	var mended atomic.Bool
	onRig(t, func(_ context.Context, role, heard string) (messages.ModelReply, error) {
		switch {
		case role == "worker" && mended.Load():
			return say("found it")
		case !mended.Load():
			if role == "worker" {
				time.Sleep(time.Minute)
			}
			return messages.ModelReply{}, &messages.ModelError{Fault: messages.KeyRejected}
		}
		return relay(heard)
	}, func(t *testing.T, r *rig) {
		r.create(pair())
		r.after(0, messages.TeamPaused)
		r.halt()
		r.boot()
		if r.after(24*time.Hour, messages.TeamPaused); !strings.Contains(r.told(), "rejected the key") {
			t.Errorf("the creator was told %q", r.told())
		}
		mended.Store(true)
		_, err := r.Resume(t.Context(), messages.TeamOrder{Team: r.id})
		r.check(err)
		if result := r.after(0, messages.TeamCompleted).Result; !strings.Contains(result, "found it") {
			t.Errorf("the result is %q", result)
		}
		if _, err := r.Message(t.Context(), messages.TeamOrder{Team: r.id, Text: "more"}); err == nil || !strings.Contains(err.Error(), "has ended") {
			t.Errorf("a message to an ended team: %v", err)
		}
	})
}

func TestTheLifetimeHoldsAcrossARestart(t *testing.T) {
	onRig(t, func(ctx context.Context, role, heard string) (messages.ModelReply, error) {
		if role == "worker" || heard == "the task" { // the warning must not wait behind this
			<-ctx.Done()
			return messages.ModelReply{}, ctx.Err()
		}
		if strings.Contains(heard, "60 seconds") {
			time.Sleep(50 * time.Second)
			return use("team_disband", map[string]string{"result": "what we have"})
		}
		return say("")
	}, func(t *testing.T, r *rig) {
		r.create(pair())
		r.after(30*time.Minute, messages.TeamRunning)
		r.halt()
		r.boot()
		r.after(30*time.Minute+49*time.Second, messages.TeamRunning)
		if status := r.after(time.Second, messages.TeamTimedOut); status.Result != "what we have" {
			t.Errorf("%+v", status)
		}
		if _, inHand := r.sessions.Load(); inHand != 0 {
			t.Errorf("%d messages are still being worked on", inHand)
		}
	})
}

func TestIdleMembersAreNudgedOnceThenCompleted(t *testing.T) {
	onRig(t, func(_ context.Context, role, heard string) (messages.ModelReply, error) {
		if role == "lead" && strings.Contains(heard, "idle") {
			return say("nothing more")
		}
		return say(map[string]string{"lead": "my last words"}[role])
	}, func(t *testing.T, r *rig) {
		r.create(pair())
		r.after(defaultIdle-time.Second, messages.TeamRunning)
		before := r.calls.Load()
		r.after(defaultIdle, messages.TeamRunning)
		if status := r.after(time.Second, messages.TeamCompleted); r.calls.Load() != before+2 || status.Result != "my last words" {
			t.Errorf("%d nudges, then %+v", r.calls.Load()-before, status)
		}
	})
}

func TestMembersWhoOnlyAnswerEachOtherComeToAnEnd(t *testing.T) {
	onRig(t, func(_ context.Context, role, heard string) (messages.ModelReply, error) {
		if strings.HasPrefix(heard, "Delivered") || strings.HasPrefix(heard, "error") {
			return say("ok")
		}
		return use("sessions_send", map[string]string{"session_id": map[string]string{"lead": "worker", "worker": "lead"}[role], "content": "thanks"})
	}, func(t *testing.T, r *rig) {
		r.create(pair())
		if r.after(lastWords, messages.TeamTimedOut); r.calls.Load() > 1000 {
			t.Errorf("%d model calls", r.calls.Load())
		}
	})
}

func TestALeaderWithALowCeilingHearsOnlyThatThereIsNews(t *testing.T) {
	onRig(t, func(_ context.Context, role, heard string) (messages.ModelReply, error) {
		switch {
		case role == "lead":
			return relay(heard)
		case heard == "work":
			return use("secret", nil)
		}
		return say(heard)
	}, func(t *testing.T, r *rig) {
		plan := pair()
		plan.Members[1].Ceiling = messages.Internal
		r.create(plan)
		if status := r.after(0, messages.TeamCompleted); !strings.Contains(status.Result, "write-down blocked") || strings.Contains(r.told(), "CANARY") {
			t.Errorf("%+v", status)
		}
	})
}

func TestABadPlanIsRefusedBeforeAnythingStarts(t *testing.T) {
	onRig(t, nil, func(t *testing.T, r *rig) {
		for want, spoil := range map[string]func(*messages.TeamPlan){
			"one leader, not 0": func(p *messages.TeamPlan) { p.Members[1].IsLead = false },
			"one leader, not 2": func(p *messages.TeamPlan) { p.Members[0].IsLead = true },
			"two members have":  func(p *messages.TeamPlan) { p.Members[0].Role = " LEAD" },
			"the model of":      func(p *messages.TeamPlan) { p.Members[0].Model = "nobody/knows" },
			"above clearance":   func(p *messages.TeamPlan) { p.Members[0].Ceiling = messages.Restricted },
			"1 to 12 members":   func(p *messages.TeamPlan) { p.Members = slices.Repeat(p.Members, 7) },
			"a short name":      func(p *messages.TeamPlan) { p.Members[0].Role = "a/b" },
			"a week":            func(p *messages.TeamPlan) { p.LifeSeconds = -1 },
		} {
			plan := pair()
			spoil(&plan)
			if _, err := r.Create(t.Context(), messages.TeamRequest{TeamPlan: plan}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		if sessions, _ := messages.Sessions.List(&r.store, ""); len(sessions) > 0 {
			t.Errorf("%d sessions were made", len(sessions))
		}
	})
}

// At a start, a resumed team_create may land its team just before Start lists the stored ones.
func TestATeamThatIsStartedTwiceRunsOnce(t *testing.T) {
	onRig(t, func(_ context.Context, role, heard string) (messages.ModelReply, error) {
		if role == "lead" {
			return relay(heard)
		}
		time.Sleep(time.Second)
		return say("done")
	}, func(t *testing.T, r *rig) {
		r.create(pair())
		r.check(r.Start())
		if teams, members := r.Load(); teams != 1 || members != 2 {
			t.Errorf("%d teams with %d members are running", teams, members)
		}
		r.after(2*time.Hour, messages.TeamCompleted)
		if told := r.told(); strings.Count(told, "has ended") != 1 {
			t.Errorf("the creator was told:\n%s", told)
		}
	})
}
