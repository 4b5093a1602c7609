package supervise

import (
	"context"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// Self is one incarnation of an actor, as its own goroutines and timers reach it.
type Self struct {
	// Ctx ends with the incarnation.
	Ctx    context.Context
	cancel context.CancelFunc
	tree   *Tree
	pid    *actor.PID
	alarm  *time.Timer
}

// Task is a function for an actor to run inside Receive.
type Task struct {
	ctx context.Context
	do  func()
}

// Run runs the task, unless the incarnation that it was for has ended.
func (t Task) Run() {
	if t.ctx.Err() == nil {
		t.do()
	}
}

// Incarnate is for an actor that has just started. It must call End as it stops or restarts.
func (t *Tree) Incarnate(c actor.Context) Self {
	ctx, cancel := context.WithCancel(context.Background())
	return Self{Ctx: ctx, cancel: cancel, tree: t, pid: c.Self()}
}

// End ends the incarnation, and with it all that it has asked to be done later.
func (s *Self) End() {
	s.cancel()
	s.Alarm(time.Time{}, nil)
}

// Inside has the actor run a function. It may be called from any goroutine.
func (s *Self) Inside(do func()) { s.tree.Root.Send(s.pid, Task{s.Ctx, do}) }

// After has the actor run a function later.
func (s *Self) After(wait time.Duration, do func()) *time.Timer {
	return time.AfterFunc(wait, func() { s.Inside(do) })
}

// Alarm has the actor run a function at a time, in place of its last alarm. The
// zero time sets none. It may be called only inside Receive.
func (s *Self) Alarm(at time.Time, do func()) {
	if s.alarm != nil {
		s.alarm.Stop()
	}
	if !at.IsZero() {
		s.alarm = s.After(time.Until(at), do)
	}
}

// Outside runs work outside Receive, and then what it returns inside.
func (s *Self) Outside(work func() (then func())) {
	Go(s.tree, s.pid, func() Task { return Task{s.Ctx, work()} })
}
