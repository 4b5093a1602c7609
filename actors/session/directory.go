package session

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"triggerfish/actors/supervise"
	"triggerfish/messages"
)

// Directory is the way to every session. Its methods are safe for concurrent use.
type Directory struct {
	tree  *supervise.Tree
	store Store
	world func() *World
	pid   *actor.PID

	inMemory, inHand atomic.Int64
	awaited          sync.Map   // of sub-agents: session id to the channel that wakes its creator
	deleting         sync.Mutex // among the callers of Delete and Expire; no actor takes it
	storeDown        atomic.Bool
}

// NewDirectory makes a directory. world gives the World of the moment.
func NewDirectory(tree *supervise.Tree, store Store, world func() *World) *Directory {
	return &Directory{tree: tree, store: store, world: world}
}

// Start starts the sessions' supervisor, which resumes every unfinished turn.
func (d *Directory) Start() {
	d.pid = d.tree.Spawn("directory", "sessions", func() actor.Actor { return &supervisor{Directory: d} })
}

// Deliver puts a message in a session's inbox, and returns when it is on disk.
func (d *Directory) Deliver(ctx context.Context, in messages.Inbound, also ...messages.Write) error {
	return supervise.Outcome(ctx, d.Submit(in, also...))
}

// Submit queues a message, with writes that must land with it. The result is
// nil once they are on disk.
func (d *Directory) Submit(in messages.Inbound, also ...messages.Write) <-chan error {
	switch size := in.Size(); {
	case size > messages.MaxMessageBytes:
		return settled(messages.Refusal(fmt.Sprintf("the message has %d bytes of text and the limit is %d: send less at a time", size, messages.MaxMessageBytes)))
	case strings.TrimSpace(in.Text) == "" && in.Quoted == "" && len(in.Media) == 0:
		return settled(messages.Refusal("the message is empty: write something"))
	case isAnswer(&in): // a refused one goes on, so that its session tells the owner why
		if err := d.answerInChat(&in, also); !errors.As(err, &in.Refused) {
			return settled(err)
		}
	}
	return d.send(deliver{ctx: context.Background(), batch: messages.Batch{Inbound: []messages.Inbound{in}, Writes: also}, bounded: true})
}

func settled(err error) <-chan error {
	result := make(chan error, 1)
	result <- err
	return result
}

// Send puts the owner's words in any session's inbox.
func (d *Directory) Send(ctx context.Context, message messages.SessionMessage, open func(messages.SessionID) error) error {
	record, err := d.find(d.world().Config.Agents.Default, message.Session)
	switch {
	case err != nil:
		return err
	case isPast(record.ID) || record.Errand.Dismissed:
		return fmt.Errorf("%s has ended, and takes no more messages", record.ID)
	}
	if err := open(record.ID); err != nil {
		return err
	}
	return d.Deliver(ctx, messages.Inbound{Session: record.ID, From: messages.TheOwner, Label: messages.Label{Level: messages.Public}, Text: message.Content})
}

// Land commits a batch of the daemon's own, which no queue's bound turns away.
// The result is nil once it is on disk.
func (d *Directory) Land(ctx context.Context, batch messages.Batch) <-chan error {
	return d.send(deliver{ctx: ctx, batch: batch})
}

func (d *Directory) send(request deliver) <-chan error {
	result := make(chan error, 1)
	request.result = result
	d.tree.Root.Send(d.pid, request)
	return result
}

// Load counts the sessions in memory, and the messages that they have in hand.
func (d *Directory) Load() (sessions, inHand int) {
	return int(d.inMemory.Load()), int(d.inHand.Load())
}

// Stop refuses new messages, lets running turns finish until ctx ends, and
// stops every session. What is unfinished resumes at the next start.
func (d *Directory) Stop(ctx context.Context) {
	drained := make(chan struct{})
	d.tree.Root.Send(d.pid, drain{drained})
	_, _ = supervise.Await(ctx, drained)
	_ = d.tree.Root.RequestFuture(d.pid, halt{}, time.Second).Wait() // the process is ending either way
}

func (d *Directory) storeFailed(err error) {
	if !d.storeDown.Swap(true) {
		d.tree.Publish(messages.Health{Name: "store", Condition: messages.Down, Cause: err.Error(), Advice: "Work resumes by itself once the store can be written."})
	}
}

func (d *Directory) storeWorked() {
	if d.storeDown.CompareAndSwap(true, false) {
		d.tree.Publish(messages.Health{Name: "store", Condition: messages.Healthy})
	}
}
