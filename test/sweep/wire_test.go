//go:build sweep && linux

package sweep

import (
	"strings"
	"testing"

	"triggerfish/test/fakemodel"
)

// BenchmarkWire times a turn after 40 entries, and a reply in 500 fragments.
// Ten times that history is about the longest that is not compacted.
func BenchmarkWire(b *testing.B) {
	for _, provider := range []string{"openai", "anthropic", "google"} {
		b.Run(provider, func(b *testing.B) {
			sweep(b, func(b *testing.B, size int) *world {
				w := newWorld(b, size).start(provider, "")
				chat := w.Chat("main")
				for range 20 * size {
					w.ask(chat, paragraph)
				}
				chat.Close()
				return w
			}, []trial{{"history", afterHistory}, {"fragments", inFragments}})
		})
	}
}

func afterHistory(w *world) func() {
	chat := w.Chat("main")
	return func() {
		w.ask(chat, paragraph)
		chat.Close()
		if sent := int(w.history.Load()); sent < 40*w.size {
			w.b.Fatalf("the model got only %d entries", sent)
		}
	}
}

func inFragments(w *world) func() {
	chat, reply := w.Chat(w.name()), fakemodel.Say(strings.Repeat("word ", 500*w.size)+"end")
	w.reply.Store(&reply)
	return func() {
		if turn := w.ask(chat, cue); turn.Text != reply.Text {
			w.b.Fatalf("%d bytes of %d arrived", len(turn.Text), len(reply.Text))
		}
	}
}
