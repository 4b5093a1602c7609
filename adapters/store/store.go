// Package store keeps the daemon's state in Badger. One writer groups
// concurrent commits into one synced transaction.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"triggerfish/messages"
)

const valueLogBytes = 32 << 20

// Store is an open database. Its methods are safe for concurrent use.
type Store struct {
	db *badger.DB
	*writer
	reclaiming sync.Mutex
}

// Open opens the store in a folder, making it if need be. The caller must
// hold the data directory's lock.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the store: %w", err)
	}
	disk := &disk{dir: dir, free: freeBytes}
	if err := disk.admit(1); err != nil {
		return nil, err
	}
	if err := cmp.Or(writable(dir), removeEmptyLogs(dir)); err != nil {
		return nil, fmt.Errorf("cannot open the store: %w", err)
	}
	db, err := badger.Open(smallFootprint(dir))
	if err != nil {
		return nil, fmt.Errorf("cannot open the store in %s: %w", dir, err)
	}
	s := &Store{db: db, writer: newWriter(db, disk)}
	if err := s.checkFormat(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// smallFootprint trades Badger's bulk-load defaults, which take 500 MiB, for
// ones that suit many small commits.
func smallFootprint(dir string) badger.Options {
	defaults := badger.DefaultOptions(dir)
	defaults.TableSizeMultiplier = 1 // a table is built in memory, so it must not grow with the store
	return defaults.
		WithSyncWrites(true).
		WithLogger(nil).
		WithMetricsEnabled(false).
		WithDetectConflicts(false). // there is one writer
		WithMemTableSize(8 << 20).
		WithNumMemtables(2).
		WithBaseTableSize(4 << 20).
		WithBlockSize(16 << 10). // every table's index of its blocks is read at the start
		WithValueThreshold(valueThreshold).
		WithValueLogFileSize(valueLogBytes).
		WithCompression(options.None).
		WithBlockCacheSize(0).      // uncompressed tables are read straight from their mapping
		WithCompactL0OnClose(true). // which is how Reclaim learns what is dead in a store that is seldom written
		WithNumCompactors(2)
}

// writable finds a wrong owner or mode before Badger does, whose errors are only text.
func writable(dir string) error {
	probe := filepath.Join(dir, "probe")
	if err := cmp.Or(os.WriteFile(probe, nil, 0o600), os.Remove(probe)); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if file, err := os.OpenFile(filepath.Join(dir, entry.Name()), os.O_RDWR, 0); errors.Is(err, os.ErrPermission) {
			return err
		} else if err == nil {
			_ = file.Close()
		}
	}
	return err
}

// removeEmptyLogs clears what a crash leaves between making a log file and
// sizing it. Such a file holds nothing, and Badger would refuse to open.
func removeEmptyLogs(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if ext := filepath.Ext(entry.Name()); ext != ".mem" && ext != ".vlog" {
			continue
		}
		if info, statErr := entry.Info(); statErr == nil && info.Size() == 0 {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

func (s *Store) checkFormat() error {
	format, found, err := messages.Meta.Get(s, "format")
	switch {
	case err != nil:
		return err
	case !found:
		return s.Save(context.Background(), messages.Meta.Put("format", messages.StoreFormat))
	case format > messages.StoreFormat:
		return fmt.Errorf("the store has format %d, from a newer Triggerfish; this one reads up to %d. Install the newer version: nothing was changed",
			format, messages.StoreFormat)
	}
	return nil
}

// Get implements [messages.Reader].
func (s *Store) Get(key string) (value []byte, err error) {
	err = s.db.View(func(txn *badger.Txn) error {
		item, err := txn.Get([]byte(key))
		if err == nil {
			value, err = item.ValueCopy([]byte{})
		}
		return err
	})
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil, nil
	}
	return value, err
}

// Scan implements [messages.Reader].
func (s *Store) Scan(keys messages.Range, visit func(key string, value []byte) bool) error {
	return s.db.View(func(txn *badger.Txn) error {
		it := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(keys.Prefix), Reverse: keys.Reverse})
		defer it.Close()
		start := keys.Prefix + keys.From
		if keys.Reverse && keys.From == "" {
			start += "\xff"
		}
		more := true
		for it.Seek([]byte(start)); more && it.Valid(); it.Next() {
			err := it.Item().Value(func(value []byte) error {
				more = visit(string(it.Item().Key()), value)
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Close writes what is queued and closes the database.
func (s *Store) Close() error {
	s.stop()
	s.reclaiming.Lock()
	defer s.reclaiming.Unlock()
	if s.Room() != nil {
		return nil //nolint:nilerr // Badger would die writing a table, and all is synced in its log
	}
	return s.db.Close()
}
