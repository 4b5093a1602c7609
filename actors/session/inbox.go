package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"triggerfish/messages"
)

// This file is the supervisor's part in accepting a message: the bounds, the
// commit, and the count of what each session has in hand.

const (
	maxQueue  = 100     // messages that one session may have in hand
	maxInHand = 100_000 // and that all may have together
)

type (
	deliver struct {
		ctx     context.Context
		batch   messages.Batch
		bounded bool
		result  chan<- error
	}
	stored struct {
		inbound []messages.Inbound
		err     error
	}
	finished struct {
		id   messages.SessionID
		seqs []uint64
	}
)

func (s *supervisor) admit(c actor.Context, msg deliver) {
	inbound, writes := slices.Clone(msg.batch.Inbound), slices.Clip(msg.batch.Writes)
	if msg.bounded {
		if err := s.room(&inbound[0]); err != nil {
			msg.result <- err
			return
		}
	}
	for i := range inbound {
		in := &inbound[i]
		in.At = time.Now()
		s.seq = max(s.seq+1, messages.NextSeq(in.At))
		in.Seq = s.seq
		s.hold(in)
		writes = append(writes, messages.Inbox.Put(in.Key(), *in))
	}
	self := c.Self()
	s.store.Commit(msg.ctx, writes, func(err error) {
		if err == nil {
			for _, in := range inbound {
				s.tree.Publish(messages.MessageAccepted{About: messages.About{Session: in.Session, Seq: in.Seq, Ref: in.Ref, From: in.Sender()}})
			}
			for _, event := range msg.batch.Events {
				s.tree.Publish(event)
			}
		}
		msg.result <- err
		s.tree.Root.Send(self, stored{inbound, err})
	})
}

func (s *supervisor) room(in *messages.Inbound) error {
	child := s.children[in.Session]
	switch {
	case s.closing && (in.From == "" || in.From == messages.TheOwner): // work under way may still hand over
		return errors.New("the daemon is shutting down: send the message again when it is back")
	case (child == nil || child.root == "") && s.fanOut[in.Root] >= maxFanOut:
		return messages.Refusal(fmt.Sprintf("%d sub-agents are at work already: wait for some to finish", maxFanOut))
	case child == nil && s.inHand.Load() < maxInHand:
		return nil
	case s.inHand.Load() >= maxInHand:
		return fmt.Errorf("the daemon has %d messages in hand: send this one again later", maxInHand)
	case len(child.pending) >= 2*maxQueue, len(child.pending) >= maxQueue && !skipsQueue(*in):
		return messages.Refusal(fmt.Sprintf("this conversation has %d messages waiting: send this one again when they are answered", len(child.pending)))
	}
	return nil
}

func (s *supervisor) hold(in *messages.Inbound) {
	held := s.children[in.Session]
	if held == nil {
		held = &child{id: in.Session}
		s.children[in.Session] = held
	}
	if in.Root != "" && held.root == "" {
		held.root = in.Root
		s.fanOut[in.Root]++
	}
	held.pending = append(held.pending, in.Seq)
	s.inHand.Add(1)
}

// forward finds or starts the session of a message that is now on disk.
func (s *supervisor) forward(c actor.Context, in *messages.Inbound, err error) {
	child := s.children[in.Session]
	switch {
	case err != nil:
		if !errors.Is(err, messages.ErrDuplicate) && !errors.Is(err, context.Canceled) {
			s.storeFailed(err)
		}
		s.release(c, in.Session, []uint64{in.Seq})
	case s.halted, child == nil || !slices.Contains(child.pending, in.Seq):
		// It waits for the next start, or the session has read it from the inbox and answered.
	case child.pid == nil:
		if child.crashes.Swap(0) >= crashesToGiveUp {
			s.tree.Publish(messages.Health{Name: child.healthName()})
		}
		s.spawn(c, child)
	default:
		c.Send(child.pid, received(*in))
	}
}

func (s *supervisor) release(c actor.Context, id messages.SessionID, seqs []uint64) {
	if child := s.children[id]; child != nil {
		before := len(child.pending)
		child.pending = slices.DeleteFunc(child.pending, func(seq uint64) bool { return slices.Contains(seqs, seq) })
		s.inHand.Add(int64(len(child.pending) - before))
		if child.idle = time.Now(); len(child.pending) == 0 && child.root != "" {
			if s.fanOut[child.root]--; s.fanOut[child.root] == 0 {
				delete(s.fanOut, child.root)
			}
			child.root = ""
		}
		if len(child.pending) == 0 && (child.pid == nil || len(s.children) > maxIdle) {
			s.stop(c, child)
		}
	}
	s.noteDrained()
}

// noteDrained tells a shutdown that is waiting for it that nothing is in hand.
func (s *supervisor) noteDrained() {
	if s.drained != nil && s.inHand.Load() == 0 {
		close(s.drained)
		s.drained = nil
	}
}
