// Package whatsapp is a loopback fake of WhatsApp's Cloud API and its webhook posts.
package whatsapp

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"triggerfish/config"
	"triggerfish/test/fakechat"
)

const (
	numberID    = "106540352240001"
	accessToken = "EAAfakeAccessToken"
	verifyToken = "fake-verify-token"
	appSecret   = "fake-app-secret"
	retryEvery  = 20 * time.Millisecond
)

// Object is a JSON object.
type Object = map[string]any

// Fake is Meta's side of one business number.
type Fake struct {
	server    *httptest.Server
	client    *http.Client
	port      int // the bot's
	record    fakechat.Record
	pending   chan []byte
	last      atomic.Pointer[[]byte]
	serial    atomic.Int64
	confirmed atomic.Int64
	files     sync.Map // of *fakechat.File
}

// Start runs a fake until the test ends.
func Start(t testing.TB) *Fake {
	f := &Fake{pending: make(chan []byte, 10_000), client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	f.server = httptest.NewServer(f.graph())
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	f.port = free.Addr().(*net.TCPAddr).Port
	_ = free.Close()
	var posting sync.WaitGroup
	posting.Go(func() { f.postAll(t.Context()) })
	t.Cleanup(func() { posting.Wait(); f.server.Close() })
	return f
}

// Facts implements [fakechat.Platform].
func (*Fake) Facts() fakechat.Facts {
	return fakechat.Facts{
		Name: "whatsapp", OwnerKey: "ownerPhone", People: [4]string{"15555550100", "15555550101", "15555550102", "15555550103"},
		Limit: maxText, Typing: true, Files: true,
	}
}

// Link is Settings, for an adapter that is tested alone.
func (f *Fake) Link() config.Link {
	return config.Link{
		Endpoint: f.server.URL, Token: accessToken, PhoneNumberID: numberID, VerifyToken: verifyToken, AppSecret: appSecret,
		Listen: config.Listener{Host: "127.0.0.1", Port: f.port},
	}
}

// Settings implements [fakechat.Platform].
func (f *Fake) Settings() string {
	return fmt.Sprintf("type: whatsapp, accessToken: %q, phoneNumberId: %q, verifyToken: %q, appSecret: %q, webhookPort: %d, endpoint: %q",
		accessToken, numberID, verifyToken, appSecret, f.port, f.server.URL)
}

// Webhook is the address at which the bot is to listen.
func (f *Fake) Webhook() string { return fmt.Sprintf("http://127.0.0.1:%d/webhook", f.port) }

// Record implements [fakechat.Platform].
func (f *Fake) Record() *fakechat.Record { return &f.record }

// Confirmed implements [fakechat.Platform].
func (f *Fake) Confirmed() int { return int(f.confirmed.Load()) }

// Repeat implements [fakechat.Platform].
func (f *Fake) Repeat() { f.pending <- *f.last.Load() }

// Drop implements [fakechat.Platform].
func (f *Fake) Drop() { f.server.CloseClientConnections() }

// Say implements [fakechat.Platform]. WhatsApp marks no sender as a bot, so a
// delivery receipt stands for what is automatic.
func (f *Fake) Say(m fakechat.Incoming) {
	if m.FromBot {
		f.push(Object{"statuses": []Object{{"id": f.newID(), "status": "delivered", "recipient_id": m.From}}})
		return
	}
	kind, content := "text", Object{"body": m.Text}
	if m.Voice {
		kind, content = "audio", Object{"id": f.newID(), "mime_type": "audio/ogg; codecs=opus", "voice": true}
	} else if m.File != nil {
		kind, content = "document", Object{"id": f.store(m.File), "filename": m.File.Name, "caption": m.Text}
	}
	message := Object{"id": f.newID(), "from": m.From, "timestamp": "1800000000", "type": kind, kind: content}
	if m.ReplyTo != "" {
		message["context"] = Object{"from": "15555550199", "id": m.ReplyTo}
	}
	f.push(Object{"contacts": []Object{{"wa_id": m.From, "profile": Object{"name": "Person " + m.From}}}, "messages": []Object{message}})
}

// Bounce reports that a message which was accepted has failed, with a Graph error code.
func (f *Fake) Bounce(sent fakechat.Sent, code int) {
	f.push(Object{"statuses": []Object{{"id": sent.ID, "status": "failed", "recipient_id": sent.To, "errors": []Object{{"code": code}}}}})
}

// Notification wraps the value of a change to a business number.
func Notification(number string, value Object) []byte {
	value["messaging_product"], value["metadata"] = "whatsapp", Object{"phone_number_id": number}
	body, _ := json.Marshal(Object{"object": "whatsapp_business_account", "entry": []Object{{"changes": []Object{{"field": "messages", "value": value}}}}})
	return body
}

// Sign is the X-Hub-Signature-256 of a body.
func Sign(body []byte) string {
	mac := hmac.New(sha256.New, []byte(appSecret))
	mac.Write(body)
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

// Post posts once to the webhook, and returns the status, or zero if nobody answers.
func (f *Fake) Post(ctx context.Context, body []byte, signature string) int {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, f.Webhook(), bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Hub-Signature-256", signature)
	response, err := f.client.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func (f *Fake) newID() string { return fmt.Sprintf("wamid.%d", f.serial.Add(1)) }

func (f *Fake) push(value Object) {
	body := Notification(numberID, value)
	f.last.Store(&body)
	f.pending <- body
}

func (f *Fake) postAll(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case body := <-f.pending:
			for f.Post(ctx, body, Sign(body)) != http.StatusOK {
				if ctx.Err() != nil {
					return
				}
				time.Sleep(retryEvery)
			}
			f.confirmed.Add(1)
		}
	}
}
