package supervise

import (
	"sync"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"
)

// Roster keeps at most one actor of a kind running under each name, each with a
// note of its starter's. Its methods are safe for concurrent use.
type Roster[Note any] struct {
	tree  *Tree
	kind  string
	live  sync.Map // name to *listing[Note]
	count atomic.Int64
}

type listing[Note any] struct {
	pid  func() *actor.PID
	note Note
}

// NewRoster makes an empty roster.
func NewRoster[Note any](tree *Tree, kind string) *Roster[Note] {
	return &Roster[Note]{tree: tree, kind: kind}
}

// Spawn starts an actor, unless the name has one. It is listed before it starts,
// so whatever is not yet in the store as it starts will reach it as a message.
func (r *Roster[Note]) Spawn(name string, note Note, produce func() actor.Actor) {
	listed := &listing[Note]{sync.OnceValue(func() *actor.PID { return r.tree.Spawn(r.kind, name, produce) }), note}
	if _, taken := r.live.LoadOrStore(name, listed); !taken {
		r.count.Add(1)
		listed.pid()
	}
}

// Find gives a name's actor, or nil.
func (r *Roster[Note]) Find(name string) *actor.PID {
	if listed, found := r.live.Load(name); found {
		return listed.(*listing[Note]).pid()
	}
	return nil
}

// Send sends a message to a name's actor, if it has one.
func (r *Roster[Note]) Send(name string, message any) {
	if pid := r.Find(name); pid != nil {
		r.tree.Root.Send(pid, message)
	}
}

// Retire stops a name's actor, if it has one.
func (r *Roster[Note]) Retire(name string) {
	if listed, found := r.live.LoadAndDelete(name); found {
		r.tree.Root.Stop(listed.(*listing[Note]).pid())
		r.count.Add(-1)
	}
}

// All yields each name with its note.
func (r *Roster[Note]) All(yield func(string, Note) bool) {
	r.live.Range(func(name, listed any) bool { return yield(name.(string), listed.(*listing[Note]).note) })
}

// Len counts the actors.
func (r *Roster[Note]) Len() int { return int(r.count.Load()) }
