// Package audit keeps every decision of the gate in a keyed hash chain in the
// store. A file outside the store, the seal, holds the key and says where the
// chain begins and ends.
package audit

import (
	"bytes"
	"context"
	"hash"
	"math"
	"sync"
	"time"

	"triggerfish/messages"
)

// sealAfter is how long a record waits to be covered by the seal.
const sealAfter = 5 * time.Second

// Store is where the records are kept.
type Store interface {
	messages.Reader
	Later(writes ...messages.Write)
	Save(ctx context.Context, writes ...messages.Write) error
}

// Log is safe for concurrent use.
type Log struct {
	store   Store
	path    string
	publish func(messages.Event)
	keep    retention

	mu     sync.Mutex // never held while waiting for the disk
	signer hash.Hash
	head   head
	timer  *time.Timer // nil unless a record awaits the seal

	sealing sync.Mutex
	seal    seal
	unsaved bool // the file is behind seal
	ailing  bool
	closed  bool
}

// head is the end of a chain.
type head struct {
	Next uint64 `json:"next"`
	MAC  []byte `json:"mac"` // of the record before Next
}

// Open continues the log whose seal is at path, or begins one.
func Open(store Store, path string, publish func(messages.Event)) (*Log, error) {
	sealed, fresh, err := loadSeal(path)
	if err != nil {
		return nil, err
	}
	l := &Log{store: store, path: path, publish: publish, keep: retention{maxAge, maxRecords}, signer: sealed.signer(), head: sealed.Head, seal: sealed}
	// A crash leaves records beyond the seal. Those of a lost key stay too, for Verify to report.
	err = walk(store, math.MaxInt64, true, func(last link) bool {
		if last.seq() < l.head.Next {
			return false
		}
		if last.genuine(l.signer) {
			l.head.MAC = bytes.Clone(last.mac())
		} else if !fresh {
			return true
		}
		l.head.Next = last.seq() + 1
		return false
	})
	return l, err
}

// Observe records a decision. The record is on disk before any later commit is.
func (l *Log) Observe(event messages.Event) {
	decided, ok := event.(messages.Decided)
	if !ok {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	next := newLink(l.signer, l.head.MAC, messages.AuditRecord{Seq: l.head.Next, At: time.Now().UTC(), Decided: decided})
	l.head = head{l.head.Next + 1, next.mac()}
	l.store.Later(messages.Write{Key: next.key, Value: next.value})
	if l.timer == nil {
		l.timer = time.AfterFunc(sealAfter, func() { l.sealNow(false) })
	}
}

// Close seals the log. It must come before the store's.
func (l *Log) Close() { l.sealNow(true) }

func (l *Log) sealNow(last bool) {
	l.sealing.Lock()
	defer l.sealing.Unlock()
	if !l.closed {
		_ = l.advance(context.Background()) // it reports through the health board
		l.closed = last
	}
}

// takeHead is the end of what has been handed to the store.
func (l *Log) takeHead() head {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
	return l.head
}
