package audit

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"slices"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

const (
	maxAge     = 365 * 24 * time.Hour
	maxRecords = 1_000_000
	// sweepBatch is how many deletions fit in a commit.
	sweepBatch = 4000
)

type retention struct {
	age     time.Duration
	records uint64
}

// seal says which records the store must hold: from First up to the head, but for Lost.
type seal struct {
	Key   string          `json:"key"`
	First uint64          `json:"first"`
	Head  head            `json:"head"`
	Lost  []messages.Span `json:"lost,omitzero"`
	Swept uint64          `json:"swept"` // the records before it have been deleted
}

func loadSeal(path string) (s seal, fresh bool, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		s = seal{Key: rand.Text(), First: 1, Head: head{Next: 1}}
		return s, true, s.save(path)
	}
	if err == nil && (json.Unmarshal(data, &s) != nil || s.Key == "" || s.First == 0) {
		err = fmt.Errorf("%s is damaged", path)
	}
	if err != nil && !errors.Is(err, os.ErrPermission) { // which is no reason to delete it
		err = fmt.Errorf("cannot read the audit log's key: %w. Restore the file, or delete it to go on with a new key, which cannot vouch for earlier records", err)
	}
	return s, false, err
}

func (s *seal) save(path string) error {
	data, err := json.Marshal(s)
	if err == nil {
		err = config.WriteFile(path, data)
	}
	if err != nil {
		return fmt.Errorf("cannot write the audit log's seal: %w", err)
	}
	return nil
}

func (s *seal) signer() hash.Hash { return hmac.New(sha256.New, []byte(s.Key)) }

// advance moves the seal over the new records and past the expired ones. It
// fails only if the store cannot be read: trouble with writing goes to the owner.
func (l *Log) advance(ctx context.Context) error {
	end := l.takeHead()
	if err := l.store.Save(ctx); err != nil {
		return err
	}
	lost, err := l.cover(end)
	if err := cmp.Or(err, l.expire()); err != nil {
		return err
	}
	if l.unsaved {
		err = l.seal.save(l.path)
		l.unsaved = err != nil
	}
	if err == nil { // no record goes before the seal says that it may
		err = l.sweep(ctx)
	}
	if lost > 0 {
		err = fmt.Errorf("%d decisions could not be recorded", lost)
	}
	if err != nil {
		l.publish(messages.Health{Name: "audit", Condition: messages.Degraded, Cause: err.Error(), Advice: "Make room on the disk of the data directory."})
	} else if l.ailing {
		l.publish(messages.Health{Name: "audit"})
	}
	l.ailing = err != nil
	return nil
}

// cover notes which of the records up to end the store did not take.
func (l *Log) cover(end head) (lost uint64, err error) {
	s := &l.seal
	if s.Head.Next == end.Next {
		return 0, nil
	}
	next, gaps := s.Head.Next, slices.Clone(s.Lost)
	skipTo := func(seq uint64) {
		if seq <= next {
			return
		}
		if lost += seq - next; len(gaps) > 0 && gaps[len(gaps)-1].To == next {
			gaps[len(gaps)-1].To = seq
		} else {
			gaps = append(gaps, messages.Span{From: next, To: seq})
		}
	}
	err = walk(l.store, next, false, func(at link) bool {
		if seq := at.seq(); seq >= next && seq < end.Next {
			skipTo(seq)
			next = seq + 1
		}
		return at.seq() < end.Next
	})
	if err != nil {
		return 0, err
	}
	skipTo(end.Next)
	s.Head, s.Lost, l.unsaved = end, gaps, true
	return lost, nil
}

// expire trusts only a genuine record's age, so that none is removed by backdating it.
func (l *Log) expire() error {
	s := &l.seal
	first := max(s.First, s.Head.Next-min(s.Head.Next, l.keep.records))
	signer, oldest := s.signer(), time.Now().Add(-l.keep.age)
	err := walk(l.store, first, false, func(at link) bool {
		if !at.genuine(signer) {
			return true
		}
		record, _ := at.record()
		expired := record.Seq < s.Head.Next && record.At.Before(oldest)
		if expired {
			first = record.Seq + 1
		}
		return expired
	})
	if first > s.First {
		s.First, l.unsaved = first, true
		s.Lost = slices.DeleteFunc(s.Lost, func(gap messages.Span) bool { return gap.To <= first })
	}
	return err
}

func (l *Log) sweep(ctx context.Context) error {
	for s := &l.seal; s.Swept < s.First; {
		var writes []messages.Write
		swept := s.First
		err := walk(l.store, s.Swept, false, func(at link) bool {
			if at.seq() >= s.First {
				return false
			}
			if writes = append(writes, messages.Write{Key: at.key}); len(writes) == sweepBatch {
				swept = at.seq()
			}
			return len(writes) < sweepBatch
		})
		if err := cmp.Or(err, l.store.Save(ctx, writes...)); err != nil {
			return err
		}
		s.Swept = swept
	}
	return nil
}
