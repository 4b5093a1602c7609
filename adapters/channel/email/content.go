package email

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/emersion/go-message"
	"github.com/emersion/go-message/mail"
	"golang.org/x/net/html"

	"triggerfish/messages"
)

const (
	maxTextBytes = 1 << 20
	maxParts     = 200
	maxDepth     = 10 // of parts within parts, and of quotes and lists that are shown as such
)

var errTooMuch = errors.New("the mail is past a bound")

// content is what the parts of a mail hold.
type content struct {
	text       string
	enclosed   string // whole mails, forwarded as attachments
	files      []messages.Attachment
	unreadable string

	parts, textBytes int
}

func (c *content) read(entity *message.Entity, depth int) error {
	if c.parts++; c.parts > maxParts || depth > maxDepth {
		return errTooMuch
	}
	kind, _, _ := entity.Header.ContentType() // a malformed one makes the part a file
	disposition, _, _ := entity.Header.ContentDisposition()
	name, _ := (&mail.AttachmentHeader{Header: entity.Header}).Filename()
	switch parts := entity.MultipartReader(); {
	case parts != nil:
		return c.readParts(parts, kind == "multipart/alternative", depth)
	case kind == "message/rfc822":
		return c.readEnclosed(entity.Body, depth)
	case strings.HasSuffix(kind, "-signature"): // PGP and S/MIME
	case strings.HasPrefix(kind, "audio/"):
		c.unreadable = "a voice note"
	case (kind == "text/plain" || kind == "text/html") && disposition != "attachment" && name == "":
		return c.readText(entity.Body, kind == "text/html")
	default:
		data, err := io.ReadAll(entity.Body)
		c.files = append(c.files, messages.Attachment{
			Name: cmp.Or(oneLine(name), "attachment"), Size: int64(len(data)),
			Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil },
		})
		return err
	}
	return nil
}

// readParts takes the first of alternatives that has words, which is the
// plainest, but the files of all.
func (c *content) readParts(parts message.MultipartReader, alternatives bool, depth int) error {
	before := c.text
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a mail that was cut short gives a wrapped EOF
			return nil
		} else if err != nil && !message.IsUnknownCharset(err) {
			return err
		}
		chosen := c.text
		superfluous := alternatives && chosen != before
		if superfluous && part.MultipartReader() == nil {
			continue
		}
		if err := c.read(part, depth+1); err != nil {
			return err
		}
		if superfluous {
			c.text = chosen
		}
	}
}

func (c *content) readEnclosed(body io.Reader, depth int) error {
	entity, err := message.Read(body)
	if entity == nil {
		return err
	}
	own, header := c.text, mail.Header{Header: entity.Header}
	from, _ := header.Text("From") // in an unknown charset it stays as written
	c.text = fmt.Sprintf("From: %s\nDate: %s\nSubject: %s", oneLine(from), oneLine(header.Get("Date")), subjectOf(header))
	err = c.read(entity, depth+1)
	c.text, c.enclosed = own, paragraphs(c.enclosed, c.text)
	return err
}

func (c *content) readText(body io.Reader, isHTML bool) error {
	data, err := io.ReadAll(io.LimitReader(body, maxTextBytes+1))
	if err != nil {
		return err
	}
	if c.textBytes += len(data); c.textBytes > maxTextBytes {
		return errTooMuch
	}
	text := strings.TrimPrefix(strings.ToValidUTF8(string(data), "\uFFFD"), "\uFEFF")
	if isHTML {
		text, err = markdownOf(text)
	}
	c.text = paragraphs(c.text, strings.ReplaceAll(text, "\r\n", "\n"))
	return err
}

// markdownOf escapes nothing, since its reader is a model and not a renderer.
func markdownOf(page string) (string, error) {
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return "", err
	}
	flatten(root, 0)
	markdown, err := converter.NewConverter(
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin()),
		converter.WithEscapeMode(converter.EscapeModeDisabled),
	).ConvertNode(root)
	return html.UnescapeString(string(markdown)), err
}

// flatten bounds indentation, each level of which copies all the text within it.
func flatten(node *html.Node, depth int) {
	if node.Type == html.ElementNode && (node.Data == "blockquote" || node.Data == "ul" || node.Data == "ol") {
		if depth++; depth > maxDepth {
			node.Data = "div"
		}
	}
	for child := range node.ChildNodes() {
		flatten(child, depth)
	}
}
