package runtime

import (
	"context"
	"runtime"
	"runtime/debug"
	"time"

	"triggerfish/messages"
)

// quietSpells lead to one trim each. The second outlasts the 16 s that Badger
// takes to let go of the buffers of a merge.
var quietSpells = []time.Duration{time.Second, 20 * time.Second}

// trimmer hands memory back to the system once a burst of work is over. Go
// would otherwise keep it for minutes, and a personal daemon is mostly idle.
type trimmer chan struct{}

func newTrimmer() trimmer { return make(trimmer, 1) }

func (t trimmer) observe(event messages.Event) {
	if _, ended := event.(messages.TurnEnded); ended {
		select {
		case t <- struct{}{}:
		default:
		}
	}
}

// run calls trim after each quiet spell that follows the start or a turn, until ctx ends.
func (t trimmer) run(ctx context.Context, trim func()) {
	for spell := 0; ; {
		var quiet <-chan time.Time
		if spell < len(quietSpells) {
			quiet = time.After(quietSpells[spell])
		}
		select {
		case <-ctx.Done():
			return
		case <-t:
			spell = 0
		case <-quiet:
			spell++
			trim()
		}
	}
}

func freeMemory() {
	runtime.GC() // the second collection empties the pools
	debug.FreeOSMemory()
}
