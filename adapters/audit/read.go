package audit

import (
	"bytes"
	"cmp"
	"context"
	"math"

	"triggerfish/messages"
)

const maxFaults = 100

// List answers [messages.ListAudit]. It passes over what it cannot read, which Verify reports.
func (l *Log) List(ctx context.Context, query messages.AuditQuery) ([]messages.AuditRecord, error) {
	if query.Limit <= 0 || query.Limit > messages.AuditPage {
		query.Limit = messages.AuditPage
	}
	if err := l.store.Save(ctx); err != nil {
		return nil, err
	}
	records := []messages.AuditRecord{}
	err := walk(l.store, cmp.Or(query.Before, math.MaxUint64)-1, true, func(at link) bool {
		if record, readable := at.record(); readable && query.Matches(record.Decided) {
			records = append(records, record)
		}
		return len(records) < query.Limit && ctx.Err() == nil
	})
	return records, cmp.Or(err, ctx.Err())
}

// Verify answers [messages.VerifyAudit].
func (l *Log) Verify(ctx context.Context, _ messages.None) (messages.AuditReport, error) {
	l.sealing.Lock()
	defer l.sealing.Unlock()
	if err := l.advance(ctx); err != nil {
		return messages.AuditReport{}, err
	}
	s, signer := &l.seal, l.seal.signer()
	c := check{next: s.First, lost: s.Lost, AuditReport: messages.AuditReport{Expired: s.First - 1, Faults: []messages.AuditFault{}}}
	err := walk(l.store, s.First, false, func(at link) bool {
		seq := at.seq()
		c.skipTo(min(seq, s.Head.Next))
		switch {
		case !at.genuine(signer):
			c.fault(seq, seq, messages.RecordAltered)
			c.mac = nil
		case seq >= s.Head.Next: // written since this check began
			return true
		default:
			c.follow(seq, at.previous())
			c.mac = append(c.mac[:0], at.mac()...)
			c.Records++
		}
		c.next = max(c.next, min(seq+1, s.Head.Next))
		return ctx.Err() == nil
	})
	c.skipTo(s.Head.Next)
	c.follow(s.Head.Next-1, s.Head.MAC)
	c.Intact = len(c.Faults) == 0
	return c.AuditReport, cmp.Or(err, ctx.Err())
}

// check is a walk along the chain.
type check struct {
	messages.AuditReport
	next uint64
	mac  []byte          // of the record before next, or nil if that is not known
	lost []messages.Span // those still ahead
}

// skipTo accounts for the absent records before seq.
func (c *check) skipTo(seq uint64) {
	for c.next < seq {
		for len(c.lost) > 0 && c.lost[0].To <= c.next {
			c.lost = c.lost[1:]
		}
		gap := messages.Span{From: seq}
		if len(c.lost) > 0 {
			gap = c.lost[0]
		}
		to := min(seq, gap.From)
		if to > c.next {
			c.fault(c.next, to-1, messages.RecordMissing)
		} else {
			to = min(seq, gap.To)
			c.Lost += to - c.next
		}
		c.next, c.mac = to, nil
	}
}

func (c *check) follow(seq uint64, previous []byte) {
	if c.mac != nil && !bytes.Equal(c.mac, previous) {
		c.fault(seq, seq, messages.RecordUnlinked)
	}
}

func (c *check) fault(first, last uint64, damage messages.Damage) {
	if n := len(c.Faults); n > 0 && c.Faults[n-1].Damage == damage && c.Faults[n-1].Last+1 == first {
		c.Faults[n-1].Last = last
	} else if n < maxFaults {
		c.Faults = append(c.Faults, messages.AuditFault{First: first, Last: last, Damage: damage})
	}
}
