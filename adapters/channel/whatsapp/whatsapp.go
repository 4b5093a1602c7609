// Package whatsapp speaks WhatsApp's Cloud API: a webhook in, the Graph API out.
package whatsapp

import (
	"bytes"
	"cmp"
	"context"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"strings"
	"time"

	"triggerfish/adapters/channel/markup"
	"triggerfish/config"
	"triggerfish/messages"
)

const (
	maxTextLength = 4096
	maxImageBytes = 5_000_000
)

// Number is one business phone number.
type Number struct {
	link config.Link
	http *http.Client
}

// New makes the adapter, without connecting.
func New(link config.Link) *Number {
	link.Endpoint = cmp.Or(link.Endpoint, "https://graph.facebook.com/v25.0")
	n := &Number{link: link}
	n.http = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > 5 || !n.isMeta(next.URL) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	return n
}

// Traits are the Cloud API's limits: its throughput, and its pair rate limit.
func (*Number) Traits() messages.Traits {
	return messages.Traits{
		Fits: func(text string) bool {
			return markup.UTF16Len(text) <= maxTextLength && markup.UTF16Len(markup.WhatsApp(text)) <= maxTextLength
		},
		Overall:     messages.Pace{Every: time.Second / 80, Burst: 80},
		Direct:      messages.Pace{Every: 6 * time.Second, Burst: 45},
		TypingLasts: 25 * time.Second,
	}
}

// outgoing is the body of a post to /messages.
type outgoing struct {
	Product  string `json:"messaging_product"`
	To       string `json:"to,omitzero"`
	Type     string `json:"type,omitzero"`
	Text     text   `json:"text,omitzero"`
	Image    media  `json:"image,omitzero"`
	Document media  `json:"document,omitzero"`

	Status    string `json:"status,omitzero"`
	MessageID string `json:"message_id,omitzero"`
	Typing    struct {
		Type string `json:"type"`
	} `json:"typing_indicator,omitzero"`
}

type text struct {
	Body       string `json:"body"`
	PreviewURL bool   `json:"preview_url"`
}

type media struct {
	ID       string `json:"id"`
	Filename string `json:"filename,omitzero"`
	Caption  string `json:"caption,omitzero"`
}

// Send posts a message or a file.
func (n *Number) Send(ctx context.Context, post messages.Post) (string, error) {
	// Without the plus, Meta may put our own country's code before the number.
	message := outgoing{To: "+" + config.WhatsApp.NormalID(post.To.Chat), Type: "text"}
	switch {
	case post.File != nil:
		if err := n.attach(ctx, &message, post.File); err != nil {
			return "", err
		}
	case post.Plain:
		message.Text.Body = post.Text
	default:
		message.Text.Body = markup.WhatsApp(post.Text)
	}
	return n.post(ctx, message)
}

// Typing marks the message that is being answered as read, which is the only
// way to show the indicator. route is that message's id.
func (n *Number) Typing(ctx context.Context, _ messages.Audience, route string) error {
	if route == "" {
		return nil
	}
	message := outgoing{Status: "read", MessageID: route}
	message.Typing.Type = "text"
	_, err := n.post(ctx, message)
	return err
}

// attach uploads a file, and makes the message carry it.
func (n *Number) attach(ctx context.Context, message *outgoing, file *messages.File) error {
	kind, name := cmp.Or(file.MIME, http.DetectContentType(file.Data)), cmp.Or(file.Name, "file")
	if strings.HasPrefix(kind, "text/") || kind == "application/json" {
		kind = "text/plain" // the only text that Meta takes
	}
	var body bytes.Buffer // writing to it cannot fail
	form := multipart.NewWriter(&body)
	_ = form.WriteField("messaging_product", "whatsapp")
	_ = form.WriteField("type", kind)
	part, _ := form.CreatePart(textproto.MIMEHeader{"Content-Disposition": {multipart.FileContentDisposition("file", name)}, "Content-Type": {kind}})
	_, _ = part.Write(file.Data)
	_ = form.Close()
	uploaded, err := call[media](ctx, n, http.MethodPost, n.link.PhoneNumberID+"/media", form.FormDataContentType(), &body)
	if (kind == "image/png" || kind == "image/jpeg") && len(file.Data) <= maxImageBytes {
		message.Type, message.Image = "image", media{ID: uploaded.ID}
	} else {
		message.Type, message.Document = "document", media{ID: uploaded.ID, Filename: name}
	}
	return err
}
