//go:build sweep && linux

package sweep

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"triggerfish/test/fakechat"
	"triggerfish/test/fakechat/discord"
	"triggerfish/test/fakechat/email"
	"triggerfish/test/fakechat/slack"
	"triggerfish/test/fakechat/telegram"
	"triggerfish/test/fakechat/webchat"
	"triggerfish/test/fakechat/whatsapp"
	"triggerfish/test/fakemodel"
)

// BenchmarkChannel times a message until the last part of its reply.
func BenchmarkChannel(b *testing.B) {
	for _, channel := range []struct {
		name  string
		start func(testing.TB) fakechat.Platform
		long  int           // bytes of which ten times fit in one burst of the platform's pace
		rest  time.Duration // before each long reply, for that pace to recover
	}{
		{"telegram", func(t testing.TB) fakechat.Platform { return telegram.Start(t) }, 4000, 300 * time.Millisecond},
		{"discord", func(t testing.TB) fakechat.Platform { return discord.Start(t) }, 700, 600 * time.Millisecond},
		{"slack", func(t testing.TB) fakechat.Platform { return slack.Start(t) }, 4000, 0},
		{"whatsapp", func(t testing.TB) fakechat.Platform { return whatsapp.Start(t) }, 4000, 100 * time.Millisecond},
		{"email", func(t testing.TB) fakechat.Platform { return email.Start(t) }, 4000, 0},
		{"webchat", func(t testing.TB) fakechat.Platform { return webchat.Start(t) }, 4000, 0},
	} {
		b.Run(channel.name, func(b *testing.B) {
			sweep(b, func(b *testing.B, size int) *world { return onChannel(newWorld(b, size), channel.start(b)) },
				[]trial{{"short", replying(100, 0)}, {"long", replying(channel.long, channel.rest)}})
		})
	}
}

func onChannel(w *world, platform fakechat.Platform) *world {
	w.platform = platform
	facts, settings := platform.Facts(), platform.Settings()
	if people := facts.People; !facts.Direct {
		settings += fmt.Sprintf(", %s: %q, user_classifications: {%q: PUBLIC, %q: PUBLIC, %q: PUBLIC}", facts.OwnerKey, people[0], people[1], people[2], people[3])
	}
	w.start("openai", fmt.Sprintf("channels:\n  %s: {%s}\n", facts.Name, settings))
	w.MustCtl("start") // which waits for the channel to connect
	return w
}

// replying takes the people in turn, since each chat has a pace of its own.
func replying(bytes int, rest time.Duration) func(*world) func() {
	return func(w *world) func() {
		time.Sleep(rest)
		people, end := w.platform.Facts().People, "End of "+w.name()
		w.reply.Store(&fakemodel.Reply{Text: w.text(bytes) + end})
		return func() { w.exchange(people[w.serial%len(people)], end) }
	}
}

// exchange has a person give the cue, and returns the next message that holds want.
func (w *world) exchange(person, want string) (text string) {
	record := w.platform.Record()
	before := len(record.Sent())
	w.platform.Say(fakechat.Incoming{From: person, Text: cue})
	w.await(want, func() bool {
		return slices.ContainsFunc(record.Sent()[before:], func(sent fakechat.Sent) bool {
			text = sent.Text
			return strings.Contains(text, want)
		})
	})
	return text
}
