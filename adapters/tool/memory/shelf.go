package memory

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"triggerfish/messages"
)

// tailSlots is how many new memories are indexed in the tail before it joins
// their page, so that most saves rewrite only a small value. It divides pageSlots.
const tailSlots = 16

// shelf is one audience's memories at one level. It has an index and a tally
// of its own, so nothing worked out from it depends on any other shelf.
type shelf struct {
	audience string
	level    messages.Level
}

// downward lists this shelf and the audience's lower ones, highest first.
func (s shelf) downward() (shelves []shelf) {
	for ; s.level.Valid(); s.level-- {
		shelves = append(shelves, s)
	}
	return shelves
}

// canonical is the spelling by which keys and tags are compared.
func canonical(name string) string {
	return norm.NFC.String(cases.Fold().String(strings.TrimSpace(name)))
}

func (s shelf) prefix() string          { return fmt.Sprintf("%s/%d/", s.audience, s.level) }
func (s shelf) key(name string) string  { return s.prefix() + canonical(name) }
func (s shelf) slotKey(slot int) string { return s.prefix() + strconv.Itoa(slot) }
func (s shelf) tailKey() string         { return messages.MemoryIndex + s.prefix() + "tail" }
func (s shelf) pagesKey() string        { return messages.MemoryIndex + s.prefix() + "page/" }
func (s shelf) pageKey(slot int) string { return s.pagesKey() + strconv.Itoa(slot/pageSlots) }

// find returns nil if the shelf has no such memory.
func (s shelf) find(from messages.Reader, name string) (*messages.StoredMemory, error) {
	stored, found, err := messages.Memories.Get(from, s.key(name))
	if !found {
		return nil, err
	}
	return &stored, nil
}

// findDownward returns the memories of a name here and below, highest first.
func (s shelf) findDownward(from messages.Reader, name string) (found []messages.Memory, err error) {
	for _, lower := range s.downward() {
		stored, err := lower.find(from, name)
		if err != nil {
			return nil, err
		} else if stored != nil {
			found = append(found, stored.Memory)
		}
	}
	return found, nil
}

func (s shelf) tally(from messages.Reader) (messages.MemoryTally, error) {
	tally, _, err := messages.MemoryTallies.Get(from, s.prefix())
	return tally, err
}

// replace returns the writes that put next in the place of old. One of them may be nil.
func (s shelf) replace(from messages.Reader, old *messages.StoredMemory, next *messages.Memory) ([]messages.Write, error) {
	tally, err := s.tally(from)
	if err != nil {
		return nil, err
	}
	slot, tailStart := tally.NextSlot, tally.NextSlot/tailSlots*tailSlots
	if old == nil {
		tally.NextSlot++
	} else {
		slot, tally.Count, tally.Terms = old.Slot, tally.Count-1, tally.Terms-old.Terms
	}
	var writes []messages.Write
	var found []term
	if next == nil {
		writes = append(writes, messages.Memories.Delete(s.key(old.Key)), messages.MemorySlots.Delete(s.slotKey(slot)))
	} else {
		found = terms(next.Key + " " + strings.Join(next.Tags, " ") + " " + next.Content)
		tally.Count, tally.Terms = tally.Count+1, tally.Terms+len(found)
		writes = append(writes,
			messages.Memories.Put(s.key(next.Key), messages.StoredMemory{Memory: *next, Slot: slot, Terms: len(found)}),
			messages.MemorySlots.Put(s.slotKey(slot), next.Key))
	}
	key := s.pageKey(slot)
	if slot >= tailStart {
		key = s.tailKey()
	}
	part, err := from.Get(key)
	if err != nil {
		return nil, err
	}
	others, own := packed(part).without(slot), postingsOf(found, slot)
	if tally.NextSlot == tailStart+tailSlots {
		page, err := from.Get(s.pageKey(slot))
		if err != nil {
			return nil, err
		}
		writes = append(writes, messages.Write{Key: key})
		key, others = s.pageKey(slot), pack(packed(page).without(slot), others).without(slot)
	}
	return append(writes, messages.Write{Key: key, Value: pack(others, own)}, messages.MemoryTallies.Put(s.prefix(), tally)), nil
}
