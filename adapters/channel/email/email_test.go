package email

import (
	"context"
	"errors"
	"net/mail"
	"strings"
	"sync"
	"testing"
	"time"

	"triggerfish/messages"
	"triggerfish/test/fakechat"
	fake "triggerfish/test/fakechat/email"
)

// desk stands in for the channel actor.
type desk struct {
	messages.Port
	connected chan string
	arrivals  chan messages.Arrival
	bookmarks sync.Map
	failure   error
}

func newDesk() *desk {
	return &desk{connected: make(chan string, 1), arrivals: make(chan messages.Arrival, 10)}
}

func (d *desk) Connected(as string)            { d.connected <- as }
func (d *desk) SetBookmark(name, value string) { d.bookmarks.Store(name, value) }

func (d *desk) Bookmark(name string) (string, error) {
	value, _ := d.bookmarks.LoadOrStore(name, "")
	return value.(string), nil
}

func (d *desk) Take(_ context.Context, arrivals ...messages.Arrival) error {
	d.arrivals <- arrivals[0]
	return d.failure
}

// listen returns once the account is connected.
func (d *desk) listen(t *testing.T, account *Account) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- account.Listen(ctx, d) }()
	select {
	case <-d.connected:
	case err := <-ended:
		if len(d.connected) == 0 {
			t.Fatal(err)
		}
		ended <- err
	}
	return func() { cancel(); t.Log("Listen ended:", <-ended) }
}

func (d *desk) next(t *testing.T, text string) messages.Arrival {
	t.Helper()
	select {
	case arrival := <-d.arrivals:
		if arrival.Text != text {
			t.Fatalf("got %q, want %q", arrival.Text, text)
		}
		return arrival
	case <-time.After(20 * time.Second):
		t.Fatalf("%q did not arrive", text)
		return messages.Arrival{}
	}
}

func hasMishap(err error, mishap messages.Mishap) bool {
	failure, ok := errors.AsType[*messages.ChannelError](err)
	return ok && failure.Mishap == mishap
}

func TestOldMailIsSkippedAndNoNewMailIsLost(t *testing.T) {
	provider, d := fake.Start(t), newDesk()
	say := func(text string) { provider.Say(fakechat.Incoming{From: "owner@example.com", Text: text}) }
	say("old")
	d.failure = errors.New("the disk is full")
	stop := d.listen(t, New(provider.Link()))
	say("new")
	d.next(t, "new")
	if stop(); provider.Confirmed() != 0 {
		t.Fatal("a mail that was not stored is marked as seen")
	}
	d.failure = nil
	stop = d.listen(t, New(provider.Link()))
	d.next(t, "new")
	say("newer")
	d.next(t, "newer")
	if stop(); provider.Confirmed() == 0 {
		t.Fatal("a mail that was stored is not marked as seen")
	}
	provider.Renumber()
	say("renumbered")
	defer d.listen(t, New(provider.Link()))()
	d.next(t, "renumbered")
}

func TestOversizedMailIsNotDownloaded(t *testing.T) {
	provider, d := fake.Start(t), newDesk()
	defer d.listen(t, New(provider.Link()))()
	provider.Deliver(passed + envelope + "\n" + strings.Repeat("x", maxMailBytes))
	if got := d.next(t, ""); got.Sender == "" || len(got.Attachments) != 1 || got.Attachments[0].Size <= messages.MaxAttachmentBytes {
		t.Errorf("got %+v", got)
	}
}

func TestAReplyJoinsItsThreadAndTakesNoHeaderFromOthers(t *testing.T) {
	provider := fake.Start(t)
	account := New(provider.Link())
	question, _ := readMail("", passed+envelope+"Reply-To: eve@example.net\nSubject: =?utf-8?q?Hi=0D=0ABcc:_eve@example.net?=\n\nhi")
	post := messages.Post{To: messages.Audience{Chat: question.Chat}, Route: question.Route, Key: "1", Text: "**yes**"}
	id, err := account.Send(t.Context(), post)
	if again, _ := account.Send(t.Context(), post); err != nil || again != id {
		t.Fatalf("ids %q and %q, error %v", id, again, err)
	}
	letter, err := mail.ReadMessage(strings.NewReader(provider.Letters()[0]))
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]string{
		"To": "<owner@example.com>", "Bcc": "", "Subject": "Re: Hi Bcc: eve@example.net",
		"In-Reply-To": "<1@example.com>", "Auto-Submitted": "auto-replied",
	} {
		if got := letter.Header.Get(key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
	answer, _ := readMail("", "From: owner@example.com\nReferences: <1@example.com> <"+id+">\nIn-Reply-To: <"+id+">\n\nok")
	if answer.Thread != question.Thread || answer.InReplyTo != id {
		t.Errorf("the answer left the thread: %+v", answer)
	}
	post.To.Chat += "\r\nBcc: eve@example.net"
	if _, err := account.Send(t.Context(), post); !hasMishap(err, messages.Undeliverable) {
		t.Errorf("a recipient of two lines gave %v", err)
	}
}

func TestNoPasswordTravelsInTheClear(t *testing.T) {
	provider := fake.Start(t)
	link := provider.Link()
	link.IMAP.Host, link.SMTP.Host, link.SMTP.Port = "imap.example.org", "localhost.example.org", 465
	if remote := New(link); remote.imap.security != startTLS || remote.smtp.security != implicitTLS {
		t.Errorf("IMAP has %v and SMTP %v", remote.imap.security, remote.smtp.security)
	}
	account := New(provider.Link())
	account.imap.security, account.smtp.security = startTLS, startTLS // which the fake does not offer
	_, sendErr := account.Send(t.Context(), messages.Post{To: messages.Audience{Chat: "ann@example.com"}})
	for _, err := range []error{sendErr, account.Listen(t.Context(), newDesk())} {
		if err == nil || !strings.Contains(err.Error(), "did not start TLS") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAWrongSMTPPasswordShowsAtOnce(t *testing.T) {
	link := fake.Start(t).Link()
	link.SMTP.Password = "wrong"
	if err := New(link).Listen(t.Context(), newDesk()); !hasMishap(err, messages.Misconfigured) {
		t.Errorf("got %v", err)
	}
}
