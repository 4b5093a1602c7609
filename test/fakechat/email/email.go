// Package email is a fake mail provider: an IMAP inbox and an SMTP server on loopback.
package email

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
	"github.com/emersion/go-smtp"

	"triggerfish/config"
	"triggerfish/test/fakechat"
)

// The bot's account, and the name under which the provider gives its verdicts.
const (
	Address    = "bot@example.org"
	AuthServID = "mx.example.org"
	password   = "fake-mail-password"
)

// Fake is a provider with one account.
type Fake struct {
	t                  testing.TB
	record             fakechat.Record
	user               *imapmemserver.User
	imapPort, smtpPort int

	mu      sync.Mutex
	conns   []net.Conn
	said    int
	last    string
	letters []string
}

// Start serves until the test ends.
func Start(t testing.TB) *Fake {
	f := &Fake{t: t, user: imapmemserver.NewUser(Address, password)}
	f.must(f.user.Create("INBOX", nil))
	accounts := imapmemserver.New()
	accounts.AddUser(f.user)
	quiet := log.New(io.Discard, "", 0)
	reader := imapserver.New(&imapserver.Options{
		InsecureAuth: true, Logger: quiet,
		NewSession: func(conn *imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.conns = append(f.conns, conn.NetConn())
			return &imapSession{accounts.NewSession(), f}, nil, nil
		},
	})
	sender := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &smtpSession{f: f}, nil }))
	sender.AllowInsecureAuth, sender.MaxMessageBytes, sender.ErrorLog = true, 25<<20, quiet
	f.imapPort, f.smtpPort = f.serve(reader.Serve), f.serve(sender.Serve)
	t.Cleanup(func() { _, _ = reader.Close(), sender.Close() })
	return f
}

func (f *Fake) serve(serve func(net.Listener) error) (port int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	f.t.Cleanup(func() { _ = listener.Close() })
	go func() { _ = serve(listener) }()
	return listener.Addr().(*net.TCPAddr).Port
}

func (f *Fake) must(err error) {
	if err != nil {
		f.t.Fatal(err)
	}
}

type imapSession struct {
	imapserver.Session
	f *Fake
}

func (s *imapSession) Login(user, password string) error {
	if s.f.record.Revoked() {
		return imapserver.ErrAuthFailed
	}
	return s.Session.Login(user, password)
}

// Idle first reports what came since the last command, as real servers do.
func (s *imapSession) Idle(w *imapserver.UpdateWriter, stop <-chan struct{}) error {
	ticker := time.NewTicker(5 * time.Millisecond)
	defer ticker.Stop()
	for {
		if err := s.Poll(w, true); err != nil {
			return err
		}
		select {
		case <-stop:
			return nil
		case <-ticker.C:
		}
	}
}

// Facts describes mail.
func (*Fake) Facts() fakechat.Facts {
	return fakechat.Facts{
		Name: "email", OwnerKey: "ownerEmail", Files: true,
		People: [4]string{"owner@example.com", "ann@example.com", "bob@example.net", "cy@example.net"},
	}
}

// Settings reach this fake from a config file.
func (f *Fake) Settings() string {
	return fmt.Sprintf("type: email, imapHost: 127.0.0.1, imapPort: %d, smtpHost: 127.0.0.1, smtpPort: %d, "+
		"imapUser: %[3]q, smtpUser: %[3]q, fromAddress: %[3]q, imapPassword: %[4]q, smtpPassword: %[4]q, authServId: %[5]q",
		f.imapPort, f.smtpPort, Address, password, AuthServID)
}

// Link reaches this fake from an adapter.
func (f *Fake) Link() config.Link {
	on := func(port int) config.MailServer {
		return config.MailServer{Host: "127.0.0.1", Port: port, User: Address, Password: password}
	}
	return config.Link{Platform: config.Email, IMAP: on(f.imapPort), SMTP: on(f.smtpPort), FromAddress: Address, AuthServID: AuthServID}
}

// Say delivers a mail that passed DMARC. Each person keeps to one thread.
func (f *Fake) Say(message fakechat.Incoming) {
	f.mu.Lock()
	f.said++
	number := f.said
	f.mu.Unlock()
	_, domain, _ := strings.Cut(message.From, "@")
	root := "thread." + message.From
	var raw strings.Builder
	fmt.Fprintf(&raw, "Received: by %[1]s\nAuthentication-Results: %[1]s; dmarc=pass (p=NONE) header.from=%s\n", AuthServID, domain)
	fmt.Fprintf(&raw, "From: %s\nTo: %s\nSubject: Re: Hello\nMessage-ID: <%d@%s>\n", message.From, Address, number, domain)
	fmt.Fprintf(&raw, "References: <%s>\nIn-Reply-To: <%s>\n", root, cmp.Or(message.ReplyTo, root))
	if message.FromBot {
		raw.WriteString("Auto-Submitted: auto-replied\n")
	}
	raw.WriteString("Content-Type: multipart/mixed; boundary=part\n\n")
	part := func(kind string, data []byte) {
		fmt.Fprintf(&raw, "--part\nContent-Type: %s\nContent-Transfer-Encoding: base64\n\n%s\n", kind, base64.StdEncoding.EncodeToString(data))
	}
	part("text/plain; charset=utf-8", []byte(message.Text))
	if message.File != nil {
		part(fmt.Sprintf("application/octet-stream; name=%q", message.File.Name), message.File.Data)
	}
	if message.Voice {
		part("audio/ogg", []byte("OggS\x00"))
	}
	f.Deliver(raw.String() + "--part--\n")
}

// Deliver puts a mail in the inbox as it stands, but with CRLF.
func (f *Fake) Deliver(raw string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.last = raw
	_, err := f.user.Append("INBOX", bytes.NewReader([]byte(strings.ReplaceAll(raw, "\n", "\r\n"))), &imap.AppendOptions{})
	f.must(err)
}

// Repeat delivers the last mail again, as a relay does that missed the acknowledgement.
func (f *Fake) Repeat() {
	f.mu.Lock()
	last := f.last
	f.mu.Unlock()
	f.Deliver(last)
}

// Confirmed counts the mails marked as seen.
func (f *Fake) Confirmed() int {
	status, err := f.user.Status("INBOX", &imap.StatusOptions{NumMessages: true, NumUnseen: true})
	f.must(err)
	return int(*status.NumMessages - *status.NumUnseen)
}

// Renumber empties the inbox and gives it a new UIDVALIDITY.
func (f *Fake) Renumber() {
	f.must(f.user.Delete("INBOX"))
	f.must(f.user.Create("INBOX", nil))
}

// Drop cuts the IMAP connections.
func (f *Fake) Drop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, conn := range f.conns {
		_ = conn.Close()
	}
	f.conns = nil
}

// Record is what the bot has sent.
func (f *Fake) Record() *fakechat.Record { return &f.record }

// Letters are the bot's mails as they went over the wire.
func (f *Fake) Letters() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.letters)
}
