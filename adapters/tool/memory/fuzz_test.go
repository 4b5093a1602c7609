package memory

import (
	"slices"
	"strings"
	"testing"
)

func FuzzEachWordFindsItsMemory(f *testing.F) {
	f.Add("Crème brûlées, 東京タワー и котами; الكتاب x86 łódź", "other words", uint8(3))
	f.Fuzz(func(t *testing.T, text, neighbour string, place uint8) {
		slot := int(place)
		others := postingsOf(terms(neighbour), slot+1)
		page := pack(postingsOf(terms(text), slot), others)
		for word := range strings.SplitSeq(text, " ") {
			for _, wanted := range postingsOf(terms(word), 0) {
				holders := page.withStem(wanted).without(slot + 1)
				if len(holders) != 1 || holders[0].place() != slot || holders[0].forms()&wanted.forms() == 0 {
					t.Errorf("%q finds %x", word, holders)
				}
			}
		}
		if !slices.Equal(page.without(slot), others) {
			t.Error("deleting the memory changes its neighbour")
		}
	})
}
