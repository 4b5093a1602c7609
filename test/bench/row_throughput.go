package main

import "time"

var throughput = workload{
	rows: []row{
		{name: "Turns a second, 64 conversations", unit: "/s", target: 10, moreIsBetter: true},
		{name: "CPU a turn", unit: "ms", target: 15},
	},
	measure: func(t *trial) ([]float64, error) {
		const atOnce = 64
		const turns = atOnce * turnsPerConversation
		conversations, err := t.open(atOnce)
		if err != nil {
			return nil, err
		}
		before, err := t.process.cpu()
		if err != nil {
			return nil, err
		}
		start := time.Now()
		if err := talkAtOnce(conversations, turnsPerConversation); err != nil {
			return nil, err
		}
		elapsed := time.Since(start)
		after, err := t.process.cpu()
		return []float64{turns / elapsed.Seconds(), milliseconds(after-before) / turns}, err
	},
}
