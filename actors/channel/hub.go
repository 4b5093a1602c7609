// Package channel connects sessions to chat platforms. One actor for each
// connection owns identity, splitting, pacing, retries and health, so that an
// adapter only speaks its platform.
package channel

import (
	"context"
	"reflect"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"triggerfish/actors/supervise"
	"triggerfish/config"
	"triggerfish/messages"
)

// Platform speaks one platform's protocol. Its errors are
// [*messages.ChannelError] where it knows their kind, and it retries nothing.
type Platform interface {
	Traits() messages.Traits
	// Listen connects and hands over arrivals until ctx ends or the connection
	// fails. It is then called again, after a back-off.
	Listen(ctx context.Context, port messages.Port) error
	// Send returns the new message's id. It is called concurrently for
	// different chats, and only after Listen has once connected.
	Send(ctx context.Context, post messages.Post) (id string, err error)
}

// Editor is a Platform on which a reply can grow as the model writes it.
type Editor interface {
	Edit(ctx context.Context, id string, post messages.Post) error
}

// Typist is a Platform that can show that a reply is on its way.
type Typist interface {
	Typing(ctx context.Context, to messages.Audience, route string) error
}

// Store holds the outbox, and what channels remember.
type Store interface {
	messages.Reader
	Save(ctx context.Context, writes ...messages.Write) error
	Later(writes ...messages.Write)
}

// Sessions takes the messages that are let in.
type Sessions interface {
	// Submit queues a message, with writes that must land with it. The result
	// is nil once they are on disk.
	Submit(in messages.Inbound, also ...messages.Write) <-chan error
	History(ctx context.Context, query messages.HistoryQuery) ([]messages.Entry, error)
}

// Hub keeps one actor running for each configured channel.
type Hub struct {
	tree     *supervise.Tree
	store    Store
	sessions Sessions
	config   func() *config.Config
	connect  func(config.Link) Platform
	running  atomic.Pointer[map[string]connection]
	waiting  atomic.Int64
}

type connection struct {
	pid  *actor.PID
	link config.Link
}

// NewHub makes a hub with no channel running.
func NewHub(tree *supervise.Tree, store Store, sessions Sessions, cfg func() *config.Config, connect func(config.Link) Platform) *Hub {
	h := &Hub{tree: tree, store: store, sessions: sessions, config: cfg, connect: connect}
	h.running.Store(&map[string]connection{})
	return h
}

// Run stops, starts and reconnects channels until they are the ones given.
// Calls must not overlap.
func (h *Hub) Run(channels map[string]config.Channel) {
	next := map[string]connection{}
	for name, old := range *h.running.Load() {
		if reflect.DeepEqual(old.link, channels[name].Link) {
			next[name] = old
			continue
		}
		h.stop(old.pid)
		h.tree.Publish(messages.Health{Name: healthName(name)})
		h.tree.Publish(messages.Health{Name: deliveryHealthName(name)})
	}
	var started []*actor.PID
	for name, channel := range channels {
		if _, kept := next[name]; !kept && name != messages.Terminal {
			pid := h.tree.Spawn("channel", name, func() actor.Actor {
				return &channelActor{Hub: h, name: name, platform: h.connect(channel.Link)}
			})
			next[name], started = connection{pid, channel.Link}, append(started, pid)
		}
	}
	h.running.Store(&next)
	for _, pid := range started { // only now does it hear of every new outgoing message
		h.tree.Root.Send(pid, rescan{})
	}
}

// stop lets sends under way finish, so that they are not repeated, and waits
// until the adapter has let go of its socket.
func (h *Hub) stop(pid *actor.PID) {
	_ = h.tree.Root.RequestFuture(pid, hangUp{}, hangUpWithin).Wait()
	_ = h.tree.Root.StopFuture(pid).Wait()
}

// Observe passes an event on to the channel that it shows in.
func (h *Hub) Observe(event messages.Event) {
	if e, ok := event.(interface{ ShownIn() string }); ok {
		if to, running := (*h.running.Load())[e.ShownIn()]; running {
			h.tree.Root.Send(to.pid, event)
		}
	}
}

// Waiting counts the messages in the outboxes of running channels.
func (h *Hub) Waiting() int { return int(h.waiting.Load()) }

func healthName(channel string) string         { return "channel/" + channel }
func deliveryHealthName(channel string) string { return "channel/" + channel + "/delivery" }
