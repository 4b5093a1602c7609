package whatsapp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"triggerfish/messages"
	fake "triggerfish/test/fakechat/whatsapp"
)

type rig struct {
	messages.Port
	*fake.Fake
	started  chan error
	arrivals chan messages.Arrival
}

func (r *rig) Connected(string) { r.started <- nil }

func (r *rig) Take(_ context.Context, arrivals ...messages.Arrival) error {
	for _, arrival := range arrivals {
		if arrival.Text == "unstorable" {
			return errors.New("the disk is full")
		}
		r.arrivals <- arrival
	}
	return nil
}

func listen(t *testing.T) *rig {
	r := &rig{Fake: fake.Start(t), started: make(chan error, 2), arrivals: make(chan messages.Arrival, 9)}
	go func() { r.started <- New(r.Link()).Listen(t.Context(), r) }()
	if err := <-r.started; err != nil {
		t.Fatal(err)
	}
	return r
}

func TestHandshake(t *testing.T) {
	r := listen(t)
	for token, want := range map[string]string{r.Link().VerifyToken: "1158", "wrong": "", "": ""} {
		response, err := http.Get(r.Webhook() + "?hub.mode=subscribe&hub.challenge=1158&hub.verify_token=" + token)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if string(got) != want || (response.StatusCode == http.StatusOK) != (want != "") {
			t.Errorf("token %q: %d %q", token, response.StatusCode, got)
		}
	}
}

func TestOnlySignedPostsForOurNumberArrive(t *testing.T) {
	r := listen(t)
	say := func(number, text string, forwarded bool) []byte {
		return fake.Notification(number, fake.Object{"messages": []fake.Object{{
			"id": "wamid.1", "from": "15555550100", "type": "text", "text": fake.Object{"body": text}, "context": fake.Object{"forwarded": forwarded},
		}}})
	}
	ours := r.Link().PhoneNumberID
	good, other, unstorable, huge := say(ours, "theirs", true), say("1", "hello", false), say(ours, "unstorable", false), make([]byte, maxPostBytes+1)
	for name, c := range map[string]struct {
		body      []byte
		signature string
		status    int
	}{
		"unsigned": {good, "", 401}, "wrongly signed": {good, fake.Sign(other), 401}, "oversized": {huge, fake.Sign(huge), 413},
		"empty": {nil, fake.Sign(nil), 400}, "another number": {other, fake.Sign(other), 200}, "not stored": {unstorable, fake.Sign(unstorable), 503},
	} {
		if got := r.Post(t.Context(), c.body, c.signature); got != c.status || len(r.arrivals) > 0 {
			t.Errorf("%s: status %d, and %d arrived", name, got, len(r.arrivals))
		}
	}
	if status := r.Post(t.Context(), good, fake.Sign(good)); status != http.StatusOK {
		t.Fatal(status)
	}
	if got := <-r.arrivals; got.Text != "" || got.Quoted != "theirs" || got.Route != "wamid.1" {
		t.Errorf("a forward arrived as %+v", got)
	}
}

func TestWrongNumberAndTakenPortNeedTheOwner(t *testing.T) {
	r := listen(t)
	for _, number := range []string{"15555550199", r.Link().PhoneNumberID} {
		link := r.Link()
		link.PhoneNumberID = number
		failure, _ := errors.AsType[*messages.ChannelError](New(link).Listen(t.Context(), r))
		if failure == nil || failure.Mishap != messages.Misconfigured || failure.Advice == "" {
			t.Errorf("number %s: %+v", number, failure)
		}
	}
}

func TestMediaIsNotFetchedFromForeignHosts(t *testing.T) {
	foreign := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a foreign host was asked") }))
	defer foreign.Close()
	if _, err := New(fake.Start(t).Link()).open(t.Context(), http.MethodGet, foreign.URL, "", nil); err == nil {
		t.Error("it was fetched")
	}
}
