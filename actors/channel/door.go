package channel

import (
	"cmp"
	"maps"
	"time"

	"golang.org/x/time/rate"

	"triggerfish/config"
	"triggerfish/messages"
)

var (
	// senderPace holds for each person but the owner.
	senderPace = messages.Pace{Every: 3 * time.Second, Burst: 20}
	// listedBurst leaves room for what piles up during an outage.
	listedBurst = 90
	// crowdPace holds for all unlisted people together, since new ids are free.
	crowdPace = messages.Pace{Every: 100 * time.Millisecond, Burst: 200}
)

// verdict is what becomes of an arrival.
type verdict uint8

const (
	ignore verdict = iota
	admit
	offerPairing
	slowDown
)

// welcome decides by the config alone whether an arrival is for the agent.
func welcome(channel config.Channel, arrival *messages.Arrival) verdict {
	isOwner, isListed := knows(channel, arrival.Sender)
	if !arrival.Group {
		switch {
		case isOwner || isListed || channel.AnswersStrangers:
			return admit
		case channel.Pairs && arrival.Sender != "":
			return offerPairing
		}
		return ignore
	}
	group, groupListed := channel.Groups[arrival.Chat]
	if !groupListed {
		group.Mode = channel.GroupMode
	}
	switch {
	case group.Mode == config.OwnerOnly && !isOwner,
		group.Mode == config.MentionedOnly && !arrival.Mentioned,
		!groupListed && !isOwner && !isListed:
		return ignore
	}
	return admit
}

func knows(channel config.Channel, sender string) (isOwner, isListed bool) {
	_, isListed = channel.People[sender]
	return sender != "" && sender == channel.Owner, sender != "" && isListed
}

// doorman keeps everyone but the owner to a pace.
type doorman struct {
	senders        map[string]*sender
	crowd, notices *rate.Limiter
	pruneAt        int
}

type sender struct {
	pace *rate.Limiter
	told bool // that they are going too fast
}

func (d *doorman) screen(channel config.Channel, arrival *messages.Arrival) verdict {
	welcomed := welcome(channel, arrival)
	isOwner, isListed := knows(channel, arrival.Sender)
	if welcomed == ignore || isOwner {
		return welcomed
	}
	pace := senderPace
	if isListed {
		pace.Burst = listedBurst
	}
	s := d.sender(cmp.Or(arrival.Sender, "!"+arrival.Chat), pace) // whoever only claims an address does not use up its holder's pace
	switch {
	case s.pace.Allow() && (isListed || d.crowd.Allow()):
		s.told = false
		return welcomed
	case s.told || welcomed != admit || !isListed && !d.notices.Allow():
		return ignore
	}
	s.told = true
	return slowDown
}

func (d *doorman) sender(id string, pace messages.Pace) *sender {
	if d.senders == nil {
		d.senders, d.crowd, d.notices = map[string]*sender{}, newLimiter(crowdPace), newLimiter(crowdPace)
	}
	if len(d.senders) > d.pruneAt {
		maps.DeleteFunc(d.senders, func(_ string, s *sender) bool { return rested(s.pace) })
		d.pruneAt = 2*len(d.senders) + 1000
	}
	if d.senders[id] == nil {
		d.senders[id] = &sender{pace: newLimiter(pace)}
	}
	return d.senders[id]
}

func newLimiter(pace messages.Pace) *rate.Limiter {
	return rate.NewLimiter(rate.Every(pace.Every), max(pace.Burst, 1))
}

// rested reports whether a limiter is as good as a new one.
func rested(limiter *rate.Limiter) bool {
	return limiter.Limit() == rate.Inf || limiter.Tokens() >= float64(limiter.Burst())
}
