package runtime

import (
	"context"
	"errors"
	"os"
	"time"

	"triggerfish/messages"
)

const (
	// lookEvery is how often the config file is looked at. Looking, unlike a
	// watch, follows links, editors that rename, and files mounted in a container.
	lookEvery = 500 * time.Millisecond
	// firstTidy keeps the store's upkeep out of the start.
	firstTidy = 10 * time.Minute
	tidyEvery = 6 * time.Hour
)

// fileStamp changes when a file does.
type fileStamp struct{ changed, size int64 }

func stampOf(path string) fileStamp {
	info, err := os.Stat(path)
	if err != nil {
		return fileStamp{}
	}
	return fileStamp{info.ModTime().UnixNano(), info.Size()}
}

// followConfig reloads at each signal, and when the file has been saved. It
// waits for the file to hold still, so as not to read one that is half written.
func (d *daemon) followConfig(ctx context.Context, signals <-chan os.Signal) {
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	var seen fileStamp
	for {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		case <-ticker.C:
			before := seen
			if seen = stampOf(d.dir.File()); seen != before || seen == *d.loaded.Load() {
				continue
			}
		}
		_, _ = d.reload(ctx, messages.None{}) // it reports through the health board
	}
}

// keepTidy removes what has expired, and gives its room back, until ctx ends.
func keepTidy(ctx context.Context, tidy func(context.Context, messages.None) (messages.None, error), publish func(messages.Event)) {
	for wait := firstTidy; ; wait = tidyEvery {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		health := messages.Health{Name: "retention"}
		if _, err := tidy(ctx, messages.None{}); err != nil && ctx.Err() == nil {
			health.Condition, health.Cause, health.Advice = messages.Degraded, err.Error(), "It is tried again within six hours."
		}
		publish(health)
	}
}

func (d *daemon) tidy(ctx context.Context, _ messages.None) (messages.None, error) {
	return messages.None{}, errors.Join(d.channels.GiveUpStranded(ctx), d.sessions.Expire(ctx, d.config().Retention), d.store.Reclaim(ctx))
}
