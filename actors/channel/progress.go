package channel

import (
	"context"
	"slices"
	"strings"
	"time"

	"triggerfish/actors/gate"
	"triggerfish/messages"
)

const (
	// A quick answer needs neither an indicator nor a draft, so both wait a little.
	typingAfter = 250 * time.Millisecond
	redraftGap  = 1500 * time.Millisecond
	// maxDraftBytes is more than any platform shows in one message.
	maxDraftBytes = 64 << 10
)

// turn is a reply that is being written. What shows of it, the typing
// indicator and a draft that grows, is a courtesy that may fail unnoticed.
type turn struct {
	reply    messages.Outgoing // as far as it is known
	text     strings.Builder
	stale    bool // the draft shows less than text
	draft    string
	typingAt time.Time
	draftAt  time.Time
}

func (a *channelActor) observe(event messages.Event) {
	switch e := event.(type) {
	case messages.Posted:
		a.enqueue(e.Outgoing)
		a.pump(a.lane(e.To))
	case messages.TurnEnded:
		l := a.lane(e.Audience)
		if e.Outcome != messages.Cancelled {
			a.enqueue(e.Reply)
		}
		l.turns = slices.DeleteFunc(l.turns, func(t *turn) bool { return t.reply.Seq == e.Seq })
		a.pump(l)
	case messages.TurnStarted:
		l, now := a.lane(e.Audience), time.Now()
		reply := messages.Outgoing{Seq: e.Seq, Session: e.Session, To: e.Audience, Route: e.Route}
		progress, _, _ := messages.Sending.Get(a.store, reply.Key()) // a draft from before a crash
		l.turns = slices.DeleteFunc(l.turns, func(t *turn) bool { return t.reply.Session == e.Session })
		l.turns = append(l.turns, &turn{reply: reply, draft: progress.Draft, typingAt: now.Add(typingAfter), draftAt: now.Add(redraftGap)})
		a.pump(l)
	case messages.TurnPaused:
		if l, t := a.turn(e.About); t != nil {
			l.turns = slices.DeleteFunc(l.turns, func(other *turn) bool { return other == t })
			a.store.Later(messages.Sending.Delete(t.reply.Key())) // the reply belongs below the question
		}
	case messages.TextStreamed:
		if l, t := a.turn(e.About); t != nil && t.text.Len() < maxDraftBytes {
			t.text.WriteString(e.Text)
			if t.reply.Label = e.Label; !t.stale {
				if t.stale = true; time.Until(t.draftAt) < typingAfter { // the rest may be just behind
					t.draftAt = time.Now().Add(typingAfter)
				}
				a.pump(l)
			}
		}
	case messages.ToolCalled:
		a.restartDraft(e.About)
	case messages.TextWithdrawn:
		a.restartDraft(e.About)
	}
}

func (a *channelActor) turn(about messages.About) (*lane, *turn) {
	if l := a.lanes[about.Audience.Chat]; l != nil {
		for _, t := range l.turns {
			if t.reply.Seq == about.Seq {
				return l, t
			}
		}
	}
	return nil, nil
}

func (a *channelActor) restartDraft(about messages.About) {
	if _, t := a.turn(about); t != nil {
		t.text.Reset()
		t.stale = false
	}
}

// showProgress makes a call for a running turn if one is due, and else says how
// long it is until one may be. paced is how long the lane must wait to post.
func (a *channelActor) showProgress(l *lane, paced time.Duration) time.Duration {
	wait := time.Hour
	editor, canEdit := a.platform.(Editor)
	typist, canType := a.platform.(Typist)
	for _, t := range l.turns {
		if canEdit && t.stale {
			if wait = min(wait, max(paced, time.Until(t.draftAt))); wait <= 0 {
				a.redraft(l, t, editor)
				return 0
			}
		}
		if canType {
			if wait = min(wait, max(time.Until(l.notBefore), time.Until(t.typingAt))); wait <= 0 {
				t.typingAt = time.Now().Add(a.traits.TypingLasts * 4 / 5)
				a.showTyping(t.reply, typist)
				wait = time.Until(t.typingAt)
			}
		}
	}
	return wait
}

// showTyping does not hold the lane, so that it never delays the reply.
func (a *channelActor) showTyping(reply messages.Outgoing, typist Typist) {
	a.Outside(func() func() {
		ctx, cancel := context.WithTimeout(a.Ctx, a.traits.TypingLasts)
		defer cancel()
		_ = typist.Typing(ctx, reply.To, reply.Route)
		return func() {}
	})
}

func (a *channelActor) redraft(l *lane, t *turn, editor Editor) {
	reply, text, id := t.reply, t.text.String(), t.draft
	t.stale, t.draftAt = false, time.Now().Add(redraftGap)
	_, allowed := gate.Send(a.config(), reply, a.tree.Publish)
	a.spend(l)
	a.call(l, func(ctx context.Context) func() {
		var err error
		if parts := Split(text+" …", a.traits.Fits); allowed {
			post := messages.Post{To: reply.To, Route: reply.Route, Key: messages.Ordinal(reply.Seq), Text: parts[0], Unfinished: true}
			if id != "" {
				err = editor.Edit(ctx, id, post)
			} else if id, err = a.platform.Send(ctx, post); err == nil {
				_ = a.store.Save(ctx, messages.Sending.Put(reply.Key(), messages.Progress{Draft: id}).For(remembered))
			}
		}
		return func() {
			if err != nil {
				l.notBefore = time.Now().Add(mishapOf(err).RetryAfter)
			}
			t.draft = id
			for _, p := range l.queue { // the turn may have ended meanwhile
				if p.Key() == reply.Key() {
					p.Draft = id
				}
			}
		}
	})
}
