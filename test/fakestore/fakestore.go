// Package fakestore is the store's contract over a map, for tests of actors
// under a fake clock.
package fakestore

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"triggerfish/messages"
)

// Store commits at once. The zero Store is empty.
type Store struct {
	order sync.Mutex // keeps callbacks in the order of their commits

	mu      sync.Mutex
	values  map[string]stored
	failure error
}

type stored struct {
	value   []byte
	expires time.Time
}

func (s stored) live() []byte {
	if !s.expires.IsZero() && !time.Now().Before(s.expires) {
		return nil
	}
	return s.value
}

// Fail makes every commit with writes fail with err, until it is called with nil.
func (s *Store) Fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = err
}

// Commit applies writes and calls done.
func (s *Store) Commit(ctx context.Context, writes []messages.Write, done func(error)) {
	s.order.Lock()
	defer s.order.Unlock()
	done(s.Save(ctx, writes...))
}

// Later applies writes.
func (s *Store) Later(writes ...messages.Write) { _ = s.Save(context.Background(), writes...) }

// Save applies writes, unless ctx has ended.
func (s *Store) Save(ctx context.Context, writes ...messages.Write) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := ctx.Err(); err != nil || len(writes) == 0 {
		return err
	}
	if s.failure != nil {
		return s.failure
	}
	if slices.ContainsFunc(writes, func(w messages.Write) bool { return w.Unique && s.values[w.Key].live() != nil }) {
		return messages.ErrDuplicate
	}
	if s.values == nil {
		s.values = map[string]stored{}
	}
	for _, write := range writes {
		switch {
		case write.Value == nil:
			delete(s.values, write.Key)
		case write.TTL > 0:
			s.values[write.Key] = stored{write.Value, time.Now().Add(write.TTL)}
		default:
			s.values[write.Key] = stored{value: write.Value}
		}
	}
	return nil
}

// Get implements [messages.Reader].
func (s *Store) Get(key string) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.values[key].live(), nil
}

// Scan implements [messages.Reader].
func (s *Store) Scan(keys messages.Range, visit func(key string, value []byte) bool) error {
	start, matching := keys.Prefix+keys.From, map[string][]byte{}
	s.mu.Lock()
	for key, held := range s.values {
		inRange := keys.From == "" || key == start || (key < start) == keys.Reverse
		if strings.HasPrefix(key, keys.Prefix) && inRange && held.live() != nil {
			matching[key] = held.value
		}
	}
	s.mu.Unlock()
	sorted := slices.Sorted(maps.Keys(matching))
	if keys.Reverse {
		slices.Reverse(sorted)
	}
	for _, key := range sorted {
		if !visit(key, matching[key]) {
			break
		}
	}
	return nil
}
