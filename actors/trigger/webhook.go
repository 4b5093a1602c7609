package trigger

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"triggerfish/actors/supervise"
	"triggerfish/messages"
)

const (
	maxBacklog = 100_000
	// shownBody is how much of a body a run is given.
	shownBody = 96 << 10
)

// backlog is a webhook source's stored deliveries.
type backlog struct {
	waiting   int // on disk
	landing   int // on their way there
	next      uint64
	last      uint64
	pace      *rate.Limiter
	perMinute int
}

type delivery struct {
	seen messages.Write
	body string
}

// Deliver stores a genuine delivery for its run. proof is the same only for a
// replay, which is recognised for as long as remember says.
func (t *Triggers) Deliver(ctx context.Context, source, proof string, remember time.Duration, body []byte) error {
	key := "webhook:" + source + "/" + proof
	if _, seen, err := messages.Seen.Get(t.store, key); seen || err != nil { // a replay spends none of the rate
		return cmp.Or(err, messages.ErrDuplicate)
	}
	request := delivery{messages.Seen.Put(key, true).For(remember).Once(), string(body)}
	return ask(ctx, t, messages.WebhookPrefix+source, request, messages.ErrNoWebhook)
}

func (a *triggerActor) countBacklog() {
	supervise.Must(messages.Deliveries.Scan(a.store, messages.Range{Prefix: a.name + "/"}, func(_ string, d messages.Delivery) bool {
		a.backlog.waiting++
		a.backlog.last = d.Seq
		return true
	}))
}

// accept does not use the journal, so that deliveries can share a sync.
func (a *triggerActor) accept(request delivery, reply chan<- error) {
	b, now := &a.backlog, time.Now()
	if perMinute := a.config().Scheduler.Webhooks[strings.TrimPrefix(a.name, messages.WebhookPrefix)].PerMinute; b.pace == nil || perMinute != b.perMinute {
		b.pace, b.perMinute = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute), perMinute
	}
	if b.waiting+b.landing >= maxBacklog || !b.pace.Allow() {
		reply <- messages.ErrTooFast
		return
	}
	b.landing++
	b.last = max(b.last+1, messages.NextSeq(now))
	stored := messages.Delivery{Seq: b.last, Body: request.body, At: now}
	landed := a.sessions.Land(context.Background(), messages.Batch{Writes: []messages.Write{request.seen, messages.Deliveries.Put(a.deliveryKey(b.last), stored)}})
	a.Outside(func() func() {
		err := <-landed
		reply <- err
		return func() {
			if b.landing--; err == nil {
				if b.waiting++; a.state.Running == nil {
					a.review()
				}
			}
		}
	})
}

func (a *triggerActor) deliveryKey(seq uint64) string { return a.name + "/" + messages.Ordinal(seq) }

func (a *triggerActor) fireDelivery(batch *messages.Batch) {
	a.backlog.waiting--
	keys := messages.Range{Prefix: a.name + "/", From: messages.Ordinal(a.backlog.next)}
	supervise.Must(messages.Deliveries.Scan(a.store, keys, func(key string, d messages.Delivery) bool {
		a.backlog.next = d.Seq + 1
		if len(d.Body) > shownBody {
			d.Body = fmt.Sprintf("%s\n[Cut after %d of %d bytes.]", strings.ToValidUTF8(d.Body[:shownBody], ""), shownBody, len(d.Body))
		}
		batch.Writes = append(batch.Writes, messages.Deliveries.Delete(key))
		a.fire(batch, d.At, d.Body)
		return false
	}))
}
