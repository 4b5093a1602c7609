package channel

import (
	"context"
	"fmt"
	"io"
	"time"

	"triggerfish/messages"
)

// fetchWithin is for all the files of a message, as the channel reads nothing else meanwhile.
const fetchWithin = time.Minute

// attach fetches a message's files.
func attach(ctx context.Context, message *messages.Inbound, attachments []messages.Attachment) error {
	limited, cancel := context.WithTimeout(ctx, fetchWithin)
	defer cancel()
	var files []messages.File
	var size int64
	for _, attachment := range attachments {
		if err := messages.AdmitFiles(len(attachments), size+max(attachment.Size, 0)); err != nil {
			return err
		}
		data, err := fetch(limited, attachment, messages.MaxAttachmentBytes-size+1)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return messages.Refusal(fmt.Sprintf("I could not fetch %q. Send it again.", attachment.Name))
		}
		files, size = append(files, messages.File{Name: attachment.Name, Data: data}), size+int64(len(data))
	}
	return message.Attach(files)
}

func fetch(ctx context.Context, attachment messages.Attachment, most int64) ([]byte, error) {
	body, err := attachment.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(io.LimitReader(body, most))
}
