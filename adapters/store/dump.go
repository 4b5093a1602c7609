package store

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/dgraph-io/badger/v4"

	"triggerfish/messages"
)

// record stands before each key and value of a dump.
type record struct {
	KeyBytes   uint16
	ValueBytes uint32
	ExpiresAt  uint64
}

// Dump calls copyFiles, and then writes the store as it stands at one moment,
// which Badger's own Backup does not. Marks that were cleared meanwhile are
// written too, since the copy may be of the file that had them.
func (s *Store) Dump(ctx context.Context, out io.Writer, copyFiles func() error) error {
	s.reclaiming.Lock()
	defer s.reclaiming.Unlock()
	// While this is open, Badger forgets no later version.
	return s.db.View(func(before *badger.Txn) error {
		if err := copyFiles(); err != nil {
			return err
		}
		return s.db.View(func(txn *badger.Txn) error {
			if err := dumpClearedMarks(txn, before.ReadTs(), out); err != nil {
				return err
			}
			it := txn.NewIterator(badger.IteratorOptions{})
			defer it.Close()
			for it.Rewind(); it.Valid(); it.Next() {
				item := it.Item()
				err := item.Value(func(value []byte) error { return writeRecord(out, item.Key(), value, item.ExpiresAt()) })
				if err := cmp.Or(err, ctx.Err()); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func dumpClearedMarks(txn *badger.Txn, since uint64, out io.Writer) error {
	mark := messages.UntrustedFiles.Put("", true)
	it := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(mark.Key), AllVersions: true})
	defer it.Close()
	for it.Rewind(); it.Valid(); it.Next() {
		if item := it.Item(); item.Version() > since && item.IsDeletedOrExpired() {
			if err := writeRecord(out, item.Key(), mark.Value, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeRecord(out io.Writer, key, value []byte, expiresAt uint64) error {
	err := binary.Write(out, binary.BigEndian, record{uint16(len(key)), uint32(len(value)), expiresAt})
	if err == nil {
		_, err = out.Write(key)
	}
	if err == nil {
		_, err = out.Write(value)
	}
	return err
}

// Load makes a store in a new folder from what Dump wrote.
func Load(dir string, dump io.Reader) error {
	s, err := Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(s.load(bufio.NewReader(dump)), s.Close())
}

func (s *Store) load(dump *bufio.Reader) error {
	for {
		if _, err := dump.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		err := s.db.Update(func(txn *badger.Txn) error {
			size := 0
			for size < groupBytes/2 {
				entry, err := readRecord(dump)
				if errors.Is(err, io.EOF) {
					break
				} else if err != nil {
					return err
				}
				if err := txn.SetEntry(entry); err != nil {
					return err
				}
				size += writeOverhead + len(entry.Key) + len(entry.Value)
			}
			return room(s.disk.dir, int64(size))
		})
		if err != nil {
			return err
		}
	}
}

func readRecord(dump io.Reader) (*badger.Entry, error) {
	var head record
	if err := binary.Read(dump, binary.BigEndian, &head); err != nil {
		return nil, err
	}
	if head.ValueBytes > valueLogBytes {
		return nil, fmt.Errorf("a record of %d bytes is more than a store holds", head.ValueBytes)
	}
	data := make([]byte, int(head.KeyBytes)+int(head.ValueBytes))
	if _, err := io.ReadFull(dump, data); errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	return &badger.Entry{Key: data[:head.KeyBytes:head.KeyBytes], Value: data[head.KeyBytes:], ExpiresAt: head.ExpiresAt}, nil
}
