package memory

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"triggerfish/adapters/store"
	"triggerfish/messages"
)

// loader fills a real store with one sync for each tail, not each memory.
type loader struct {
	*store.Store
	pending map[string]messages.Write
	saves   int
}

func (l *loader) Get(key string) ([]byte, error) {
	if write, found := l.pending[key]; found {
		return write.Value, nil
	}
	return l.Store.Get(key)
}

func (l *loader) Save(ctx context.Context, writes ...messages.Write) error {
	for _, write := range writes {
		l.pending[write.Key] = write
	}
	if l.saves++; l.saves%tailSlots != 0 {
		return nil
	}
	defer clear(l.pending)
	return l.Store.Save(ctx, slices.Collect(maps.Values(l.pending))...)
}

// BenchmarkMemory uses memories of 10 to 50 words, drawn by Zipf's law from
// 50,000. Each query has the three commonest words and five more.
func BenchmarkMemory(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, 50_000)
	for i := range words {
		for range 3 + random.IntN(7) {
			words[i] += string(rune('a' + random.IntN(26)))
		}
	}
	zipf := rand.NewZipf(random, 1.05, 1, uint64(len(words)-1))
	text := func(n int) string {
		var out strings.Builder
		for range n {
			out.WriteString(words[zipf.Uint64()] + " ")
		}
		return out.String()
	}
	for _, size := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			dir, caller := b.TempDir(), owner(messages.Public)
			db := must(store.Open(dir))
			defer func() { must(0, db.Close()) }()
			filling := New(&loader{Store: db, pending: map[string]messages.Write{}})
			for i := range size {
				save(b, filling, caller, fmt.Sprint("note-", i), text(10+random.IntN(41)))
			}
			search := func(b *testing.B) {
				args := searchArgs{Query: strings.Join(words[:3], " ") + " " + text(5), Level: messages.Restricted}
				if result := must(must(New(db).planSearch(b.Context(), caller, args)).Run(b.Context())); strings.Count(result.Text, "note-") != maxHits {
					b.Fatal(result.Text)
				}
			}
			b.Run("search", func(b *testing.B) {
				for b.Loop() {
					search(b)
				}
			})
			b.Run("first-search", func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					must(0, db.Close())
					db = must(store.Open(dir))
					b.StartTimer()
					search(b)
				}
			})
			b.Run("save", func(b *testing.B) {
				for m := New(db); b.Loop(); {
					save(b, m, caller, fmt.Sprint(random.Uint64()), text(30))
				}
			})
		})
	}
}
