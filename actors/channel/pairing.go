package channel

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

const (
	codeLasts  = time.Hour
	codeLength = 8 // 40 bits; and only the owner, through the gateway, can redeem one
	maxPending = 200
)

// offerPairing answers a stranger with a code, once while it lasts.
func (in intake) offerPairing(ctx context.Context) error {
	key := in.a.name + "/" + in.Sender
	if _, offered, err := messages.Pairings.Get(in.a.store, key); offered || err != nil {
		return err
	}
	if pending, err := messages.Pairings.List(in.a.store, in.a.name+"/"); len(pending) >= maxPending || err != nil {
		return err
	}
	pairing := messages.Pairing{
		Code: rand.Text()[:codeLength], Channel: in.a.name, Person: in.Sender, Name: in.SenderName, Expires: time.Now().Add(codeLasts),
	}
	text := fmt.Sprintf("I do not know you yet. Your pairing code is `%s`, and it lasts an hour. My owner can let you in with `tfctl pair approve %[1]s`.", pairing.Code)
	return in.turnAway(ctx, text, messages.Pairings.Put(key, pairing).For(codeLasts).Once())()
}

// Acquaintances lists whom the channels know, and who is asking to be known.
func (h *Hub) Acquaintances(context.Context, messages.None) ([]messages.Acquaintance, error) {
	channels, people := h.config().Channels, []messages.Acquaintance{}
	for _, name := range slices.Sorted(maps.Keys(channels)) {
		channel := channels[name]
		if channel.Owner != "" {
			people = append(people, messages.Acquaintance{Channel: name, Person: channel.Owner, Status: "owner", Level: channel.Level})
		}
		for _, person := range slices.Sorted(maps.Keys(channel.People)) {
			people = append(people, messages.Acquaintance{Channel: name, Person: person, Status: "listed", Level: min(channel.People[person], channel.Level)})
		}
	}
	pending, err := messages.Pairings.List(h.store, "")
	for _, p := range pending {
		people = append(people, messages.Acquaintance{Channel: p.Channel, Person: p.Person, Status: "pending", Name: p.Name, Code: p.Code, Expires: p.Expires})
	}
	return people, err
}

// Pair redeems a code. A paired person is a listed one, so enact writes them
// into the config and puts it in force.
func (h *Hub) Pair(ctx context.Context, approval messages.PairingApproval, enact func(config.Change) error) (messages.Acquaintance, error) {
	pending, err := messages.Pairings.List(h.store, "")
	i := slices.IndexFunc(pending, func(p messages.Pairing) bool {
		_, configured := h.config().Channels[p.Channel]
		return strings.EqualFold(p.Code, strings.TrimSpace(approval.Code)) && configured && p.Channel == cmp.Or(approval.Channel, p.Channel)
	})
	if i < 0 {
		return messages.Acquaintance{}, cmp.Or(err, errors.New("that code is unknown or has expired: `tfctl pair list` shows those that wait, and a new message gets a new one"))
	}
	pairing := pending[i]
	channel := h.config().Channels[pairing.Channel]
	level := cmp.Or(approval.Level, channel.PairingLevel)
	person := messages.Acquaintance{Channel: channel.Name, Person: pairing.Person, Name: pairing.Name, Status: "listed", Level: min(level, channel.Level)}
	change := config.Change{Path: []string{"channels", channel.Name, "user_classifications", pairing.Person}, Value: level.String()}
	if approval.Owner {
		person.Status, person.Level = "owner", channel.Level
		change = config.Change{Path: []string{"channels", channel.Name, channel.Link.Platform.OwnerKey()}, Value: pairing.Person}
	}
	if err := enact(change); err != nil {
		return person, err
	}
	to := messages.DirectChat(channel.Name, pairing.Person)
	return person, h.Post(ctx, messages.Notice(to, channel.Agent, "You are paired. Go ahead.", time.Now()), messages.Pairings.Delete(channel.Name+"/"+pairing.Person))
}
