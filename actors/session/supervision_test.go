package session

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"triggerfish/actors/router"
	"triggerfish/messages"
)

func TestAPanicIsRetriedThenSetAside(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int32
		r := newRig(t, testWorld(messages.Restricted, func(ctx context.Context, call router.Call) (messages.ModelReply, error) {
			if last := call.Request.History[len(call.Request.History)-1].Text; last == "poison" || calls.Add(1) == 1 {
				panic("bug")
			}
			return usesToolThenEchoes(ctx, call)
		}))
		r.say("once")
		r.expect("once", messages.Answered, "once")
		r.say("poison")
		r.say("next")
		time.Sleep(time.Second)
		r.expect("poison", messages.Failed, "set aside")
		r.expect("next", messages.Answered, "next")
		if got := len(seen[messages.ActorRestarted](r)); got != 4 {
			t.Errorf("%d restarts, want 1 and 3", got)
		}
	})
}

func TestASideEffectIsNeverRunTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs atomic.Int32
		access := reads(messages.Internal)
		access.Changes = true
		r := newRig(t, testWorld(messages.Restricted, usesToolThenEchoes, testTool("pay", access, func(ctx context.Context) string {
			runs.Add(1)
			<-ctx.Done()
			return "paid"
		})))
		r.say("pay")
		r.halt()
		r.boot()
		r.expect("pay", messages.Answered, "outcome unknown")
		if level := r.ending("pay").Reply.Label.Level; runs.Load() != 1 || level != messages.Internal {
			t.Errorf("%d runs at %s, want 1 at INTERNAL", runs.Load(), level)
		}
	})
}

func TestAStuckSessionIsReplacedAndASlowOneLeftAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, testWorld(messages.Restricted, usesToolThenEchoes, testTool("slow", reads(messages.Public), func(context.Context) string {
			time.Sleep(10 * time.Minute)
			return "at last"
		})))
		var stuckOnce atomic.Bool
		unstick := make(chan struct{})
		r.tree.Subscribe(func(event messages.Event) { // subscribers run inside Receive
			if _, ok := event.(messages.ToolCalled); ok && !stuckOnce.Swap(true) {
				<-unstick
			}
		})
		r.say("slow")
		time.Sleep(30 * time.Second)
		if got := len(seen[messages.ActorRestarted](r)); got != 1 {
			t.Fatalf("%d restarts within the liveness window, want 1", got)
		}
		close(unstick)
		time.Sleep(time.Hour)
		r.expect("slow", messages.Answered, "at last")
		if got := len(seen[messages.ActorRestarted](r)); got != 1 {
			t.Errorf("%d restarts, want no more", got)
		}
	})
}

func TestAnIdleSessionLeavesMemoryAndComesBackWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, testWorld(messages.Restricted, func(_ context.Context, call router.Call) (messages.ModelReply, error) {
			return messages.ModelReply{Text: strconv.Itoa(len(call.Request.History)) + " at " + call.Label.String()}, nil
		}))
		r.say("/classify internal")
		r.say("one")
		time.Sleep(idleFor + r.current.Load().Config.Liveness)
		synctest.Wait()
		if sessions, inHand := r.Load(); sessions != 0 || inHand != 0 {
			t.Fatalf("%d sessions with %d messages are in memory", sessions, inHand)
		}
		r.say("two")
		r.expect("two", messages.Answered, "3 at INTERNAL")
	})
}

func TestAFullDiskRefusesNewWorkAndHoldsTheOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, testWorld(messages.Restricted, func(context.Context, router.Call) (messages.ModelReply, error) {
			time.Sleep(time.Second)
			return messages.ModelReply{Text: "done"}, nil
		}))
		r.say("before")
		full := errors.New("full")
		r.store.Fail(full)
		if err := r.send("during"); !errors.Is(err, full) {
			t.Fatalf("a message was taken with the disk full: %v", err)
		}
		time.Sleep(time.Minute)
		if ended := seen[messages.TurnEnded](r); len(ended) != 0 {
			t.Fatalf("a reply was sent that is not on disk: %v", ended)
		}
		r.store.Fail(nil)
		time.Sleep(2 * time.Second)
		r.expect("before", messages.Answered, "done")
	})
}

func TestAFullQueueTellsTheSenderAndStillHearsStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, testWorld(messages.Restricted, func(ctx context.Context, _ router.Call) (messages.ModelReply, error) {
			<-ctx.Done()
			return messages.ModelReply{}, ctx.Err()
		}))
		for i := range maxQueue {
			r.say("message " + strconv.Itoa(i))
		}
		if r.send("one too many") == nil {
			t.Fatal("the queue has no bound")
		}
		r.say("/stop")
		r.expect("message 0", messages.Cancelled, "")
		time.Sleep(maxTurn + time.Second)
		r.expect("message 1", messages.Failed, "after an hour")
	})
}

func TestALoweredClearanceStartsTheConversationAnew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := func(_ context.Context, call router.Call) (messages.ModelReply, error) {
			time.Sleep(time.Second)
			return messages.ModelReply{Text: "first: " + call.Request.History[0].Text}, nil
		}
		r := newRig(t, testWorld(messages.Restricted, model))
		r.say("/classify CONFIDENTIAL")
		r.say("secret")
		r.current.Store(testWorld(messages.Internal, model))
		r.say("hello")
		time.Sleep(time.Minute)
		r.expect("secret", messages.Failed, "started anew")
		r.expect("hello", messages.Answered, "first: hello")
	})
}

func TestASessionThatCannotStartIsDownUntilItCan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, testWorld(messages.Restricted, usesToolThenEchoes))
		const key = string(messages.Sessions) + "main:cli:main"
		_ = r.store.Save(t.Context(), messages.Write{Key: key, Value: []byte("damaged")})
		r.say("first")
		time.Sleep(time.Minute)
		_ = r.store.Save(t.Context(), messages.Write{Key: key})
		r.say("second")
		r.expect("first", messages.Answered, "first")
		if health := seen[messages.Health](r); len(health) != 2 || health[0].Condition != messages.Down || health[1] != (messages.Health{Name: health[0].Name}) {
			t.Fatalf("its health was %+v", health)
		}
	})
}
