package main

import "time"

var latency = workload{
	rows: []row{{name: "One turn, median", unit: "ms", target: 5}},
	measure: func(t *trial) ([]float64, error) {
		conversations, err := t.open(25)
		if err != nil {
			return nil, err
		}
		var times []float64
		for _, c := range conversations {
			for range turnsPerConversation {
				start := time.Now()
				if err := c.turn(); err != nil {
					return nil, err
				}
				times = append(times, milliseconds(time.Since(start)))
			}
		}
		return []float64{median(times)}, nil
	},
}
