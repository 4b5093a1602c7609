package main

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"triggerfish/adapters/gateway/client"
	"triggerfish/messages"
)

const (
	jobCount = 10_000
	writers  = 50 // clients that add jobs or send webhooks at once
)

var idleJobs = workload{
	oursOnly: true,
	rows: []row{
		{name: "Idle CPU, no jobs", unit: "ms/s"},
		{name: "Idle CPU that 10,000 jobs add", unit: "ms/s", atMost: 1},
		{name: "Restart to first answer, 10,000 jobs", unit: "ms"},
		{name: "Idle memory with those jobs, private", unit: "MiB"},
	},
	measure: func(t *trial) ([]float64, error) {
		without, err := t.idleCPU()
		if err != nil {
			return nil, err
		}
		hour := time.Now().UTC().Add(12 * time.Hour).Hour()
		if err := t.addJobs(messages.Job{Expression: fmt.Sprintf("0 %d * * *", hour), Zone: "UTC", Task: "Brief me"}); err != nil {
			return nil, err
		}
		if err := errors.Join(t.crash(), t.awaitGateway(), t.oneTurn()); err != nil {
			return nil, err
		}
		restart := time.Since(t.started)
		with, err := t.idleCPU()
		used, unread := t.process.memory()
		return []float64{without, max(with-without, 0), milliseconds(restart), used.private}, errors.Join(err, unread)
	},
}

var dueJobs = workload{
	oursOnly: true,
	rows:     []row{{name: "10,000 jobs due at once, the last one late by", unit: "ms", atMost: 1000}},
	measure: func(t *trial) ([]float64, error) {
		owner, err := t.join(messages.DefaultName)
		if err != nil {
			return nil, err
		}
		due := time.Now().Add(8 * time.Second)
		if err := t.addJobs(messages.Job{At: due, Text: "it is time"}); err != nil {
			return nil, err
		}
		for range jobCount {
			if err := owner.awaitNotice("it is time"); err != nil {
				return nil, err
			}
		}
		return []float64{milliseconds(time.Since(due))}, nil
	},
}

func (t *trial) addJobs(job messages.Job) error {
	var adders errgroup.Group
	for range writers {
		adders.Go(func() error {
			link, err := client.Dial(t.ctx, dataDir(t.site))
			if err != nil {
				return err
			}
			defer link.Close()
			for range jobCount / writers {
				if _, err := client.Call(t.ctx, link, messages.AddJob, job); err != nil {
					return err
				}
				t.stall.Reset(stallLimit)
			}
			return nil
		})
	}
	return adders.Wait()
}

// idleCPU is in milliseconds a second, once the process has settled.
func (t *trial) idleCPU() (float64, error) {
	const settle, watch = 3 * time.Second, 5 * time.Second
	t.stall.Reset(stallLimit)
	time.Sleep(settle)
	before, err := t.process.cpu()
	time.Sleep(watch)
	after, unread := t.process.cpu()
	return milliseconds(after-before) / watch.Seconds(), errors.Join(err, unread)
}
