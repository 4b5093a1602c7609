package channel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"triggerfish/actors/gate"
	"triggerfish/actors/supervise"
	"triggerfish/config"
	"triggerfish/messages"
)

// remembered is how long a message is recognised, and a sent one can be replied to.
const remembered = 30 * 24 * time.Hour

// port is the adapter's side of the actor. It runs on the adapter's goroutines,
// so it reads only those fields of the actor that never change.
type port struct{ a *channelActor }

func (p port) Connected(as string) { p.a.Inside(func() { p.a.connected(as) }) }

func (p port) Bookmark(name string) (string, error) {
	value, _, err := messages.Bookmarks.Get(p.a.store, p.a.name+"/"+name)
	return value, err
}

func (p port) SetBookmark(name, value string) {
	p.a.store.Later(messages.Bookmarks.Put(p.a.name+"/"+name, value))
}

func (p port) History(person string, limit int) ([]messages.Entry, error) {
	cfg := p.a.config()
	audience := messages.DirectChat(p.a.name, person)
	id := audience.Conversation(cfg.Channels[p.a.name].Agent)
	record, found, err := messages.Sessions.Get(p.a.store, string(id))
	if !found || !gate.Read(gate.Of(cfg, &record), record.Label.Level).Allowed() {
		return nil, err
	}
	entries, err := p.a.sessions.History(p.a.Ctx, messages.HistoryQuery{SessionRef: messages.SessionRef{Session: id}, Limit: limit})
	return slices.DeleteFunc(entries, func(e messages.Entry) bool { return e.Speaker == messages.FromTool || len(e.Calls) > 0 }), err
}

// Take submits all of the arrivals before it waits for any, so that they share a sync.
// The owner's own chat goes first, so that it waits for nobody's files.
func (p port) Take(ctx context.Context, arrivals ...messages.Arrival) error {
	channel := p.a.config().Channels[p.a.name]
	var waits []func() error
	for _, ownersTurn := range []bool{true, false} {
		for i, arrival := range arrivals {
			if isOwner, _ := knows(channel, arrival.Sender); ownersTurn == (isOwner && !arrival.Group) {
				waits = append(waits, intake{p.a, channel, &arrivals[i]}.start(ctx))
			}
		}
	}
	var failure error
	for _, wait := range waits {
		if err := wait(); !errors.Is(err, messages.ErrDuplicate) {
			failure = cmp.Or(failure, err)
		}
	}
	return failure
}

// intake is one arrival on its way in.
type intake struct {
	a       *channelActor
	channel config.Channel
	*messages.Arrival
}

func settled(err error) func() error { return func() error { return err } }

func (in intake) start(ctx context.Context) (wait func() error) {
	if _, seen, err := messages.Seen.Get(in.a.store, in.seenKey()); seen || err != nil {
		return settled(err)
	}
	in.watchOwner()
	verdict, err := in.screen(ctx)
	switch {
	case err != nil || verdict == ignore:
		return settled(err)
	case verdict == offerPairing:
		return func() error { return in.offerPairing(ctx) }
	case verdict == slowDown:
		return in.turnAway(ctx, "You are writing faster than I may answer, so I am skipping messages. Wait a minute, then send them again.")
	}
	message, err := in.read(ctx)
	if refusal, ok := errors.AsType[messages.Refusal](err); ok {
		return in.turnAway(ctx, string(refusal))
	} else if err != nil {
		return settled(err)
	}
	stored := in.a.sessions.Submit(message, in.markSeen())
	return func() error {
		err := supervise.Outcome(ctx, stored)
		if refusal, ok := errors.AsType[messages.Refusal](err); ok {
			return in.turnAway(ctx, "I could not take that, because "+string(refusal)+".")()
		}
		return err
	}
}

// watchOwner keeps an owner whose messages cannot be proven from being ignored in silence.
func (in intake) watchOwner() {
	if !in.channel.Link.Platform.Facts().Forgeable || in.Chat != in.channel.Owner {
		return
	}
	health := messages.Health{Name: healthName(in.a.name) + "/owner"}
	if in.Sender == "" {
		health.Condition, health.Cause = messages.Degraded, "the last mail with the owner's address was not proven to be theirs, and was taken as a stranger's"
		health.Advice = "If it was yours, see how senders are proven in docs/channels/email.md."
	}
	in.a.tree.Publish(health)
}

func (in intake) screen(ctx context.Context) (verdict, error) {
	result := make(chan verdict, 1)
	in.a.Inside(func() { result <- in.a.doorman.screen(in.channel, in.Arrival) })
	return supervise.Await(ctx, result)
}

func (in intake) seenKey() string { return in.a.name + "/" + in.ID }

func (in intake) markSeen() messages.Write {
	return messages.Seen.Put(in.seenKey(), true).For(remembered).Once()
}

func (in intake) audience() messages.Audience {
	audience := messages.Audience{Channel: in.a.name, Chat: in.Chat, Thread: in.Thread, Group: in.Group}
	if !in.Group {
		audience.Person = in.Sender
	}
	return audience
}

// turnAway answers in fixed words, at no model's cost.
func (in intake) turnAway(ctx context.Context, text string, also ...messages.Write) func() error {
	return func() error {
		out := messages.Notice(in.audience(), in.channel.Agent, text, time.Now())
		out.Route = in.Route
		return in.a.Post(ctx, out, append(also, in.markSeen())...)
	}
}

// read makes an arrival into a message for its session.
func (in intake) read(ctx context.Context) (messages.Inbound, error) {
	audience := in.audience()
	isOwner, _ := knows(in.channel, in.Sender)
	message := messages.Inbound{
		Session: audience.Conversation(in.channel.Agent), Agent: in.channel.Agent, Audience: audience,
		Text: in.Text, Quoted: in.Quoted, FromOwner: isOwner, Route: in.Route,
	}
	if in.Group {
		message.Speaker = cmp.Or(strings.Join(strings.Fields(in.SenderName), " "), in.Sender)
		if gate.Audience(in.a.config(), audience).Role == messages.Owner { // an owner-only group: others' words are never read
			message.Quoted = ""
			in.Attachments = slices.DeleteFunc(in.Attachments, func(file messages.Attachment) bool { return file.Forwarded })
		}
	}
	if in.Unreadable != "" {
		return message, messages.Refusal(fmt.Sprintf("I cannot read %s, so I have not acted on this message. Send it as text, an image or a PDF.", in.Unreadable))
	}
	if in.InReplyTo != "" && in.Sender != "" { // whoever only claims an address is not shown its mail
		sent, found, err := messages.Sent.Get(in.a.store, sentKey(audience, in.InReplyTo))
		if err != nil {
			return message, err
		}
		if found {
			message.Answers = &sent
		}
	}
	return message, attach(ctx, &message, in.Attachments)
}
