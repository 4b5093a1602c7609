package session

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

const day = 24 * time.Hour

// stored is every key and value under a prefix.
func (r *rig) stored(prefix string) string {
	var all strings.Builder
	_ = r.store.Scan(messages.Range{Prefix: prefix}, func(key string, value []byte) bool {
		all.WriteString(key + " " + string(value) + "\n")
		return true
	})
	return all.String()
}

func TestExpiryKeepsWhatALaterSessionStillHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, testWorld(messages.Restricted, usesToolThenEchoes,
			testTool("peek", reads(messages.Confidential), func(context.Context) string { return "salary" })))
		for _, text := range []string{"shared", "peek", "/rewind", "/aside passing"} {
			r.say(text)
		}
		time.Sleep(20 * day)
		r.say("/compact")
		time.Sleep(20 * day)
		if err := r.Expire(t.Context(), config.Retention{Background: day, Strangers: day}); err != nil || !strings.Contains(r.stored("entry/"), "salary") {
			t.Fatalf("the owner's sessions did not stay: %v", err)
		}
		unseen := r.stored("outbox/")
		err := r.Expire(t.Context(), config.Retention{Conversations: 30 * day})
		if r.stored("outbox/") != unseen {
			t.Error("a past session took the conversation's unseen messages with it")
		}
		left := r.stored("entry/")
		if err != nil || strings.Contains(left, "salary") || strings.Contains(left, "passing") || !strings.Contains(left, "shared") || r.stored("summary/") == "" {
			t.Fatalf("%v, and left:\n%s", err, r.stored(""))
		}
		r.say("later")
		r.expect("later", messages.Answered, "later")
	})
}

func TestExpiryKeepsUnseenNewsAndTakesUnseenReplies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(messages.SeqTime(messages.NextSeq(time.Now())))) // other tests' clocks have run ahead
		r := newRig(t, testWorld(messages.Restricted, usesToolThenEchoes))
		r.say("reply")
		time.Sleep(40 * day)
		r.wait("news")
		err := r.Expire(t.Context(), config.Retention{Conversations: 30 * day})
		if left := r.stored("outbox/"); err != nil || strings.Contains(left, "reply") || !strings.Contains(left, "news") {
			t.Fatalf("%v, and left:\n%s", err, left)
		}
	})
}

func TestABacklogIsShownNewestThousandFirstAndNoneIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, testWorld(messages.Restricted, usesToolThenEchoes))
		for n := range maxHeld + 2 {
			r.wait(strconv.Itoa(n))
		}
		for _, want := range [][]string{{moreHeld, "2", "3"}, {"0", "1"}, nil} {
			greeting, err := r.Greet("main:cli:main", false)
			var shown []string
			for _, out := range greeting.Held {
				shown = append(shown, out.Text)
				r.Delivered(out)
			}
			if shown = shown[:min(len(shown), 3)]; err != nil || !slices.Equal(shown, want) {
				t.Fatalf("it begins with %q (%v), want %q", shown, err, want)
			}
		}
	})
}

func TestWhatAnUnattendedClientIsNotGivenIsNotAuditedAsSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, testWorld(messages.Restricted, usesToolThenEchoes))
		r.wait("news")
		decisions := 0
		r.tree.Subscribe(func(event messages.Event) {
			if _, decided := event.(messages.Decided); decided {
				decisions++
			}
		})
		for want, unattended := range []bool{true, false} {
			if greeting, err := r.Greet("main:cli:main", unattended); err != nil || len(greeting.Held) != want || decisions != want {
				t.Errorf("unattended %t: %d decisions on %+v (%v)", unattended, decisions, greeting.Held, err)
			}
		}
	})
}

// wait leaves a notice for the terminal.
func (r *rig) wait(text string) {
	out := messages.Notice(messages.InTerminal(messages.DefaultName), "main", text, time.Now())
	r.store.Later(messages.Outbox.Put(out.Key(), out))
}

func TestDeletingWaitsForWorkAndLeavesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, testWorld(messages.Restricted, usesToolThenEchoes, testTool("slow", reads(messages.Internal), func(context.Context) string {
			time.Sleep(time.Second)
			return "done"
		})))
		for _, text := range []string{"first", "/new", "second", "slow"} {
			r.say(text)
		}
		main := messages.SessionRef{Session: "main"}
		if _, err := r.Delete(t.Context(), main); !errors.Is(err, errInUse) || !strings.Contains(r.stored("entry/"), "first") {
			t.Fatalf("deleting a session at work: %v", err)
		}
		time.Sleep(2 * time.Second)
		before, _ := r.find("main", "main")
		if _, err := r.Delete(t.Context(), main); err != nil || r.stored("entry/")+r.stored("outbox/")+r.stored("session/")+r.stored("erasing/") != "" {
			t.Fatalf("%v, and left:\n%s", err, r.stored(""))
		}
		r.say("anew")
		if after, _ := r.find("main", "main"); after.Label.Level != messages.Public || after.Len() != 2 || after.Spans[0].From < before.Next() {
			t.Fatalf("it began again as %+v", after)
		}
	})
}

func TestADeletionThatACrashCutShortIsFinished(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, testWorld(messages.Restricted, usesToolThenEchoes))
		r.say("old")
		record, _ := r.find("main", "main")
		if err := r.eraseRecord(t.Context(), record, time.Time{}); err != nil {
			t.Fatal(err)
		}
		r.halt()
		time.Sleep(time.Second)
		r.boot()
		r.say("new")
		err := r.Expire(t.Context(), config.Retention{})
		if left := r.stored("entry/"); err != nil || strings.Contains(left, `"old"`) || !strings.Contains(left, `"new"`) {
			t.Fatalf("%v, and left:\n%s", err, left)
		}
	})
}
