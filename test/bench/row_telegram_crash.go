package main

import (
	"errors"
	"fmt"
	"math"
	"time"
)

const (
	slowModel = 2 * time.Second
	lostAfter = 10 * time.Second // from the restart
)

var telegramCrash = workload{
	rows: []row{
		{name: "50 Telegram messages after kill -9, all answered in", unit: "s", atMost: 5},
		{name: "Of those, answered", unit: "of 50", moreIsBetter: true},
	},
	telegram: true,
	measure: func(t *trial) ([]float64, error) {
		t.model.delay.Store(int64(slowModel))
		waiting := map[string]bool{}
		for person := range telegramPeople {
			waiting[t.text(person)] = true
		}
		for t.phone.Confirmed() < telegramPeople && t.ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		if len(t.phone.answers) > 0 {
			return nil, errors.New("an answer came before the kill")
		}
		if err := t.crash(); err != nil {
			return nil, err
		}
		t.stall.Reset(stallLimit)
		for lost := time.After(lostAfter); len(waiting) > 0; {
			select {
			case answer := <-t.phone.answers:
				if !waiting[answer.Text] {
					return nil, fmt.Errorf("%s came twice", answer.Text)
				}
				delete(waiting, answer.Text)
			case <-lost: // they are lost only if the agent is back
				return []float64{math.Inf(1), float64(telegramPeople - len(waiting))}, t.textTurn(0)
			case <-t.ctx.Done():
				return nil, t.ctx.Err()
			}
		}
		return []float64{time.Since(t.started).Seconds(), telegramPeople}, nil
	},
}
