package channel

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

// inbox notes when each message is submitted.
type inbox struct {
	Sessions
	start time.Time
	taken []string
}

func (i *inbox) Submit(in messages.Inbound, _ ...messages.Write) <-chan error {
	i.taken = append(i.taken, fmt.Sprint(time.Since(i.start), " ", in.Text))
	stored := make(chan error)
	close(stored)
	return stored
}

func TestSlowFilesHaveOneDeadlineAndTheOwnerGoesFirst(t *testing.T) {
	slow := messages.Attachment{Name: "a.txt", Open: func(ctx context.Context) (io.ReadCloser, error) {
		select {
		case <-time.After(fetchWithin - time.Second):
			return io.NopCloser(strings.NewReader("words")), nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}}
	onBench(t, works, func(b *bench) {
		sessions := &inbox{start: b.start}
		b.sessions = sessions
		channel := b.cfg.Channels["chat"]
		channel.People = map[string]messages.Level{"guest": messages.Public}
		b.cfg.Channels["chat"] = channel
		err := b.port.Take(b.t.Context(),
			messages.Arrival{ID: "1", Chat: "guest", Sender: "guest", Attachments: slices.Repeat([]messages.Attachment{slow}, messages.MaxAttachments)},
			messages.Arrival{ID: "2", Chat: "owner", Sender: "owner", Text: "hello"},
		)
		if took := time.Since(b.start); err != nil || took > fetchWithin || !slices.Equal(sessions.taken, []string{"0s hello"}) {
			b.t.Errorf("after %v: %v, taken %q", took, err, sessions.taken)
		}
		if sent := strings.Join(b.settle(), " "); !strings.Contains(sent, "guest I could not fetch") {
			b.t.Errorf("sent %q", sent)
		}
	})
}

func TestAnOwnerOnlyGroupReadsTheOwnersFilesAndNobodyElses(t *testing.T) {
	file := func(words string, forwarded bool) messages.Attachment {
		return messages.Attachment{Name: "a.txt", Forwarded: forwarded, Open: func(context.Context) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(words)), nil
		}}
	}
	onBench(t, works, func(b *bench) {
		channel := b.cfg.Channels["chat"]
		channel.Groups = map[string]config.Group{"group": {Mode: config.OwnerOnly, Level: messages.Internal}}
		b.cfg.Channels["chat"] = channel
		for _, quoted := range []string{"", "theirs"} {
			message, err := intake{&channelActor{Hub: b.Hub, name: "chat"}, channel, &messages.Arrival{
				Chat: "group", Group: true, Sender: "owner", Quoted: quoted, Attachments: []messages.Attachment{file("theirs", true), file("mine", false)},
			}}.read(b.t.Context())
			if err != nil || !strings.Contains(message.Quoted, "mine") || strings.Contains(message.Quoted, "theirs") {
				b.t.Errorf("it read %q (%v)", message.Quoted, err)
			}
		}
	})
}

func TestTheTerminalsOnlyRecipientIsTheOwner(t *testing.T) {
	if to, err := recipient(config.Channel{Name: messages.Terminal}, "user"); err != nil || to != messages.InTerminal(messages.DefaultName) {
		t.Errorf("it goes to %+v (%v)", to, err)
	}
}

func TestUnprovenMailDoesNotUseUpItsAddressesPace(t *testing.T) {
	const ann = "ann@example.com"
	channel := config.Channel{AnswersStrangers: true, People: map[string]messages.Level{ann: messages.Internal}}
	var d doorman
	for range 2 * senderPace.Burst {
		d.screen(channel, &messages.Arrival{Chat: ann})
	}
	if got := d.screen(channel, &messages.Arrival{Chat: ann, Sender: ann}); got != admit {
		t.Errorf("her own mail got verdict %d", got)
	}
}
