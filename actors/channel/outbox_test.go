package channel

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"triggerfish/actors/supervise"
	"triggerfish/config"
	"triggerfish/messages"
	"triggerfish/test/fakestore"
)

// bench is a hub with one channel on a scripted platform, inside a synctest bubble.
type bench struct {
	*Hub
	t     *testing.T
	store fakestore.Store
	start time.Time

	mu      sync.Mutex
	cfg     *config.Config
	sent    []string // "time chat text"
	outcome func(messages.Post) error
	port    messages.Port
}

func (b *bench) Traits() messages.Traits {
	return messages.Traits{
		Fits:    func(text string) bool { return len(text) <= 40 },
		Overall: messages.Pace{Every: 100 * time.Millisecond, Burst: 10},
		Direct:  messages.Pace{Every: time.Second, Burst: 2},
	}
}

func (b *bench) Listen(ctx context.Context, port messages.Port) error {
	b.port = port
	port.Connected("bot")
	<-ctx.Done()
	return ctx.Err()
}

func (b *bench) Send(_ context.Context, post messages.Post) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.outcome(post); err != nil {
		return "", err
	}
	b.sent = append(b.sent, fmt.Sprint(time.Since(b.start).Round(50*time.Millisecond), " ", post.To.Chat, " ", strings.ReplaceAll(post.Text, separator, "|")))
	return fmt.Sprint(len(b.sent)), nil
}

func (b *bench) configure(level messages.Level) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cfg = &config.Config{Channels: map[string]config.Channel{"chat": {Name: "chat", Level: level, Owner: "owner", Link: config.Link{Platform: config.Telegram}}}}
}

func onBench(t *testing.T, outcome func(messages.Post) error, test func(*bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{t: t, start: time.Now(), outcome: outcome}
		b.configure(messages.Internal)
		current := func() *config.Config {
			b.mu.Lock()
			defer b.mu.Unlock()
			return b.cfg
		}
		tree := supervise.NewTree(slog.New(slog.DiscardHandler))
		b.Hub = NewHub(tree, &b.store, nil, current, func(config.Link) Platform { return b })
		tree.Subscribe(b.Observe)
		b.Run(b.cfg.Channels)
		defer time.Sleep(time.Minute) // for Proto.Actor's dead-letter timer
		defer b.Run(nil)
		synctest.Wait()
		test(b)
	})
}

func works(messages.Post) error { return nil }

func (b *bench) post(chat, text string, level messages.Level) {
	out := messages.Notice(messages.Audience{Channel: "chat", Chat: chat, Person: chat}, "main", text, time.Now())
	out.Label.Level = level
	if err := b.Post(b.t.Context(), out); err != nil {
		b.t.Fatal(err)
	}
	synctest.Wait()
}

// settle waits out every retry, and checks that the outbox is then empty.
func (b *bench) settle() []string {
	b.t.Helper()
	time.Sleep(time.Hour)
	synctest.Wait()
	if held, _ := messages.Outbox.List(&b.store, "chat/"); len(held) > 0 || b.Waiting() != 0 {
		b.t.Fatalf("%d waiting; the outbox holds %+v", b.Waiting(), held)
	}
	return b.sent
}

func (b *bench) expect(want ...string) {
	b.t.Helper()
	if got := b.settle(); !slices.Equal(got, want) {
		b.t.Fatalf("sent %q, want %q", got, want)
	}
}

func TestAChatsBacklogIsFoldedAtItsPace(t *testing.T) {
	onBench(t, works, func(b *bench) {
		for _, text := range []string{"a", "b", "c", "d", "e"} {
			b.post("owner", text, messages.Public)
		}
		b.expect("0s owner a", "0s owner b", "1s owner c|d|e")
	})
}

func TestAMessageIsNotWithheldForTheOneThatWaitsBesideIt(t *testing.T) {
	onBench(t, works, func(b *bench) {
		for _, text := range []string{"a", "b", "harmless"} {
			b.post("owner", text, messages.Public)
		}
		b.post("owner", "CANARY", messages.Internal)
		b.configure(messages.Public)
		if sent := strings.Join(b.settle(), " "); strings.Contains(sent, "CANARY") || !strings.Contains(sent, "harmless") {
			b.t.Fatalf("sent %q", sent)
		}
	})
}

func TestACrowdNeverDelaysTheOwner(t *testing.T) {
	onBench(t, works, func(b *bench) {
		for i := range 50 {
			b.post(fmt.Sprint("guest", i), "hi", messages.Public)
		}
		b.post("owner", "hi", messages.Public)
		if sent := b.settle(); len(sent) != 51 || sent[8] != "0s owner hi" || !strings.HasPrefix(sent[50], "4.3s") {
			b.t.Fatalf("sent %q", sent)
		}
	})
}

func TestASendIsRetriedWithoutRepeatingEarlierParts(t *testing.T) {
	failures := []func() error{
		func() error { return nil },
		func() error { return &messages.ChannelError{Mishap: messages.Throttled, RetryAfter: 30 * time.Second} },
		func() error { panic("bug") },
		func() error { return &messages.ChannelError{Mishap: messages.BadMarkup} },
	}
	var plain bool
	onBench(t, func(post messages.Post) error {
		if plain = post.Plain; len(failures) == 0 {
			return nil
		}
		next := failures[0]
		failures = failures[1:]
		return next()
	}, func(b *bench) {
		first, second := strings.Repeat("x", 30), strings.Repeat("y", 30)
		b.post("owner", first+"\n\n"+second, messages.Public)
		if b.expect("0s owner "+first, "30s owner "+second); !plain {
			b.t.Error("refused markup was not sent again as plain text")
		}
	})
}

func TestAQuestionThatIsWithdrawnWhileItWaitsIsNotAsked(t *testing.T) {
	onBench(t, works, func(b *bench) {
		b.post("owner", "one", messages.Public)
		b.post("owner", "two", messages.Public)
		question := messages.Notice(messages.Audience{Channel: "chat", Chat: "owner", Person: "owner"}, "main", "May I?", time.Now())
		question.Approval = "k3f9"
		if err := errors.Join(b.Post(b.t.Context(), question), b.store.Save(b.t.Context(), messages.Outbox.Delete(question.Key()))); err != nil {
			b.t.Fatal(err)
		}
		b.expect("0s owner one", "0s owner two")
	})
}

func TestTheOutboxChecksAgainAsItSends(t *testing.T) {
	down := true
	onBench(t, func(messages.Post) error {
		if down {
			down = false
			return &messages.ChannelError{Mishap: messages.Throttled, RetryAfter: time.Second}
		}
		return nil
	}, func(b *bench) {
		b.post("owner", "CANARY", messages.Internal)
		b.configure(messages.Public)
		if sent := strings.Join(b.settle(), " "); strings.Contains(sent, "CANARY") || !strings.Contains(sent, "cleared") {
			b.t.Fatalf("sent %q", sent)
		}
	})
}

func TestAnUndeliverableMessageGoesToTheTerminalWithItsLabel(t *testing.T) {
	onBench(t, func(messages.Post) error {
		return &messages.ChannelError{Mishap: messages.Undeliverable, Cause: "blocked"}
	}, func(b *bench) {
		b.post("owner", "the report", messages.Internal)
		b.expect()
		held, _ := messages.Outbox.List(&b.store, messages.Terminal+"/")
		if len(held) != 1 || !strings.Contains(held[0].Text, "the report") || held[0].Label.Level != messages.Internal {
			b.t.Fatalf("the terminal holds %+v", held)
		}
	})
}

func (b *bench) toldInTerminal() string {
	var texts []string
	held, _ := messages.Outbox.List(&b.store, messages.Terminal+"/")
	for _, out := range held {
		texts = append(texts, out.Text)
	}
	return strings.Join(texts, "|")
}

func TestARefusedFileIsNamedAndItsDeliveredTextIsNot(t *testing.T) {
	onBench(t, func(post messages.Post) error {
		if post.File != nil {
			return &messages.ChannelError{Mishap: messages.Undeliverable, Cause: "too large"}
		}
		return nil
	}, func(b *bench) {
		out := messages.Notice(messages.DirectChat("chat", "owner"), "main", "here it is", time.Now())
		out.File = &messages.File{Name: "report.pdf", Data: []byte("x")}
		if err := b.Post(b.t.Context(), out); err != nil {
			b.t.Fatal(err)
		}
		b.expect("0s owner here it is")
		if told := b.toldInTerminal(); told != `The file "report.pdf" to owner on chat could not be delivered: too large.` {
			b.t.Errorf("the owner was told %q", told)
		}
	})
}

func TestAMessageForARemovedChannelGoesToTheTerminalAfterAWeek(t *testing.T) {
	onBench(t, func(messages.Post) error { return &messages.ChannelError{Cause: "down"} }, func(b *bench) {
		time.Sleep(time.Until(messages.SeqTime(messages.NextSeq(time.Now())))) // other tests' clocks have run ahead
		b.post("owner", "the report", messages.Internal)
		b.Run(nil)
		b.cfg = &config.Config{}
		for _, want := range []int{0, 1, 1} {
			time.Sleep(4 * 24 * time.Hour)
			if err := b.GiveUpStranded(b.t.Context()); err != nil || strings.Count(b.toldInTerminal(), "the report") != want {
				b.t.Fatalf("the owner was told %q (%v)", b.toldInTerminal(), err)
			}
		}
		if held, _ := messages.Outbox.List(&b.store, messages.Terminal+"/"); held[0].Label.Level != messages.Internal {
			b.t.Errorf("the notice is %s", held[0].Label)
		}
		b.expect()
	})
}
