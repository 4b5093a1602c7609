package session

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"triggerfish/messages"
	"triggerfish/test/fakestore"
)

// simulation drives the bare state machine with a hijacked model, and crashes it at will.
type simulation struct {
	t         *rapid.T
	world     *World
	clearance messages.Level
	store     fakestore.Store
	state     state
	due       []effect
	seq       uint64

	access  map[string]messages.Access // of each call, by its id
	started map[string]bool            // calls with side effects
	endings map[uint64]int
	stored  messages.Session
}

var anyLevel = rapid.SampledFrom(messages.Levels[:])

const simulated messages.SessionID = "main:cli:main"

func TestNoSequenceOfCallsLowersALabelOrMovesDataDown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sim := &simulation{
			t: t, clearance: anyLevel.Draw(t, "clearance"),
			access: map[string]messages.Access{}, started: map[string]bool{}, endings: map[uint64]int{},
		}
		sim.world = testWorld(sim.clearance, nil)
		sim.accept("hello")
		sim.crash()
		for range 150 {
			switch roll := rapid.IntRange(0, 19).Draw(t, "roll"); {
			case roll == 19:
				sim.crash()
			case roll > 16 || len(sim.due) == 0:
				text := rapid.SampledFrom([]string{"go", "go on", "/stop", "/new", "/why", "/aside go", "/rewind", "/compact", "/classify INTERNAL", "/classify PUBLIC"}).Draw(t, "text")
				sim.step(received(sim.accept(text)))
			default:
				sim.finish(rapid.IntRange(0, len(sim.due)-1).Draw(t, "which"), true)
			}
		}
		for len(sim.due) > 0 {
			sim.finish(0, false)
		}
		for seq := range sim.seq {
			if sim.endings[seq+1] != 1 {
				t.Fatalf("message %d ended %d times", seq+1, sim.endings[seq+1])
			}
		}
	})
}

func (sim *simulation) accept(text string) messages.Inbound {
	sim.seq++
	in := messages.Inbound{Seq: sim.seq, Session: simulated, Agent: "main", Audience: messages.InTerminal("main"), Text: text, FromOwner: true}
	sim.store.Later(messages.Inbox.Put(in.Key(), in))
	return in
}

func (sim *simulation) crash() {
	var err error
	if sim.state, err = load(&sim.store, sim.world, simulated); err != nil {
		sim.t.Fatal(err)
	}
	sim.due = nil
	sim.step(restored{})
}

func (sim *simulation) step(in input) {
	for _, e := range sim.state.step(sim.world, time.Unix(0, 0), in) {
		switch e := e.(type) {
		case publish:
			continue
		case abandon:
			sim.due = slices.DeleteFunc(sim.due, func(e effect) bool { _, isCommit := e.(commit); return !isCommit })
			continue
		case callModel:
			sim.checkRequest()
		case runCall:
			sim.checkRun(e.plan.Access)
		}
		sim.due = append(sim.due, e)
	}
}

// known is the highest level of the data in the transcript, judged by its content.
func known(history []messages.Entry) messages.Level {
	known := messages.Public
	for _, entry := range history {
		if _, name, isData := strings.Cut(entry.Text, "data at "); isData {
			level, _ := messages.ParseLevel(name)
			known = max(known, level)
		}
	}
	return known
}

func (sim *simulation) checkRequest() {
	if known := known(sim.state.history); known > sim.clearance || known > sim.state.record.Label.Level || known > sim.stored.Label.Level && known > messages.Public {
		sim.t.Fatalf("the model sees %s data, with clearance %s and %s on disk", known, sim.clearance, sim.stored.Label)
	}
	var open []messages.ToolCall
	for _, entry := range sim.state.history {
		switch {
		case len(open) > 0 && entry.CallID == open[0].ID:
			open = open[1:]
		case len(open) > 0 || entry.Speaker == messages.FromTool:
			sim.t.Fatalf("calls and results do not pair up: %+v", sim.state.history)
		default:
			open = entry.Calls
		}
	}
	if len(open) > 0 {
		sim.t.Fatalf("calls without a result: %v", open)
	}
}

func (sim *simulation) checkRun(access messages.Access) {
	if access.Exit != nil && access.Exit.Level < max(known(sim.state.history), access.Reads.Level) {
		sim.t.Fatalf("%s data may leave by a %s exit", known(sim.state.history), access.Exit.Level)
	}
	if access.Reads.Level > sim.clearance {
		sim.t.Fatalf("a read at %s with clearance %s", access.Reads.Level, sim.clearance)
	}
	if access.Changes && sim.started[access.Target] {
		sim.t.Fatalf("%s runs twice", access.Target)
	}
	sim.started[access.Target] = true
}

func (sim *simulation) finish(i int, hijacked bool) {
	e := sim.due[i]
	sim.due = slices.Delete(sim.due, i, i+1)
	switch e := e.(type) {
	case callModel:
		reply := messages.ModelReply{Text: "words"}
		for n := rapid.IntRange(0, 3).Draw(sim.t, "calls"); hijacked && n > 0; n-- {
			reply.Calls = append(reply.Calls, sim.drawCall())
		}
		sim.step(replied{reply: reply})
	case planCall:
		sim.step(planned{plan: messages.Plan{Access: sim.access[e.call.ID]}})
	case runCall:
		found := anyLevel.Draw(sim.t, "found")
		sim.step(ran{result: messages.Result{Text: "data at " + max(found, e.plan.Access.Reads.Level).String(), Label: messages.Label{Level: found}}})
	case recall:
		history, _ := readHistory(&sim.store, &e.record)
		sim.step(recalled{history})
	case summarise:
		sim.step(summarised{replaces: len(e.entries), text: "data at " + known(e.entries).String()})
	case commit:
		sim.land(e)
		sim.step(saved{})
	}
}

func (sim *simulation) drawCall() messages.ToolCall {
	id := fmt.Sprint("call ", len(sim.access))
	access := messages.Access{
		Target: id, Changes: rapid.Bool().Draw(sim.t, "changes"),
		Reads: messages.Label{Level: anyLevel.Draw(sim.t, "reads"), Untrusted: rapid.Bool().Draw(sim.t, "untrusted")},
	}
	if rapid.Bool().Draw(sim.t, "has exit") {
		access.Exit = &messages.Exit{Level: anyLevel.Draw(sim.t, "exit")}
	}
	sim.access[id] = access
	return messages.ToolCall{ID: id, Name: "tool"}
}

func (sim *simulation) land(e commit) {
	if err := sim.store.Save(context.Background(), e.writes...); err != nil {
		sim.t.Fatal(err)
	}
	for _, seq := range e.finished {
		sim.endings[seq]++
	}
	before := sim.stored
	sim.stored, _, _ = messages.Sessions.Get(&sim.store, string(simulated))
	after := sim.stored
	if after.Outer != nil && before.Outer == nil { // an aside began
		after = *after.Outer
	}
	if after.Generation != before.Generation && (before.Outer != nil || !after.Created.Equal(before.Created) || len(after.Rises) < len(before.Rises)) { // the session was put away, label and all
		after, _, _ = messages.Sessions.Get(&sim.store, string(pastID(simulated, before.Generation)))
	}
	if after.Label.Join(before.Label) != after.Label {
		sim.t.Fatalf("the label fell from %s to %s", before.Label, after.Label)
	}
}
