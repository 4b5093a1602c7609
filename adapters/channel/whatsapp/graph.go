package whatsapp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"triggerfish/messages"
)

const maxAnswerBytes = 1 << 20

// graphError keeps only the code of an error, since its text may quote the request.
type graphError struct{ Code int }

func (e graphError) explain() *messages.ChannelError {
	failure := func(mishap messages.Mishap, cause, advice string) *messages.ChannelError {
		return &messages.ChannelError{Mishap: mishap, Cause: fmt.Sprintf("%s (error %d)", cause, e.Code), Advice: advice}
	}
	is := func(codes ...int) bool { return slices.Contains(codes, e.Code) }
	switch {
	case is(0, 190):
		return failure(messages.Misconfigured, "WhatsApp rejected the accessToken", "Make a system user's token, which does not expire, and set it as accessToken.")
	case is(3, 10, 131005), e.Code >= 200 && e.Code <= 299:
		return failure(messages.Misconfigured, "the accessToken lacks a permission", "Give it whatsapp_business_messaging and whatsapp_business_management.")
	case is(33, 368, 131031, 131042, 131045, 133010):
		return failure(messages.Misconfigured, "WhatsApp does not let this number send", "Check its registration, payment method and standing in WhatsApp Manager.")
	case is(4, 80007, 130429, 131056):
		throttled := failure(messages.Throttled, "WhatsApp asks the bot to slow down", "")
		throttled.RetryAfter = time.Second
		return throttled
	case is(1, 2, 131000, 131016, 131048, 131057, 133004):
		return failure(messages.Unreachable, "WhatsApp takes no messages just now", "")
	case is(131047):
		return failure(messages.Undeliverable, "the recipient has not written in the last 24 hours", "WhatsApp lets the bot write again once they send it a message.")
	case is(131030):
		return failure(messages.Undeliverable, "the recipient is not on the test number's list", "Add them under API Setup in the Meta app.")
	case is(131026):
		return failure(messages.Undeliverable, "WhatsApp cannot reach the recipient", "")
	case is(131053):
		return failure(messages.Undeliverable, "WhatsApp does not take this kind of file", "")
	}
	return failure(messages.Undeliverable, "WhatsApp refused the request", "")
}

// open makes a request with the token, and returns the body of a success.
func (n *Number) open(ctx context.Context, method, address, contentType string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil || !n.isMeta(request.URL) {
		return nil, &messages.ChannelError{Mishap: messages.Undeliverable, Cause: "the address is not one of WhatsApp's"}
	}
	request.Header.Set("Authorization", "Bearer "+n.link.Token)
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := n.http.Do(request)
	if err != nil {
		return nil, &messages.ChannelError{Cause: "WhatsApp cannot be reached"}
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	if refusal, err := decode[struct{ Error *graphError }](response.Body); err == nil && refusal.Error != nil {
		return nil, refusal.Error.explain()
	}
	return nil, &messages.ChannelError{Cause: fmt.Sprintf("WhatsApp answered with HTTP %d", response.StatusCode)}
}

func (n *Number) isMeta(address *url.URL) bool {
	return strings.HasPrefix(n.link.Endpoint+"/", address.Scheme+"://"+address.Host+"/") ||
		address.Scheme == "https" && (strings.HasSuffix(address.Host, ".fbsbx.com") || strings.HasSuffix(address.Host, ".whatsapp.net"))
}

func decode[Answer any](body io.ReadCloser) (answer Answer, err error) {
	defer body.Close()
	if json.NewDecoder(io.LimitReader(body, maxAnswerBytes)).Decode(&answer) != nil {
		err = &messages.ChannelError{Cause: "WhatsApp's answer could not be read"}
	}
	return answer, err
}

func call[Answer any](ctx context.Context, n *Number, method, path, contentType string, body io.Reader) (none Answer, err error) {
	answer, err := n.open(ctx, method, n.link.Endpoint+"/"+path, contentType, body)
	if err != nil {
		return none, err
	}
	return decode[Answer](answer)
}

func (n *Number) post(ctx context.Context, message outgoing) (id string, err error) {
	message.Product = "whatsapp"
	body, _ := json.Marshal(message) // only strings
	sent, err := call[struct{ Messages [1]struct{ ID string } }](ctx, n, http.MethodPost, n.link.PhoneNumberID+"/messages", "application/json", bytes.NewReader(body))
	return sent.Messages[0].ID, err
}

// attachment asks for a file's address only when it is wanted: that lasts five minutes.
func (n *Number) attachment(id, name string) messages.Attachment {
	return messages.Attachment{Name: name, Open: func(ctx context.Context) (io.ReadCloser, error) {
		found, err := call[struct{ URL string }](ctx, n, http.MethodGet, url.PathEscape(id), "", nil)
		if err != nil {
			return nil, err
		}
		return n.open(ctx, http.MethodGet, found.URL, "", nil)
	}}
}
