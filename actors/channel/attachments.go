package channel

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/html/charset"

	"triggerfish/messages"
)

const (
	maxAttachments = 10
	// fetchWithin is for all the files of a message, as the channel reads nothing else meanwhile.
	fetchWithin = time.Minute
	// maxImageBytes is the least that a provider takes: 5 MB once in base64.
	maxImageBytes = 5_000_000 * 3 / 4
)

// attach fetches a message's files, and tells them apart by their content.
// Text joins the quoted words; images and PDFs go to the model as they are.
func attach(ctx context.Context, message *messages.Inbound, attachments []messages.Attachment) error {
	if len(attachments) > maxAttachments {
		return messages.Refusal(fmt.Sprintf("That is more than %d files. Send fewer at a time.", maxAttachments))
	}
	room, deadline := int64(messages.MaxAttachmentBytes), time.Now().Add(fetchWithin)
	for _, attachment := range attachments {
		data, err := fetch(ctx, attachment, room, deadline)
		if err != nil {
			return err
		}
		room -= int64(len(data))
		switch mime := http.DetectContentType(data); mime {
		case "image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf":
			if mime != "application/pdf" && len(data) > maxImageBytes {
				return messages.Refusal(fmt.Sprintf("The image %q is larger than the 3.75 MB that models take. Send it smaller.", attachment.Name))
			}
			message.Media = append(message.Media, messages.File{Name: attachment.Name, MIME: mime, Data: data})
		default:
			if !strings.HasPrefix(mime, "text/") {
				return messages.Refusal(fmt.Sprintf("I cannot read %q, so I have not acted on this message. Send it as text, an image or a PDF.", attachment.Name))
			}
			encoding, _, _ := charset.DetermineEncoding(data, mime)
			text, _ := encoding.NewDecoder().Bytes(data) // a decoder replaces what it cannot read
			message.Quoted = strings.TrimSpace(fmt.Sprintf("%s\n\nThe file %q:\n%s", message.Quoted, attachment.Name, strings.TrimPrefix(string(text), "\uFEFF")))
		}
	}
	return nil
}

func fetch(ctx context.Context, attachment messages.Attachment, room int64, deadline time.Time) ([]byte, error) {
	tooLarge := messages.Refusal(fmt.Sprintf("%q is too large: the files of a message may hold %d MiB in all.", attachment.Name, messages.MaxAttachmentBytes>>20))
	if attachment.Size > room {
		return nil, tooLarge
	}
	limited, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	var data []byte
	body, err := attachment.Open(limited)
	if err == nil {
		defer body.Close()
		data, err = io.ReadAll(io.LimitReader(body, room+1))
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, messages.Refusal(fmt.Sprintf("I could not fetch %q. Send it again.", attachment.Name))
	case int64(len(data)) > room:
		return nil, tooLarge
	}
	return data, nil
}
