// Package fakehook signs and sends webhooks, as their senders do.
package fakehook

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Delivery is one webhook, which may be sent any number of times.
type Delivery struct {
	Header http.Header // may set Host
	Body   string
}

// Answer is what came back.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

func sign(secret, text string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(text))
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

// Dated signs a time and a body.
func Dated(secret string, at time.Time, body string) Delivery {
	stamp := strconv.FormatInt(at.UnixMilli(), 10)
	return Delivery{http.Header{"X-Timestamp": {stamp}, "X-Signature": {sign(secret, stamp+"."+body)}}, body}
}

// GitHub signs the body alone, and names the event in a header.
func GitHub(secret, event, body string) Delivery {
	return Delivery{http.Header{"X-Github-Event": {event}, "X-Github-Delivery": {rand.Text()}, "X-Hub-Signature-256": {sign(secret, body)}}, body}
}

// With is the delivery with one header replaced.
func (d Delivery) With(name, value string) Delivery {
	d.Header = d.Header.Clone()
	d.Header.Set(name, value)
	return d
}

// Post sends the delivery to a source of the gateway at address.
func (d Delivery) Post(client *http.Client, address, source string) (Answer, error) {
	request, err := http.NewRequest(http.MethodPost, "http://"+address+"/webhooks/"+source, strings.NewReader(d.Body))
	if err != nil {
		return Answer{}, err
	}
	request.Header, request.Host = d.Header, d.Header.Get("Host")
	response, err := client.Do(request)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return Answer{response.StatusCode, response.Header, string(body)}, err
}
