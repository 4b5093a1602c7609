package runtime

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"triggerfish/messages"
)

func TestMemoryIsTrimmedTwiceAfterABurstAndNeverDuringIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		idle, started, trims := newTrimmer(), time.Now(), make(chan time.Duration, 10)
		go idle.run(t.Context(), func() { trims <- time.Since(started) })
		for range 10 {
			time.Sleep(500 * time.Millisecond)
			idle.observe(messages.TurnEnded{})
		}
		time.Sleep(time.Hour)
		if got := []time.Duration{<-trims, <-trims}; !slices.Equal(got, []time.Duration{6 * time.Second, 26 * time.Second}) || len(trims) > 0 {
			t.Errorf("it trimmed at %v, and %d times more", got, len(trims))
		}
	})
}
