package messages

import (
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/html/charset"
)

// The bounds of the files of one message.
const (
	MaxAttachments = 10
	// MaxAttachmentBytes is for all of them together, in or out.
	MaxAttachmentBytes = 15 << 20
	// maxImageBytes is the least that a provider takes: 5 MB once in base64.
	maxImageBytes = 5_000_000 * 3 / 4
)

// AdmitFiles refuses more files, or more bytes, than a message may have.
func AdmitFiles(count int, bytes int64) error {
	switch {
	case count > MaxAttachments:
		return Refusal(fmt.Sprintf("That is more than %d files. Send fewer at a time.", MaxAttachments))
	case bytes > MaxAttachmentBytes:
		return Refusal(fmt.Sprintf("That is too large: the files of a message may hold %d MiB in all.", MaxAttachmentBytes>>20))
	}
	return nil
}

// Attach tells files apart by their content. Text joins the quoted words;
// images and PDFs go to the model as they are.
func (in *Inbound) Attach(files []File) error {
	var size int64
	for _, file := range files {
		size += int64(len(file.Data))
		if err := AdmitFiles(len(files), size); err != nil {
			return err
		}
		switch file.MIME = http.DetectContentType(file.Data); file.MIME {
		case "image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf":
			if file.MIME != "application/pdf" && len(file.Data) > maxImageBytes {
				return Refusal(fmt.Sprintf("The image %q is larger than the 3.75 MB that models take. Send it smaller.", file.Name))
			}
			in.Media = append(in.Media, file)
		default:
			if !strings.HasPrefix(file.MIME, "text/") {
				return Refusal(fmt.Sprintf("I cannot read %q, so I have not acted on this message. Send it as text, an image or a PDF.", file.Name))
			}
			encoding, _, _ := charset.DetermineEncoding(file.Data, file.MIME)
			text, _ := encoding.NewDecoder().Bytes(file.Data) // a decoder replaces what it cannot read
			in.Quoted = strings.TrimSpace(fmt.Sprintf("%s\n\nThe file %q:\n%s", in.Quoted, file.Name, strings.TrimPrefix(string(text), "\uFEFF")))
		}
	}
	return nil
}
