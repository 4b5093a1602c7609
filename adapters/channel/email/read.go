package email

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // decodes every charset
	"github.com/emersion/go-message/mail"

	"triggerfish/messages"
)

const (
	maxReferences = 20
	maxIDBytes    = 900 // fits one line of a header
)

// route is what a reply needs to join its thread.
type route struct {
	Subject    string   `json:"subject"`
	References []string `json:"references"` // the root first, the mail to answer last
}

var (
	replyPrefix   = lazily(`(?i)^(re|aw|sv|antw|odp) ?:`)
	forwardPrefix = lazily(`(?i)^(fwd?|wg|tr|rv|enc|doorst|转发) ?[:：]`)
)

// read makes an arrival of a mail, unless nobody should answer it. Of a mail
// whose size is past the bound, raw is only the header.
func (a *Account) read(raw []byte, size int64) (arrival messages.Arrival, ok bool) {
	entity, err := message.Read(bytes.NewReader(raw))
	if entity == nil {
		return arrival, false
	}
	header := mail.Header{Header: entity.Header}
	from, ok := author(header)
	if !ok || from.Address == a.address || automatic(header, from.Address) {
		return arrival, false
	}
	arrival.Chat, arrival.SenderName = from.Address, from.Name
	if a.proves(header, from.Address) {
		arrival.Sender = from.Address
	}
	own, parents := idsIn(header, "Message-Id"), idsIn(header, "In-Reply-To")
	// The proven sender is part of the id, so no forger can use one up.
	if arrival.ID = digest(arrival.Sender, arrival.Chat, first(own)); len(own) == 0 {
		arrival.ID = digest(arrival.Sender, string(raw))
	}
	arrival.InReplyTo = first(parents)
	ancestors := idsIn(header, "References")
	if len(ancestors) == 0 {
		ancestors = parents
	}
	thread := route{Subject: subjectOf(header), References: slices.Concat(ancestors, own)}
	if extra := len(thread.References) - maxReferences; extra > 0 {
		thread.References = slices.Delete(thread.References, 1, 1+extra)
	}
	arrival.Thread = digest(cmp.Or(first(thread.References), arrival.ID))[:12]
	note, _ := json.Marshal(thread) // strings always encode
	arrival.Route = string(note)

	if size > maxMailBytes {
		arrival.Attachments = []messages.Attachment{{Name: "This mail", Size: size}} // too large ever to be opened
		return arrival, true
	}
	var body content
	if message.IsUnknownEncoding(err) || body.read(entity, 0) != nil {
		arrival.Unreadable = "mail that is damaged, or has more than 1 MiB of text or 200 parts"
		return arrival, true
	}
	arrival.Attachments, arrival.Unreadable = body.files, body.unreadable
	arrival.Text, arrival.Quoted = a.words(body, thread.Subject, arrival.InReplyTo)
	return arrival, true
}

// words tells the sender's own words from other people's.
func (a *Account) words(body content, subject, parent string) (text, quoted string) {
	text, quoted = separate(body.text, func(heading string) bool {
		return strings.Contains(strings.ToLower(heading), a.address) || strings.HasPrefix(parent, idPrefix) && !strings.Contains(heading, "@")
	})
	quoted = paragraphs(quoted, body.enclosed)
	switch {
	case forwardPrefix().MatchString(subject):
		if quoted == "" { // it was forwarded in a way that hides where it begins
			text, quoted = "", text
		}
		return text, paragraphs("Subject: "+subject, quoted)
	case strings.HasPrefix(text, "/"):
		text, _, _ = strings.Cut(text, "\n-- \n") // a signature is no argument
		return strings.TrimSpace(text), quoted
	case subject == "" || parent != "" || replyPrefix().MatchString(subject):
		return text, quoted
	case text == "":
		return subject, quoted
	}
	return paragraphs("Subject: "+subject, text), quoted
}

func subjectOf(header mail.Header) string {
	subject, _ := header.Subject() // in an unknown charset it stays as written
	return oneLine(subject)
}

// oneLine is text that is fit for a header.
func oneLine(text string) string {
	runes := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' }), " "))
	return string(runes[:min(len(runes), 500)])
}

// idsIn keeps the ids that come before a malformed one.
func idsIn(header mail.Header, key string) []string {
	ids, _ := header.MsgIDList(key)
	return slices.DeleteFunc(ids, func(id string) bool { return len(id) > maxIDBytes })
}

func first(ids []string) string {
	if len(ids) == 0 {
		return ""
	}
	return ids[0]
}

func paragraphs(above, below string) string { return strings.TrimSpace(above + "\n\n" + below) }
