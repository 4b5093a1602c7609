// Package email is the mail channel: it reads a mailbox over IMAP, and sends over SMTP.
package email

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

const (
	dialWithin = 20 * time.Second
	sendEvery  = 2 * time.Second
)

// Account is one mailbox, and the server through which it sends.
type Account struct {
	imap, smtp server
	address    string
	authServID string
	place      place // only Listen uses it
}

// New makes an account that is not yet connected.
func New(link config.Link) *Account {
	a := &Account{
		imap:       newServer("IMAP", link.IMAP, 993),
		smtp:       newServer("SMTP", link.SMTP, 465),
		address:    config.Email.NormalID(link.FromAddress),
		authServID: link.AuthServID,
	}
	if a.authServID == "" && strings.EqualFold(link.IMAP.Host, "imap.gmail.com") {
		a.authServID = "mx.google.com"
	}
	return a
}

// Traits allows a burst and then 30 mails a minute, as providers throttle fast senders.
func (*Account) Traits() messages.Traits {
	return messages.Traits{Overall: messages.Pace{Every: sendEvery, Burst: 100}}
}

// security is how a connection comes to be encrypted.
type security uint8

const (
	startTLS security = iota
	implicitTLS
	cleartext // only where the bytes never leave this machine
)

type server struct {
	config.MailServer
	protocol string
	security security
	tls      *tls.Config
}

func newServer(protocol string, account config.MailServer, tlsPort int) server {
	s := server{MailServer: account, protocol: protocol, tls: &tls.Config{ServerName: account.Host}}
	switch {
	case s.Port == tlsPort:
		s.security = implicitTLS
	case strings.EqualFold(s.Host, "localhost") || net.ParseIP(s.Host).IsLoopback():
		s.security = cleartext
	}
	return s
}

// dial returns a connection that closes when ctx ends, which the caller must
// see to. Neither library takes a context, and this ends whatever they wait for.
func (s server) dial(ctx context.Context) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialWithin}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(s.Host, strconv.Itoa(s.Port)))
	if err != nil {
		return nil, s.failed("could not be reached", err)
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if s.security == implicitTLS {
		return tls.Client(conn, s.tls), nil
	}
	return conn, nil
}

// failed never repeats what a server said, which may echo a password or a mail.
func (s server) failed(how string, err error) *messages.ChannelError {
	failure := &messages.ChannelError{Cause: fmt.Sprintf("the %s server %s %s", s.protocol, s.Host, how)}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		failure.Mishap = messages.Misconfigured
		failure.Cause = fmt.Sprintf("the certificate of the %s server %s is not trusted", s.protocol, s.Host)
		failure.Advice = fmt.Sprintf("Set %s to the name on the certificate, and check that it has not expired.", s.key("Host"))
	} else if network, ok := errors.AsType[*net.OpError](err); ok {
		failure.Cause += ": " + network.Err.Error()
	}
	return failure
}

func (s server) noTLS(err error) error {
	failure := s.failed("did not start TLS", err)
	failure.Advice = cmp.Or(failure.Advice, fmt.Sprintf("Check %s. A password is never sent unencrypted.", s.key("Port")))
	return failure
}

func (s server) loginRefused() error {
	failure := s.failed("rejected the login", nil)
	failure.Mishap = messages.Misconfigured
	failure.Advice = fmt.Sprintf("Check %s and %s. Most providers want an app password.", s.key("User"), s.key("Password"))
	return failure
}

func (s server) key(name string) string { return strings.ToLower(s.protocol) + name }

// plainAddress is ASCII, since lower-casing turns some other letters into
// ASCII ones, and has nothing that needs quoting in a header or a command.
var plainAddress = lazily("^[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]+@[A-Za-z0-9.-]+$")

func domainOf(address string) string { return address[strings.LastIndexByte(address, '@')+1:] }

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}

// lazily keeps a pattern's cost out of the daemon's start.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
