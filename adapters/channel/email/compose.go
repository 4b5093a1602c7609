package email

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"time"

	"github.com/emersion/go-message/mail"

	"triggerfish/adapters/channel/markup"
	"triggerfish/messages"
)

const ownSubject = "A message from your agent"

func (a *Account) compose(post messages.Post, id string) ([]byte, error) {
	var letter bytes.Buffer
	var err error
	if header := a.header(post, id); post.File != nil {
		err = writeFile(&letter, header, post.File)
	} else {
		err = writeText(&letter, header, post)
	}
	return letter.Bytes(), err
}

func (a *Account) header(post messages.Post, id string) mail.Header {
	var header mail.Header
	header.SetDate(time.Now())
	header.SetMessageID(id)
	header.SetAddressList("From", []*mail.Address{{Address: a.address}})
	header.SetAddressList("To", []*mail.Address{{Address: post.To.Chat}})
	header.Set("X-Auto-Response-Suppress", "All")
	var thread route
	if json.Unmarshal([]byte(post.Route), &thread) != nil {
		header.Set("Auto-Submitted", "auto-generated")
		header.SetSubject(ownSubject)
		return header
	}
	header.Set("Auto-Submitted", "auto-replied")
	if !replyPrefix().MatchString(thread.Subject) {
		thread.Subject = "Re: " + thread.Subject
	}
	header.SetSubject(oneLine(thread.Subject))
	if n := len(thread.References); n > 0 {
		header.SetMsgIDList("References", thread.References)
		header.SetMsgIDList("In-Reply-To", thread.References[n-1:])
	}
	return header
}

func writeText(to io.Writer, header mail.Header, post messages.Post) error {
	alternatives, err := mail.CreateInlineWriter(to, header)
	if err != nil {
		return err
	}
	add := func(kind, text string) error {
		var part mail.InlineHeader
		part.SetContentType(kind, map[string]string{"charset": "utf-8"})
		body, err := alternatives.CreatePart(part)
		if err != nil {
			return err
		}
		return fill(body, []byte(text))
	}
	if err = add("text/plain", post.Text); err == nil && !post.Plain {
		err = add("text/html", markup.HTML(post.Text))
	}
	return errors.Join(err, alternatives.Close())
}

func writeFile(to io.Writer, header mail.Header, file *messages.File) error {
	parts, err := mail.CreateWriter(to, header)
	if err != nil {
		return err
	}
	var part mail.AttachmentHeader
	kind, params, _ := mime.ParseMediaType(file.MIME) // a malformed one is left empty
	part.SetContentType(cmp.Or(kind, "application/octet-stream"), params)
	part.SetFilename(oneLine(file.Name))
	body, err := parts.CreateAttachment(part)
	if err != nil {
		return err
	}
	return errors.Join(fill(body, file.Data), parts.Close())
}

func fill(part io.WriteCloser, data []byte) error {
	_, err := part.Write(data)
	return errors.Join(err, part.Close())
}
