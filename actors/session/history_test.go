package session

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"triggerfish/actors/router"
	"triggerfish/messages"
)

// recites answers with all that the user has said, and with the label. Told
// "secret", it first reads one.
func recites(ctx context.Context, call router.Call) (messages.ModelReply, error) {
	if call.Quiet {
		return messages.ModelReply{Text: fmt.Sprintf("summary at %s", call.Label)}, nil
	}
	if reply, err := usesToolThenEchoes(ctx, call); len(reply.Calls) > 0 {
		return reply, err
	}
	var said []string
	for _, entry := range call.Request.History {
		if entry.Speaker == messages.FromUser {
			said = append(said, entry.Text[strings.LastIndex(entry.Text, "\n")+1:])
		}
	}
	return messages.ModelReply{Text: fmt.Sprintf("%q %s", said, call.Label)}, nil
}

func secretTool() messages.Tool {
	return testTool("secret", reads(messages.Confidential), func(context.Context) string { return "CANARY" })
}

func TestAsideAndRewindLeaveTheLabelBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, testWorld(messages.Restricted, recites, secretTool()))
		for _, text := range []string{"one", "/aside secret", "two", "secret", "/aside weather", "three", "/compact", "four", "/rewind"} {
			r.say(text)
		}
		r.halt()
		r.boot()
		r.say("five")
		r.expect("/aside secret", messages.Answered, `["secret"] CONFIDENTIAL`)
		r.expect("two", messages.Answered, `["one" "two"] PUBLIC`)
		r.expect("/aside weather", messages.Answered, `["weather"] PUBLIC`)
		r.expect("three", messages.Answered, `["one" "two" "secret" "three"] CONFIDENTIAL`)
		r.expect("four", messages.Answered, `["summary at CONFIDENTIAL" "four"] CONFIDENTIAL`)
		r.expect("five", messages.Answered, `["one" "two" "five"] PUBLIC`)

		r.say("secret ")
		r.say("/classify confidential")
		r.say("/REWIND")
		r.expect("/REWIND", messages.Failed, "/classify")
	})
}

func TestALongConversationStaysSmallAndKeepsItsTranscript(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		longest, failures := 0, 2
		r := newRig(t, testWorld(messages.Restricted, func(_ context.Context, call router.Call) (messages.ModelReply, error) {
			history := call.Request.History
			if longest = max(longest, len(history)); call.Quiet && failures > 0 {
				failures--
				return messages.ModelReply{}, errors.New("down")
			}
			if len(history) > 1 && history[1].Speaker != messages.FromUser && strings.HasPrefix(history[0].Text, "A summary") {
				t.Error("the cut is inside a turn")
			}
			return messages.ModelReply{Text: "ok"}, nil
		}))
		for i := range 600 {
			r.say(fmt.Sprint("message ", i))
		}
		r.expect("message 250", messages.Answered, "ok")
		all, err := r.History(t.Context(), messages.HistoryQuery{SessionRef: messages.SessionRef{Session: "main"}})
		if longest > fullEntries+5 || len(all) != 1200 || err != nil {
			t.Errorf("requests reached %d entries; the transcript has %d (%v)", longest, len(all), err)
		}
	})
}

func TestAnOverflowLeadsToCompactionAndOneRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		r := newRig(t, testWorld(messages.Restricted, func(ctx context.Context, call router.Call) (messages.ModelReply, error) {
			history := call.Request.History
			if calls++; len(history) > 4 || history[len(history)-1].Text == "never fits" {
				return messages.ModelReply{}, &messages.ModelError{Fault: messages.Overflow}
			}
			return recites(ctx, call)
		}))
		for _, text := range []string{"one", "two", "three"} {
			r.say(text)
		}
		r.expect("three", messages.Answered, `["summary at PUBLIC" "three"]`)
		calls = 0
		r.say("never fits")
		if r.expect("never fits", messages.Failed, "cannot hold"); calls != 3 {
			t.Errorf("%d calls, want the refused one, the summary and one retry", calls)
		}
	})
}
