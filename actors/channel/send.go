package channel

import (
	"context"
	"fmt"
	"time"

	"triggerfish/actors/gate"
	"triggerfish/actors/supervise"
	"triggerfish/messages"
)

func sentKey(to messages.Audience, id string) string { return to.Channel + "/" + to.Chat + "/" + id }

// sendNext sends the next part of the lane's first message: its text, split to
// the platform's limit, and then its file.
func (a *channelActor) sendNext(l *lane) {
	p := l.queue[0]
	if cleared, allowed := gate.Send(a.config(), p.Outgoing, a.tree.Publish); !allowed {
		p.Outgoing, p.parts, p.Parts = cleared, nil, 0
	}
	a.spend(l)
	sending := *p
	a.call(l, func(ctx context.Context) func() {
		if a.withdrawn(&sending) {
			return func() {
				l.queue = l.queue[1:]
				a.drop(p)
			}
		}
		if sending.parts == nil {
			sending.parts = Split(sending.Text, a.traits.Fits)
		}
		id, err := a.transmit(ctx, &sending)
		if err == nil {
			sending.Parts++
			sending.plain = false
			// The sooner this is on disk, the less a crash can repeat.
			_ = a.store.Save(context.Background(), sending.receipt(id)...)
		}
		return func() {
			if *p = sending; err != nil {
				a.sendFailed(l, mishapOf(err))
			} else {
				a.sent(l)
			}
		}
	})
}

// withdrawn reports a question that its session has taken back out of the outbox.
func (a *channelActor) withdrawn(p *parcel) bool {
	if p.Approval == "" {
		return false
	}
	_, held, err := messages.Outbox.Get(a.store, p.Key())
	return !held && err == nil
}

func (a *channelActor) transmit(ctx context.Context, p *parcel) (id string, err error) {
	post := messages.Post{To: p.To, Route: p.Route, Key: fmt.Sprintf("%x-%d", p.Seq, p.Parts), Plain: p.plain}
	if p.Parts >= len(p.parts) {
		if post.File = p.File; p.File == nil {
			return "", nil
		}
		return a.platform.Send(ctx, post)
	}
	if post.Text = p.parts[p.Parts]; p.Parts == len(p.parts)-1 {
		post.Approval = p.Approval
	}
	if editor, ok := a.platform.(Editor); ok && p.Draft != "" && p.Parts == 0 {
		if err := editor.Edit(ctx, p.Draft, post); err == nil || mishapOf(err).Mishap != messages.Undeliverable {
			return p.Draft, err
		} // the draft is gone, so send anew
	}
	return a.platform.Send(ctx, post)
}

func (p *parcel) done() bool {
	return p.Parts > len(p.parts) || p.Parts == len(p.parts) && p.File == nil
}

// receipt records a part as sent, and what it said in case it is replied to.
func (p *parcel) receipt(id string) []messages.Write {
	writes := []messages.Write{messages.Sending.Put(p.Key(), p.Progress).For(remembered)}
	if p.done() {
		writes = []messages.Write{messages.Sending.Delete(p.Key()), messages.Outbox.Delete(p.Key())}
	}
	if id != "" && p.Parts <= len(p.parts) {
		writes = append(writes, messages.Sent.Put(sentKey(p.To, id), messages.Quote{Text: p.parts[p.Parts-1], Label: p.Label}).For(remembered))
	}
	return writes
}

func (a *channelActor) sent(l *lane) {
	a.tree.Publish(messages.SendTried{Channel: a.name})
	if l.failures = 0; a.failing {
		a.reportDelivery(messages.Health{})
	}
	if p := l.queue[0]; p.done() {
		l.queue = l.queue[1:]
		a.drop(p)
	}
}

func (a *channelActor) sendFailed(l *lane, failure *messages.ChannelError) {
	a.tree.Publish(messages.SendTried{Channel: a.name, Failure: failure})
	p := l.queue[0]
	if failure.Mishap == messages.BadMarkup && !p.plain {
		p.plain = true
		return
	}
	l.failures++
	l.notBefore = time.Now().Add(max(failure.RetryAfter, supervise.Backoff(l.failures+1, longestBackoff)))
	if failure.Mishap == messages.Throttled {
		return
	}
	stale := l.failures > 10 && isStale(&p.Outgoing)
	if failure.Mishap == messages.Undeliverable || failure.Mishap == messages.BadMarkup || stale {
		l.queue, l.failures, l.notBefore = l.queue[1:], 0, time.Time{}
		a.giveUp(p, failure)
		return
	}
	a.reportDelivery(healthOf(failure))
}

func (a *channelActor) reportDelivery(health messages.Health) {
	health.Name, a.failing = deliveryHealthName(a.name), health != messages.Health{}
	a.tree.Publish(health)
}

func (a *channelActor) drop(p *parcel) {
	delete(a.known, p.Key())
	a.waiting.Add(-1)
}
