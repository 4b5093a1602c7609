package runtime

import (
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"triggerfish/messages"
)

const quietAfter = time.Second

// trimmer hands memory back to the system once a burst of work is over. Go
// would otherwise keep it for minutes, and a personal daemon is mostly idle.
type trimmer struct{ armed, stirred atomic.Bool }

func (t *trimmer) observe(event messages.Event) {
	if _, ended := event.(messages.TurnEnded); ended {
		t.stir()
	}
}

func (t *trimmer) stir() {
	if t.armed.Swap(true) {
		t.stirred.Store(true)
		return
	}
	time.AfterFunc(quietAfter, func() {
		if t.armed.Store(false); t.stirred.Swap(false) {
			t.stir()
			return
		}
		runtime.GC() // the second collection empties the pools
		debug.FreeOSMemory()
	})
}
