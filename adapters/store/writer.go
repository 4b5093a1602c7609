package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/dgraph-io/badger/v4"

	"triggerfish/messages"
)

const (
	// valueThreshold is the size above which a value goes to the value log,
	// which costs its transaction a second sync.
	valueThreshold = 4 << 10
	// groupBytes is what one transaction can hold, with room to spare.
	groupBytes = 1 << 20
	// writeOverhead is what Badger counts for a key beyond its bytes.
	writeOverhead = 100
	// patience is how long a write that nobody waits for waits for company.
	patience = 50 * time.Millisecond
)

var errClosed = errors.New("the daemon is shutting down")

// commit is a set of writes that land together or not at all.
type commit struct {
	ctx    context.Context
	writes []messages.Write
	done   func(error)
}

// writer lands commits in the order in which they were queued.
type writer struct {
	db    *badger.DB
	disk  *disk
	wake  chan struct{}
	ended chan struct{}

	mu     sync.Mutex
	queue  []commit
	closed bool
	timed  bool // a timer will wake the writer
}

func newWriter(db *badger.DB, disk *disk) *writer {
	w := &writer{db: db, disk: disk, wake: make(chan struct{}, 1), ended: make(chan struct{})}
	go w.run()
	return w
}

// Commit queues writes and returns at once. It calls done, which must not
// block, when they are synced or have failed; the calls come in queue order. A
// commit whose context has ended by its turn is discarded, which is how a
// replaced actor is kept from writing.
func (w *writer) Commit(ctx context.Context, writes []messages.Write, done func(error)) {
	w.mu.Lock()
	closed := w.closed
	if !closed {
		w.queue = append(w.queue, commit{ctx, writes, done})
	}
	w.mu.Unlock()
	if closed {
		done(errClosed)
		return
	}
	w.signal()
}

// Save commits writes and waits for the sync. With none, it waits for every
// commit that was queued before.
func (w *writer) Save(ctx context.Context, writes ...messages.Write) error {
	result := make(chan error, 1)
	w.Commit(ctx, writes, func(err error) { result <- err })
	return <-result
}

// Later queues writes that nobody waits for. They ride with the next commit,
// so they are on disk before it is.
func (w *writer) Later(writes ...messages.Write) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	w.queue = append(w.queue, commit{context.Background(), writes, func(error) {}})
	if !w.timed {
		w.timed = true
		time.AfterFunc(patience, func() {
			w.mu.Lock()
			w.timed = false
			w.mu.Unlock()
			w.signal()
		})
	}
}

// Waiting counts the commits in the queue.
func (w *writer) Waiting() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.queue)
}

func (w *writer) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *writer) stop() {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.signal()
	<-w.ended
}

func (w *writer) run() {
	defer close(w.ended)
	var taken []commit
	for closed := false; !closed; {
		<-w.wake
		w.mu.Lock()
		taken, w.queue, closed = w.queue, taken[:0], w.closed
		w.mu.Unlock()
		for rest := taken; len(rest) > 0; {
			n := groupLen(rest)
			w.land(rest[:n])
			rest = rest[n:]
		}
		clear(taken)
	}
}

// groupLen counts how many commits, at least one, fit in a transaction.
func groupLen(commits []commit) int {
	size := 0
	for i, c := range commits {
		for _, write := range c.writes {
			size += writeOverhead + len(write.Key) + min(len(write.Value), valueThreshold)
		}
		if size > groupBytes {
			return max(i, 1)
		}
	}
	return len(commits)
}

func (w *writer) land(group []commit) {
	errs := make([]error, len(group))
	w.disk.credit = 0 // others fill the disk too, and a look costs far less than the sync
	err := w.db.Update(func(txn *badger.Txn) error {
		for i, c := range group {
			if errs[i] = cmp.Or(c.ctx.Err(), w.disk.admit(bytesIn(c.writes)), checkUnique(txn, c.writes)); errs[i] != nil {
				continue
			}
			if err := apply(txn, c.writes); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil && len(group) > 1 { // one bad commit must not fail its neighbours
		for i := range group {
			w.land(group[i : i+1])
		}
		return
	}
	for i, c := range group {
		if err != nil {
			errs[i] = fmt.Errorf("cannot write to the store: %w", err)
		}
		c.done(errs[i])
	}
}

func checkUnique(txn *badger.Txn, writes []messages.Write) error {
	for _, write := range writes {
		if write.Unique {
			if _, err := txn.Get([]byte(write.Key)); !errors.Is(err, badger.ErrKeyNotFound) {
				return cmp.Or(err, messages.ErrDuplicate)
			}
		}
	}
	return nil
}

func apply(txn *badger.Txn, writes []messages.Write) (err error) {
	for _, write := range writes {
		switch key := []byte(write.Key); {
		case write.Value == nil:
			err = txn.Delete(key)
		case write.TTL > 0:
			err = txn.SetEntry(badger.NewEntry(key, write.Value).WithTTL(write.TTL))
		default:
			err = txn.Set(key, write.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func bytesIn(writes []messages.Write) (n int64) {
	for _, write := range writes {
		n += int64(writeOverhead + len(write.Key) + len(write.Value))
	}
	return n
}
