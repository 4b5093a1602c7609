package main

import "time"

var startup = workload{
	rows: []row{{name: "Start to first answer", unit: "ms", target: 1}},
	measure: func(t *trial) ([]float64, error) {
		err := t.oneTurn()
		return []float64{milliseconds(time.Since(t.started))}, err
	},
}
