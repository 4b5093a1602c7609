// Package memory keeps what an agent is asked to remember, apart for each
// audience and level, and searches it. The index is in the store, and changes
// in the same commit as the memory: nothing is loaded or cached.
package memory

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"triggerfish/messages"
)

const (
	maxPerShelf = 200_000
	pageOfList  = 200
)

var errChanged = errors.New("that memory changed a moment ago, so nothing was done: get it, then try again")

// Store is where memories are kept.
type Store interface {
	messages.Reader
	// Save returns once the writes are synced.
	Save(ctx context.Context, writes ...messages.Write) error
}

// Memories is every audience's memory. A store must have only one.
type Memories struct {
	store Store
	limit int
	mu    sync.RWMutex // a change reads the index before it writes, and a search reads it in parts
}

// New reads nothing.
func New(store Store) *Memories { return &Memories{store: store, limit: maxPerShelf} }

// change puts next in the place of the memory that was seen, if that is still
// what is there. A nil next deletes, and a nil seen says that there was none.
func (m *Memories) change(ctx context.Context, s shelf, name string, seen, next *messages.Memory) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	old, err := s.find(m.store, name)
	if err != nil {
		return err
	}
	if (old == nil) != (seen == nil) || old != nil && (!old.Saved.Equal(seen.Saved) || old.Label != seen.Label || old.Content != seen.Content) {
		return errChanged
	}
	tally, err := s.tally(m.store)
	if err != nil {
		return err
	}
	if old == nil && tally.Count >= m.limit {
		return fmt.Errorf("there are %d memories at %s, which is the most: delete or replace one", m.limit, s.level)
	}
	return m.commit(ctx, s, old, next)
}

// saveUp saves above the writer's level. The writer may learn nothing of that
// shelf, not even that it is full, so the quota is kept on the writer's own.
func (m *Memories) saveUp(ctx context.Context, writer shelf, next *messages.Memory) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	tally, err := writer.tally(m.store)
	if err != nil {
		return err
	}
	if tally.SavedUp++; tally.SavedUp > m.limit {
		return fmt.Errorf("%d memories were saved upward from %s, which is the most: save this from a session at %s", m.limit, writer.level, next.Label.Level)
	}
	s := shelf{writer.audience, next.Label.Level}
	old, err := s.find(m.store, next.Key)
	if err != nil {
		return err
	}
	return m.commit(ctx, s, old, next, messages.MemoryTallies.Put(writer.prefix(), tally))
}

func (m *Memories) commit(ctx context.Context, s shelf, old *messages.StoredMemory, next *messages.Memory, also ...messages.Write) error {
	writes, err := s.replace(m.store, old, next)
	if err != nil {
		return err
	}
	return m.store.Save(ctx, append(writes, also...)...)
}

// List is the owner's view, of every level.
func (m *Memories) List(_ context.Context, query messages.MemoryQuery) (messages.MemoryPage, error) {
	keys := messages.Range{From: query.From}
	if query.Audience != "" {
		keys.Prefix = query.Audience + "/"
	}
	page := messages.MemoryPage{Memories: []messages.Memory{}}
	err := messages.Memories.Scan(m.store, keys, func(key string, stored messages.StoredMemory) bool {
		if len(page.Memories) == pageOfList {
			page.Next = key[len(keys.Prefix):]
			return false
		}
		page.Memories = append(page.Memories, stored.Memory)
		return true
	})
	return page, err
}

// Delete removes a memory on the owner's own word, and returns it.
func (m *Memories) Delete(ctx context.Context, ref messages.MemoryRef) (messages.Memory, error) {
	top := shelf{ref.Audience, messages.Restricted.Capped(ref.Level)}
	found, err := top.findDownward(m.store, ref.Key)
	switch {
	case err != nil:
		return messages.Memory{}, err
	case len(found) == 0 || ref.Level != 0 && found[0].Label.Level != ref.Level:
		return messages.Memory{}, fmt.Errorf("%s has no such memory as %q: `tfctl memory list` shows each key with its audience and level", ref.Audience, ref.Key)
	case len(found) > 1 && ref.Level == 0:
		return messages.Memory{}, fmt.Errorf("%q is kept at %d levels, the highest %s: choose one with --level", ref.Key, len(found), found[0].Label.Level)
	}
	return found[0], m.change(ctx, shelf{ref.Audience, found[0].Label.Level}, ref.Key, &found[0], nil)
}
