package memory

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"triggerfish/messages"
)

const (
	maxHits = 10
	// BM25's usual constants.
	saturation, lengthWeight = 1.2, 0.75
	// otherEnding is what a word counts for if only its stem matches.
	otherEnding = 0.6
)

// matches is what one part of an index holds of each stem of a query.
type matches struct {
	shelf  shelf
	page   int
	byStem []packed
}

type hit struct {
	shelf shelf
	slot  int
	score float64
}

// ranking is a search under way.
type ranking struct {
	query        []posting
	parts        []matches
	count, terms int   // of the memories searched
	holders      []int // how many of them hold each stem
}

// search ranks the memories on a shelf and below it by BM25.
func (m *Memories) search(top shelf, query string) ([]messages.Memory, error) {
	r := ranking{query: postingsOf(terms(query), 0)}
	r.holders = make([]int, len(r.query))
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, s := range top.downward() {
		if err := r.gather(m.store, s); err != nil {
			return nil, err
		}
	}
	var found []messages.Memory
	for _, hit := range r.best() {
		name, _, slotErr := messages.MemorySlots.Get(m.store, hit.shelf.slotKey(hit.slot))
		stored, err := hit.shelf.find(m.store, name)
		if stored == nil {
			return nil, cmp.Or(slotErr, err, fmt.Errorf("the memory index is damaged at %s", hit.shelf.slotKey(hit.slot)))
		}
		found = append(found, stored.Memory)
	}
	return found, nil
}

func (r *ranking) gather(from messages.Reader, s shelf) error {
	tally, err := s.tally(from)
	if err != nil || tally.Count == 0 {
		return err
	}
	r.count, r.terms = r.count+tally.Count, r.terms+tally.Terms
	tail, err := from.Get(s.tailKey())
	if err != nil {
		return err
	}
	r.take(s, tally.NextSlot/pageSlots, tail)
	var damaged error
	pages := s.pagesKey()
	err = from.Scan(messages.Range{Prefix: pages}, func(key string, part []byte) bool {
		var page int
		page, damaged = strconv.Atoi(key[len(pages):])
		r.take(s, page, part)
		return damaged == nil
	})
	return cmp.Or(err, damaged)
}

func (r *ranking) take(s shelf, page int, part packed) {
	found := matches{s, page, make([]packed, len(r.query))}
	for i, wanted := range r.query {
		found.byStem[i] = slices.Clone(part.withStem(wanted))
		r.holders[i] += found.byStem[i].len()
	}
	r.parts = append(r.parts, found)
}

// best returns the top hits. Of equals, the higher level comes first, then the later slot.
func (r *ranking) best() (hits []hit) {
	var damping [256]float64
	for class := range damping {
		damping[class] = saturation * (1 - lengthWeight + lengthWeight*classSize(class)*float64(r.count)/float64(max(r.terms, 1)))
	}
	floor := math.SmallestNonzeroFloat64
	for _, part := range r.parts {
		for place, score := range r.score(part, &damping) {
			if score < floor {
				continue
			}
			next := hit{part.shelf, part.page*pageSlots + place, score}
			at, _ := slices.BinarySearchFunc(hits, next, func(a, b hit) int {
				return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.shelf.level, a.shelf.level), b.slot-a.slot)
			})
			if hits = slices.Insert(hits, at, next); len(hits) > maxHits {
				hits, floor = hits[:maxHits], hits[maxHits-1].score
			}
		}
	}
	return hits
}

func (r *ranking) score(part matches, damping *[256]float64) (scores [pageSlots]float64) {
	for i, postings := range part.byStem {
		rarity := math.Log(1 + (float64(r.count-r.holders[i])+0.5)/(float64(r.holders[i])+0.5))
		for j := range postings.len() {
			p, weight := postings.at(j), rarity
			if p.forms()&r.query[i].forms() == 0 {
				weight *= otherEnding
			}
			times := float64(p.times())
			scores[p.place()] += weight * times / (times + damping[p.class()])
		}
	}
	return scores
}
