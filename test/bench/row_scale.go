package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"triggerfish/adapters/store"
	"triggerfish/messages"
)

var multitude = workload{
	oursOnly: true,
	rows: []row{
		{name: "10,000 conversations at once, time over a 1 s model", unit: "ms"},
		{name: "Peak memory with those conversations", unit: "MiB"},
	},
	measure: func(t *trial) ([]float64, error) { return t.allAtOnce(10_000) },
}

var saturationSteps = []int{1, 4, 16, 64, 256, 1024, 4096}

var saturation = workload{
	oursOnly: true,
	rows: func() (rows []row) {
		for _, atOnce := range saturationSteps {
			rows = append(rows, row{name: fmt.Sprintf("Saturation: turns a second, %d at once", atOnce), unit: "/s"})
		}
		return rows
	}(),
	measure: func(t *trial) (rates []float64, err error) {
		for _, atOnce := range saturationSteps {
			var elapsed time.Duration
			turns := 0
			for ; elapsed < time.Second; turns += atOnce * turnsPerConversation {
				took, err := t.timeTalk(atOnce)
				if err != nil {
					return nil, err
				}
				elapsed += took
			}
			rates = append(rates, float64(turns)/elapsed.Seconds())
		}
		return rates, nil
	},
}

// timeTalk has new conversations take their turns side by side, and leave.
func (t *trial) timeTalk(atOnce int) (time.Duration, error) {
	conversations, err := t.open(atOnce)
	if err != nil {
		return 0, err
	}
	start := time.Now()
	err = talkAtOnce(conversations, turnsPerConversation)
	took := time.Since(start)
	for _, c := range conversations {
		_ = c.conn.CloseNow()
	}
	return took, err
}

var archive = workload{
	oursOnly: true,
	rows: []row{
		{name: "Restart to first answer, nothing stored", unit: "ms"},
		{name: "Restart to first answer, 1,000,000 conversations stored", unit: "ms"},
		{name: "Private memory at rest, nothing stored", unit: "MiB"},
		{name: "Private memory at rest, 1,000,000 conversations stored", unit: "MiB"},
	},
	measure: func(t *trial) ([]float64, error) {
		emptyStart, emptyIdle, err := t.restartAndRest()
		if err != nil {
			return nil, err
		}
		_ = t.kill()
		t.stall.Stop()
		if err := storeConversations(dataDir(t.site).Store(), 1_000_000); err != nil {
			return nil, err
		}
		fullStart, fullIdle, err := t.restartAndRest()
		return []float64{emptyStart, fullStart, emptyIdle, fullIdle}, err
	},
}

func (t *trial) restartAndRest() (start, private float64, err error) {
	if err := cmp.Or(t.crash(), t.awaitGateway(), t.awaitQuiet()); err != nil {
		return 0, 0, err
	}
	var times []float64
	for range 9 {
		if err := cmp.Or(t.crash(), t.awaitGateway(), t.oneTurn()); err != nil {
			return 0, 0, err
		}
		times = append(times, milliseconds(time.Since(t.started)))
	}
	if err := cmp.Or(t.awaitQuiet(), t.oneTurn()); err != nil {
		return 0, 0, err
	}
	t.stall.Stop()
	time.Sleep(25 * time.Second) // those restarts have set off a merge, whose buffers are kept for a while
	memory, err := t.process.memory()
	return median(times), memory.private, err
}

// awaitQuiet lets Badger finish merging what was written.
func (t *trial) awaitQuiet() error {
	for before := time.Duration(-1 << 62); ; time.Sleep(3 * time.Second) {
		t.stall.Reset(stallLimit)
		now, err := t.process.cpu()
		if err != nil || now-before < 60*time.Millisecond {
			return err
		}
		before = now
	}
}

// storeConversations writes conversations of one question and its answer.
func storeConversations(dir string, count int) error {
	db, err := store.Open(dir)
	if err != nil {
		return err
	}
	for n := 0; n < count && err == nil; n++ {
		record := storeEntries(db, "old"+strconv.Itoa(n), 2)
		if db.Later(messages.Sessions.Put(string(record.ID), record)); n%10_000 == 0 {
			err = db.Save(context.Background())
		}
	}
	return errors.Join(err, db.Close())
}
