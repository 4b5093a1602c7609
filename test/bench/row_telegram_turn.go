package main

import "time"

// Ten chats take turns, ten turns a second: within Telegram's paces of one
// message a second to a chat and 30 in all.
var telegramTurn = workload{
	rows:     []row{{name: "A Telegram turn, median", unit: "ms", target: 3}},
	telegram: true,
	measure: func(t *trial) ([]float64, error) {
		const chats = 10
		var times []float64
		for i := range chats * turnsPerConversation {
			time.Sleep(time.Second / chats)
			start := time.Now()
			if err := t.textTurn(i % chats); err != nil {
				return nil, err
			}
			times = append(times, milliseconds(time.Since(start)))
		}
		return []float64{median(times)}, nil
	},
}
