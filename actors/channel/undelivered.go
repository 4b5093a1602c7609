package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"triggerfish/messages"
)

// This file hands what cannot be delivered to the owner's terminal.

// giveUpAfter is how long a message is tried while its platform fails, or is kept while its channel is gone.
const giveUpAfter = 7 * 24 * time.Hour

func isStale(out *messages.Outgoing) bool { return time.Since(messages.SeqTime(out.Seq)) > giveUpAfter }

func (a *channelActor) giveUp(p *parcel, failure *messages.ChannelError) {
	lost := p.Outgoing
	if p.File != nil && p.Parts >= len(p.parts) {
		lost.Text = "" // it has arrived
	}
	notice := a.undelivered(&lost, failure.Cause)
	a.drop(p)
	a.reportLoss(failure)
	a.Outside(func() func() {
		_ = a.Post(a.Ctx, notice, messages.Outbox.Delete(p.Key())) // else it is tried again at the next start
		return func() {}
	})
}

func (p port) Bounced(ctx context.Context, chat, id string, failure *messages.ChannelError) error {
	a, to := p.a, messages.Audience{Channel: p.a.name, Chat: chat}
	said, _, err := messages.Sent.Get(a.store, sentKey(to, id))
	if err == nil {
		notice := a.undelivered(&messages.Outgoing{To: to, Text: said.Text, Label: said.Label}, failure.Cause)
		err = a.Post(ctx, notice, messages.Seen.Put(sentKey(to, id), true).For(remembered).Once())
	}
	if errors.Is(err, messages.ErrDuplicate) {
		return nil
	}
	a.Inside(func() { a.reportLoss(failure) })
	return err
}

func (a *channelActor) reportLoss(failure *messages.ChannelError) {
	health := healthOf(failure)
	health.Advice = cmp.Or(failure.Advice, "One message was given up.")
	a.reportDelivery(health)
}

// GiveUpStranded gives up the stale messages of channels that have left the config.
func (h *Hub) GiveUpStranded(ctx context.Context) error {
	var failure error
	err := messages.Outbox.Scan(h.store, messages.Range{}, func(key string, out messages.Outgoing) bool {
		if _, configured := h.config().Channels[out.To.Channel]; !configured && out.To.Channel != messages.Terminal && isStale(&out) {
			failure = h.Post(ctx, h.undelivered(&out, "that channel is no longer in the config"), messages.Outbox.Delete(key))
		}
		return failure == nil
	})
	return cmp.Or(err, failure)
}

// undelivered is the notice of a lost message, which has no text where its words are not known.
func (h *Hub) undelivered(lost *messages.Outgoing, cause string) messages.Outgoing {
	what := "A message"
	if lost.File != nil {
		what = fmt.Sprintf("The file %q", lost.File.Name)
	}
	text := fmt.Sprintf("%s to %s on %s could not be delivered: %s.", what, lost.To.Chat, lost.To.Channel, cause)
	if lost.Text != "" {
		text += " The message said:\n\n" + lost.Text
	}
	label := cmp.Or(lost.Label, messages.Label{Level: messages.Public})
	return messages.NewOutgoing(messages.InTerminal(messages.DefaultName), h.config().Agents.Default, label, text, time.Now())
}
