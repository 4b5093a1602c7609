package main

import "time"

var crowd = workload{
	rows: []row{
		{name: "1,000 conversations, time over a 1 s model", unit: "ms", target: 6},
		{name: "Peak memory in that run", unit: "MiB", target: 1.3},
	},
	measure: func(t *trial) ([]float64, error) { return t.allAtOnce(1000) },
}

// allAtOnce gives the time over a 1 s model, and the peak memory.
func (t *trial) allAtOnce(count int) ([]float64, error) {
	t.model.delay.Store(int64(time.Second))
	conversations, err := t.open(count)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	if err := talkAtOnce(conversations, 1); err != nil {
		return nil, err
	}
	over := time.Since(start) - time.Second
	used, err := t.process.memory()
	return []float64{milliseconds(over), used.peak}, err
}
