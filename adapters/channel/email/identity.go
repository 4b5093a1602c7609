package email

import (
	"cmp"
	"slices"
	"strings"

	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-msgauth/authres"
)

// author is the one address that a mail claims to be from.
func author(header mail.Header) (from *mail.Address, ok bool) {
	list, err := header.AddressList("From")
	if err != nil || len(list) != 1 || len(header.Values("From")) != 1 || !plainAddress().MatchString(list[0].Address) {
		return nil, false
	}
	return &mail.Address{Name: list[0].Name, Address: strings.ToLower(list[0].Address)}, true
}

// automatic reports whether a program wrote the mail, so that to answer might start a loop (RFC 3834).
func automatic(header mail.Header, from string) bool {
	keyword := func(key string) string {
		value, _, _ := strings.Cut(plainTokens(header.Get(key)), ";")
		return strings.ToLower(strings.TrimSpace(value))
	}
	return cmp.Or(keyword("Auto-Submitted"), "no") != "no" ||
		slices.Contains([]string{"bulk", "list", "junk", "auto_reply"}, keyword("Precedence")) ||
		slices.ContainsFunc([]string{"List-Id", "List-Unsubscribe", "X-Autoreply", "X-Autorespond", "X-Failed-Recipients"}, header.Has) ||
		keyword("Return-Path") == "<>" || keyword("Content-Type") == "multipart/report" ||
		strings.HasPrefix(from, "mailer-daemon@")
}

// proves reports whether our server vouched for the domain of from.
func (a *Account) proves(header mail.Header, from string) bool {
	proven := false
	for _, result := range a.verdict(header) {
		switch r := result.(type) {
		case *authres.DMARCResult:
			if r.Value == authres.ResultFail {
				return false
			}
			proven = proven || r.Value == authres.ResultPass && strings.EqualFold(r.From, domainOf(from))
		case *authres.DKIMResult:
			signer := cmp.Or(r.Domain, domainOf(r.Identifier))
			proven = proven || r.Value == authres.ResultPass && strings.EqualFold(signer, domainOf(from))
		}
	}
	return proven && a.isAddressee(header)
}

// verdict is the topmost Authentication-Results, if our own server wrote it.
// Where the server's name is not known, only its place can show that: whatever
// a sender writes ends up below the Received line that each server must add.
func (a *Account) verdict(header mail.Header) []authres.Result {
	for fields := header.Fields(); fields.Next(); {
		switch strings.ToLower(fields.Key()) {
		case "received":
			if a.authServID == "" {
				return nil
			}
		case "authentication-results":
			id, results, err := authres.Parse(plainTokens(fields.Value()))
			if err != nil || a.authServID != "" && !strings.EqualFold(id, a.authServID) {
				return nil
			}
			return results
		}
	}
	return nil
}

// isAddressee tells a mail written to us from one that was written to somebody
// else and sent on with its signature intact. A field that was added above the
// signed one leaves the signature intact too.
func (a *Account) isAddressee(header mail.Header) bool {
	for _, key := range []string{"To", "Cc", "Subject", "Content-Type"} {
		if len(header.Values(key)) > 1 {
			return false
		}
	}
	to, _ := header.AddressList("To") // a list that cannot be read names nobody
	cc, _ := header.AddressList("Cc")
	return slices.ContainsFunc(append(to, cc...), func(recipient *mail.Address) bool {
		untagged := plusTag().ReplaceAllString(recipient.Address, "@")
		return strings.EqualFold(recipient.Address, a.address) || strings.EqualFold(untagged, a.address) || strings.EqualFold(untagged, a.imap.User)
	})
}

var plusTag = lazily(`\+[^@]*@`)

// plainTokens removes comments, and defuses quoted strings. A server repeats
// the sender's own words in both, and authres would read results out of them.
// It returns "" where it is in doubt about their ends.
func plainTokens(value string) string {
	var plain strings.Builder
	depth, quoted := 0, false
	for _, r := range value {
		switch {
		case r == '\\', r == '"' && depth > 0, r == ')' && depth == 0 && !quoted:
			return ""
		case r == '"':
			quoted = !quoted
		case quoted && (r == ';' || r == '=' || r <= ' ' || r > '~'):
			plain.WriteByte('_')
		case r == '(' && !quoted:
			depth++
		case r == ')' && !quoted:
			depth--
			plain.WriteByte(' ')
		case depth == 0:
			plain.WriteRune(r)
		}
	}
	if depth > 0 || quoted {
		return ""
	}
	return plain.String()
}
