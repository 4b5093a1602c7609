package email

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"triggerfish/messages"
)

const (
	// maxMailBytes holds the largest attachments in base64, and the text.
	maxMailBytes   = messages.MaxAttachmentBytes * 3 / 2
	maxHeaderBytes = 256 << 10

	idleFor      = 2 * time.Minute
	pollEvery    = 15 * time.Second // where the server has no IDLE
	answerWithin = time.Minute
	fetchWithin  = 10 * time.Minute
)

// place is how far the inbox has been read.
type place struct {
	Validity uint32   `json:"validity"`
	UID      imap.UID `json:"uid"`
	// Latest is when the newest mail that was read had arrived. It becomes the
	// Floor, below which mail is old, when the server renumbers the inbox.
	Latest time.Time `json:"latest"`
	Floor  time.Time `json:"floor,omitzero"`
}

// inbox is one IMAP connection.
type inbox struct {
	*Account
	port     messages.Port
	client   *imapclient.Client
	changed  chan struct{}
	watchdog *time.Timer // cuts the connection when the server has hung
}

// Listen hands over each mail that reaches the inbox after the first connection.
func (a *Account) Listen(ctx context.Context, port messages.Port) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	in := inbox{Account: a, port: port, changed: make(chan struct{}, 1), watchdog: time.AfterFunc(answerWithin, hangUp)}
	defer in.watchdog.Stop()
	if err := in.connect(ctx); err != nil {
		return err
	}
	defer in.client.Close()
	if err := in.open(); err != nil {
		return err
	}
	if err := a.checkSMTP(ctx); err != nil {
		return err
	}
	port.Connected(a.address)
	for {
		if err := in.catchUp(ctx); err != nil {
			return err
		}
		if err := in.wait(); err != nil {
			return in.lost(err)
		}
	}
}

func (in *inbox) lost(err error) error { return in.imap.failed("stopped answering", err) }

func (in *inbox) connect(ctx context.Context) error {
	conn, err := in.imap.dial(ctx)
	if err != nil {
		return err
	}
	options := &imapclient.Options{TLSConfig: in.imap.tls, UnilateralDataHandler: &imapclient.UnilateralDataHandler{
		Mailbox: func(*imapclient.UnilateralDataMailbox) {
			select {
			case in.changed <- struct{}{}:
			default:
			}
		},
	}}
	if in.imap.security != startTLS {
		in.client = imapclient.New(conn, options)
	} else if in.client, err = imapclient.NewStartTLS(conn, options); err != nil {
		return in.imap.noTLS(err)
	}
	return nil
}

func (in *inbox) logIn() error {
	if err := in.client.WaitGreeting(); err != nil {
		return in.lost(err)
	}
	if err := in.client.Login(in.imap.User, in.imap.Password).Wait(); err != nil {
		if refusal, ok := errors.AsType[*imap.Error](err); ok && refusal.Code != imap.ResponseCodeUnavailable {
			return in.imap.loginRefused()
		}
		return in.lost(err)
	}
	return nil
}

// open logs in, and finds the place from which to read.
func (in *inbox) open() error {
	if err := in.logIn(); err != nil {
		return err
	}
	box, err := in.client.Select("INBOX", nil).Wait()
	if err != nil {
		return in.imap.failed("did not open the inbox", err)
	}
	if in.place.Latest.IsZero() {
		stored, err := in.port.Bookmark(in.bookmark())
		if err != nil {
			return err
		}
		if json.Unmarshal([]byte(stored), &in.place) != nil {
			return in.skipOldMail(box)
		}
	}
	if in.place.Validity != box.UIDValidity {
		in.place = place{Validity: box.UIDValidity, Latest: in.place.Latest, Floor: in.place.Latest}
	}
	return nil
}

func (in *inbox) skipOldMail(box *imap.SelectData) error {
	start := place{Validity: box.UIDValidity, Latest: time.Now().Truncate(time.Second)}
	if box.UIDNext > 0 {
		start.UID = box.UIDNext - 1
	} else { // an old server need not say
		start.Floor = start.Latest
	}
	in.place = start
	return in.remember()
}

// bookmark names the account, so that another one starts afresh.
func (in *inbox) bookmark() string { return "inbox-" + digest(in.imap.Host, in.imap.User) }

func (in *inbox) remember() error {
	value, err := json.Marshal(in.place)
	if err == nil {
		in.port.SetBookmark(in.bookmark(), string(value))
	}
	return err
}

func (in *inbox) catchUp(ctx context.Context) error {
	in.watchdog.Reset(answerWithin)
	// A range that ends in "*" would always hold the last mail.
	unread := &imap.SearchCriteria{UID: []imap.UIDSet{{{Start: in.place.UID + 1, Stop: math.MaxUint32}}}}
	if !in.place.Floor.IsZero() {
		unread.Since = in.place.Floor.AddDate(0, 0, -2) // it is a date, in the server's zone
	}
	found, err := in.client.UIDSearch(unread, nil).Wait()
	if err != nil {
		return in.lost(err)
	}
	for _, uid := range slices.Sorted(slices.Values(found.AllUIDs())) {
		in.watchdog.Reset(fetchWithin)
		if err := in.take(ctx, uid); err != nil {
			return err
		}
		in.place.UID = uid
		if err := in.remember(); err != nil {
			return err
		}
	}
	return nil
}

// take hands over one mail, and only then marks it as seen.
func (in *inbox) take(ctx context.Context, uid imap.UID) error {
	facts, err := in.fetch(uid, imap.FetchOptions{RFC822Size: true, InternalDate: true})
	if err != nil || facts == nil || facts.InternalDate.Before(in.place.Floor) {
		return err
	}
	section := &imap.FetchItemBodySection{Peek: true, Partial: &imap.SectionPartial{Size: maxMailBytes}}
	if facts.RFC822Size > maxMailBytes {
		section.Specifier, section.Partial.Size = imap.PartSpecifierHeader, maxHeaderBytes
	}
	content, err := in.fetch(uid, imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{section}})
	if err != nil || content == nil || len(content.BodySection) == 0 {
		return err
	}
	if arrival, ok := in.read(content.BodySection[0].Bytes, facts.RFC822Size); ok {
		if err := in.port.Take(ctx, arrival); err != nil {
			return err
		}
	}
	if facts.InternalDate.After(in.place.Latest) {
		in.place.Latest = facts.InternalDate
	}
	seen := &imap.StoreFlags{Op: imap.StoreFlagsAdd, Silent: true, Flags: []imap.Flag{imap.FlagSeen}}
	err = in.client.Store(imap.UIDSetNum(uid), seen, nil).Close()
	if _, refused := errors.AsType[*imap.Error](err); err != nil && !refused { // a read-only inbox still works
		return in.lost(err)
	}
	return nil
}

// fetch returns nil for a mail that has been deleted meanwhile.
func (in *inbox) fetch(uid imap.UID, items imap.FetchOptions) (*imapclient.FetchMessageBuffer, error) {
	found, err := in.client.Fetch(imap.UIDSetNum(uid), &items).Collect()
	if err != nil {
		return nil, in.lost(err)
	}
	if len(found) == 0 {
		return nil, nil
	}
	return found[0], nil
}

// wait returns when there may be new mail.
func (in *inbox) wait() error {
	in.watchdog.Reset(idleFor + answerWithin)
	if !in.client.Caps().Has(imap.CapIdle) {
		in.pause(pollEvery)
		return in.client.Noop().Wait()
	}
	idle, err := in.client.Idle()
	if err != nil {
		return err
	}
	in.pause(idleFor)
	if err := idle.Close(); err != nil {
		return err
	}
	return idle.Wait()
}

func (in *inbox) pause(longest time.Duration) {
	select {
	case <-in.changed:
	case <-in.client.Closed():
	case <-time.After(longest):
	}
}
