package webchat

import (
	"slices"
	"sync"
)

const (
	maxSockets        = 1000
	maxVisitorSockets = 20
	// maxBacklog is more frames than a conversation's full queue can bring at once.
	maxBacklog = 256
)

// window is one open socket of a visitor.
type window struct {
	backlog chan *frame
	hangUp  func()
}

// show never waits: a reader who falls behind is cut off, and catches up from the history.
func (w *window) show(f *frame) {
	select {
	case w.backlog <- f:
	default:
		w.hangUp()
	}
}

// room is who is connected. Its zero value is empty.
type room struct {
	mu      sync.Mutex
	windows map[string][]*window // by visitor
	count   int
}

// enter reports whether there was space.
func (r *room) enter(visitor string, w *window) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.count >= maxSockets || len(r.windows[visitor]) >= maxVisitorSockets {
		return false
	}
	if r.windows == nil {
		r.windows = map[string][]*window{}
	}
	r.windows[visitor] = append(r.windows[visitor], w)
	r.count++
	return true
}

func (r *room) leave(visitor string, w *window) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.count--
	r.windows[visitor] = slices.DeleteFunc(r.windows[visitor], func(other *window) bool { return other == w })
	if len(r.windows[visitor]) == 0 {
		delete(r.windows, visitor)
	}
}

func (r *room) tell(visitor string, f frame) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, w := range r.windows[visitor] {
		w.show(&f)
	}
}
