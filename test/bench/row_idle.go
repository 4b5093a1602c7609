package main

import "time"

var idle = workload{
	rows: []row{
		{name: "Idle memory, resident", unit: "MiB"},
		{name: "Idle memory, private", unit: "MiB", target: 1},
	},
	measure: func(t *trial) ([]float64, error) {
		if err := t.oneTurn(); err != nil {
			return nil, err
		}
		time.Sleep(3 * time.Second)
		used, err := t.process.memory()
		return []float64{used.resident, used.private}, err
	},
}
