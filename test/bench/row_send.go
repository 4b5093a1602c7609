package main

import (
	"bytes"
	"fmt"
	"sync/atomic"
	"time"

	"triggerfish/messages"
)

const handOvers = 100

var handOver = workload{
	oursOnly: true,
	rows:     []row{{name: "sessions_send to the receiver's model call", unit: "ms", atMost: 2}},
	measure: func(t *trial) ([]float64, error) {
		var times []float64
		for range handOvers {
			took, err := t.handOver()
			if err != nil {
				return nil, err
			}
			times = append(times, milliseconds(took))
		}
		return []float64{median(times)}, nil
	},
}

// handOver has one new conversation write to another.
func (t *trial) handOver() (time.Duration, error) {
	name := "receiver" + t.nextSerial()
	t.model.script.Store(nil)
	receiver, err := t.join(name)
	if err == nil {
		err = receiver.turn()
	}
	if err != nil {
		return 0, err
	}
	send := use("sessions_send", fmt.Sprintf(`{"session_id":%q,"content":"the baton"}`, messages.InTerminal(name).Conversation(messages.DefaultName)))
	var sent atomic.Pointer[time.Time]
	took := make(chan time.Duration, 1)
	t.model.follow(func(body []byte) string {
		switch {
		case bytes.Contains(body, toolResult):
			return ""
		case bytes.Contains(body, []byte("the baton")):
			took <- time.Since(*sent.Load())
			return say("taken")
		}
		sent.Store(new(time.Now()))
		return send
	})
	if err := t.oneTurn(); err != nil {
		return 0, err
	}
	if err := receiver.awaitNotice("taken"); err != nil {
		return 0, err
	}
	return <-took, nil
}
