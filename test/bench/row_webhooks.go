package main

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"triggerfish/messages"
	"triggerfish/test/fakehook"
)

const hookSecret = "a-secret-for-the-benchmark"

var webhooks = workload{
	oursOnly: true,
	config:   "scheduler: {webhooks: {enabled: true, sources: {bench: {secret: " + hookSecret + ", task: Look, rate_per_minute: 1000000}}}}\n",
	rows:     []row{{name: "Webhooks stored a second", unit: "/s", atLeast: 2000}},
	measure: func(t *trial) ([]float64, error) {
		t.model.follow(func([]byte) string { return say(messages.Silence) })
		deliveries := make([]fakehook.Delivery, 20_000)
		for i := range deliveries {
			deliveries[i] = fakehook.Dated(hookSecret, time.Now(), fmt.Sprintf(`{"n":%d,"text":%q}`, i, strings.Repeat("x", 1000)))
		}
		start := time.Now()
		if err := t.post(deliveries, http.StatusOK); err != nil {
			return nil, err
		}
		rate := float64(len(deliveries)) / time.Since(start).Seconds()
		if err := errors.Join(t.crash(), t.awaitGateway()); err != nil {
			return nil, err
		}
		return []float64{rate}, t.post(deliveries, http.StatusConflict)
	},
}

// post sends every delivery, and fails unless each gets that status.
func (t *trial) post(deliveries []fakehook.Delivery, want int) error {
	sender := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: writers}}
	defer sender.CloseIdleConnections()
	var posts errgroup.Group
	for first := range writers {
		posts.Go(func() error {
			for i := first; i < len(deliveries); i += writers {
				answer, err := deliveries[i].Post(sender, t.site.address(), "bench")
				if err != nil {
					return err
				}
				if answer.Status != want {
					return fmt.Errorf("a webhook got %d, not %d: %s", answer.Status, want, answer.Body)
				}
				t.stall.Reset(stallLimit)
			}
			return nil
		})
	}
	return posts.Wait()
}
