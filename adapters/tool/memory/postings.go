package memory

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"slices"
	"sort"
)

// pageSlots is how many memories share a page of the index.
const pageSlots = 256

// posting says that a memory holds a stem. From its high bits down: the stem's
// hash (36), the memory's place in its page (8), a bit for each form in which
// the stem occurs (8), how often it does (4), and the memory's size class (8).
type posting uint64

const (
	postingBytes = 8
	stemShift    = 28
	placeShift   = 20
	formsShift   = 12
	timesShift   = 8
	maxTimes     = 15
)

func (p posting) place() int   { return int(uint8(p >> placeShift)) }
func (p posting) forms() uint8 { return uint8(p >> formsShift) }
func (p posting) times() uint8 { return uint8(p>>timesShift) & maxTimes }
func (p posting) class() uint8 { return uint8(p) }

// sizeClass fits a count of terms into a byte, and classSize undoes it.
func sizeClass(terms int) posting { return posting(min(math.Round(3*math.Sqrt(float64(terms))), 255)) }
func classSize(class int) float64 { return float64(class*class) / 9 }

func hash(text string) uint64 {
	sum := sha256.Sum256([]byte(text))
	return binary.BigEndian.Uint64(sum[:])
}

// postingsOf makes one posting for each stem, in order.
func postingsOf(found []term, slot int) []posting {
	byStem := map[posting]posting{}
	for _, t := range found {
		stem := posting(hash(t.stem) >> stemShift << stemShift)
		p := byStem[stem] | 1<<(formsShift+hash(t.form)%8)
		if p.times() < maxTimes {
			p += 1 << timesShift
		}
		byStem[stem] = p
	}
	postings := make([]posting, 0, len(byStem))
	for stem, p := range byStem {
		postings = append(postings, stem|p|posting(slot%pageSlots)<<placeShift|sizeClass(len(found)))
	}
	slices.Sort(postings)
	return postings
}

// packed is postings in order, as the store holds them. It is searched where it lies.
type packed []byte

func (b packed) len() int         { return len(b) / postingBytes }
func (b packed) at(i int) posting { return posting(binary.BigEndian.Uint64(b[i*postingBytes:])) }

// withStem is the part that shares the stem of like.
func (b packed) withStem(like posting) packed {
	stem := like >> stemShift
	from := sort.Search(b.len(), func(i int) bool { return b.at(i)>>stemShift >= stem })
	to := from
	for to < b.len() && b.at(to)>>stemShift == stem {
		to++
	}
	return b[from*postingBytes : to*postingBytes]
}

// without unpacks all but one memory's postings.
func (b packed) without(slot int) []posting {
	postings := make([]posting, 0, b.len())
	for i := range b.len() {
		if p := b.at(i); p.place() != slot%pageSlots {
			postings = append(postings, p)
		}
	}
	return postings
}

// pack merges two ordered lists. With nothing in them it returns nil, which deletes a key.
func pack(a, b []posting) (out packed) {
	out = slices.Grow(out, (len(a)+len(b))*postingBytes)
	for len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && b[0] < a[0] {
			a, b = b, a
		}
		out, a = binary.BigEndian.AppendUint64(out, uint64(a[0])), a[1:]
	}
	return out
}
