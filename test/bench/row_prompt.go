package main

var prompt = workload{
	rows: []row{{name: "First request to the model", unit: "KB", target: 2, atMost: 10}},
	measure: func(t *trial) ([]float64, error) {
		err := t.oneTurn()
		return []float64{float64(t.model.firstRequest.Load()) / 1000}, err
	},
}
