package channel

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"triggerfish/actors/gate"
	"triggerfish/actors/supervise"
	"triggerfish/messages"
)

const (
	sendWithin = 2 * time.Minute
	// ownerReserve is the share of the overall pace that only the owner may use.
	ownerReserve = 0.2
	separator    = "\n\n---\n\n"
)

// Post puts a message in the outbox, with writes that must land with it.
func (h *Hub) Post(ctx context.Context, out messages.Outgoing, also ...messages.Write) error {
	err := h.store.Save(ctx, append(also, messages.Outbox.Put(out.Key(), out))...)
	if err == nil {
		h.tree.Publish(messages.Posted{Outgoing: out})
	}
	return err
}

// outbox is the stored outbox of one channel, in lanes.
type outbox struct {
	traits   messages.Traits
	overall  *rate.Limiter
	lanes    map[string]*lane // by chat
	known    map[string]bool  // the keys of what is in the lanes
	inFlight int
	failing  bool
}

func newOutbox(traits messages.Traits) outbox {
	return outbox{traits: traits, overall: newLimiter(traits.Overall), lanes: map[string]*lane{}, known: map[string]bool{}}
}

// lane is one chat. Its messages go out in order, one call at a time, and a
// chat that fails or is throttled holds up no other.
type lane struct {
	chat      string
	forOwner  bool
	pace      *rate.Limiter
	queue     []*parcel
	turns     []*turn // that are running, oldest first
	busy      bool
	failures  int
	notBefore time.Time
	timer     *time.Timer
}

// parcel is an outgoing message on its way.
type parcel struct {
	messages.Outgoing
	messages.Progress
	parts []string // nil until it is split
	plain bool
}

func (a *channelActor) lane(to messages.Audience) *lane {
	l := a.lanes[to.Chat]
	if l == nil {
		pace := a.traits.Direct
		if to.Group {
			pace = a.traits.Group
		}
		l = &lane{chat: to.Chat, pace: newLimiter(pace)}
		a.lanes[to.Chat] = l
	}
	l.forOwner = gate.Audience(a.config(), to).Role == messages.Owner
	return l
}

func (a *channelActor) rescan() {
	supervise.Must(a.store.Save(a.Ctx))
	held, err := messages.Outbox.List(a.store, a.name+"/")
	supervise.Must(err)
	slices.SortFunc(held, func(x, y messages.Outgoing) int { return cmp.Compare(x.Seq, y.Seq) })
	for _, out := range held {
		a.enqueue(out)
	}
	a.pumpAll()
}

func (a *channelActor) pumpAll() {
	for _, l := range a.lanes {
		a.pump(l)
	}
}

func (a *channelActor) enqueue(out messages.Outgoing) {
	if a.known[out.Key()] {
		return
	}
	progress, _, err := messages.Sending.Get(a.store, out.Key())
	supervise.Must(err)
	a.known[out.Key()] = true
	a.waiting.Add(1)
	l := a.lane(out.To)
	l.queue = append(l.queue, &parcel{Outgoing: out, Progress: progress})
}

// pump makes the lane's next call if it may, and else sets a timer for when it may.
func (a *channelActor) pump(l *lane) {
	if l.busy || !a.everConnected || a.hungUp != nil || a.lanes[l.chat] != l {
		return
	}
	wait := max(time.Until(l.notBefore), a.paceWait(l))
	switch {
	case len(l.queue) > 0 && wait <= 0:
		a.sendNext(l)
		return
	case len(l.queue) > 0:
		a.fold(l)
	case len(l.turns) > 0:
		if wait = a.showProgress(l, wait); l.busy {
			return
		}
	case rested(l.pace):
		delete(a.lanes, l.chat)
		return
	default:
		wait = time.Minute
	}
	if l.timer == nil {
		l.timer = a.After(wait, func() { a.pump(l) })
	} else {
		l.timer.Reset(wait)
	}
}

func (a *channelActor) paceWait(l *lane) time.Duration {
	need := 1.0
	if !l.forOwner {
		need += float64(int(float64(a.overall.Burst()) * ownerReserve))
	}
	return max(untilTokens(l.pace, 1), untilTokens(a.overall, need))
}

func untilTokens(limiter *rate.Limiter, need float64) time.Duration {
	if lack := need - limiter.Tokens(); lack > 0 && limiter.Limit() != rate.Inf {
		return time.Duration(lack/float64(limiter.Limit())*float64(time.Second)) + time.Millisecond
	}
	return 0
}

// fold joins the short messages that wait for a chat's pace, so that a backlog
// clears in one send instead of one a second. Levels stay apart, since the gate
// passes or withholds a message whole.
func (a *channelActor) fold(l *lane) {
	for len(l.queue) > 1 && a.traits.Fits != nil && l.pace.Tokens() < 1 {
		first, second := l.queue[0], l.queue[1]
		text := first.Text + separator + second.Text
		if !first.foldable() || !second.foldable() || first.To != second.To || first.Label.Level != second.Label.Level || !a.traits.Fits(text) {
			return
		}
		first.Text, first.Label = text, first.Label.Join(second.Label)
		l.queue = slices.Delete(l.queue, 1, 2)
		a.store.Later(messages.Outbox.Put(first.Key(), first.Outgoing), messages.Outbox.Delete(second.Key()))
		a.drop(second)
	}
}

func (p *parcel) foldable() bool {
	return p.parts == nil && p.File == nil && p.Approval == "" && p.Progress == messages.Progress{}
}

// call makes one paced call for a lane, outside Receive.
func (a *channelActor) call(l *lane, work func(context.Context) (then func())) {
	l.busy = true
	a.inFlight++
	a.Outside(func() func() {
		ctx, cancel := context.WithTimeout(a.Ctx, sendWithin)
		defer cancel()
		then := work(ctx)
		return func() {
			l.busy = false
			a.inFlight--
			then()
			a.pump(l)
		}
	})
}

func (a *channelActor) spend(l *lane) {
	l.pace.Reserve()
	a.overall.Reserve()
}
