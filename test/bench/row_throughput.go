package main

import (
	"slices"
	"time"
)

var throughput = workload{
	rows: []row{
		{name: "Turns a second, 64 conversations", unit: "/s", target: 10, moreIsBetter: true},
		{name: "CPU a turn", unit: "ms", target: 15},
	},
	measure: func(t *trial) ([]float64, error) {
		const atOnce, rounds = 64, 4
		const turns = atOnce * rounds * turnsPerConversation
		conversations, err := t.open(atOnce * rounds)
		if err != nil {
			return nil, err
		}
		before, err := t.process.cpu()
		if err != nil {
			return nil, err
		}
		start := time.Now()
		for round := range slices.Chunk(conversations, atOnce) {
			if err := talkAtOnce(round, turnsPerConversation); err != nil {
				return nil, err
			}
		}
		elapsed := time.Since(start)
		after, err := t.process.cpu()
		return []float64{turns / elapsed.Seconds(), milliseconds(after-before) / turns}, err
	},
}
