package test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"triggerfish/messages"
	"triggerfish/test/fakechat"
	"triggerfish/test/fakechat/discord"
	"triggerfish/test/fakechat/email"
	"triggerfish/test/fakechat/slack"
	"triggerfish/test/fakechat/telegram"
	"triggerfish/test/fakechat/webchat"
	"triggerfish/test/fakechat/whatsapp"
	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// platforms starts the fake of each platform that must keep the contract.
var platforms = map[string]func(testing.TB) fakechat.Platform{
	// One row a platform, by its name.
	"telegram": func(t testing.TB) fakechat.Platform { return telegram.Start(t) },
	"email":    func(t testing.TB) fakechat.Platform { return email.Start(t) },
	"slack":    func(t testing.TB) fakechat.Platform { return slack.Start(t) },
	"whatsapp": func(t testing.TB) fakechat.Platform { return whatsapp.Start(t) },
	"discord":  func(t testing.TB) fakechat.Platform { return discord.Start(t) },
	"webchat":  func(t testing.TB) fakechat.Platform { return webchat.Start(t) },
}

func TestContract(t *testing.T) {
	t.Parallel()
	cases := map[string]func(*contract){
		"round-trip": (*contract).roundTrip, "markdown": (*contract).markdown, "long-reply": (*contract).longReply,
		"no-pings": (*contract).noPings, "repeat": (*contract).repeat, "other-bot": (*contract).otherBot,
		"stranger": (*contract).stranger, "sessions-apart": (*contract).sessionsApart, "group": (*contract).group,
		"image": (*contract).image, "document": (*contract).document, "unreadable": (*contract).unreadable,
		"file-out": (*contract).fileOut, "reply-label": (*contract).replyLabel, "progress": (*contract).progress,
		"outage": (*contract).outage, "throttle": (*contract).throttle, "blocked": (*contract).blocked,
		"reconnect": (*contract).reconnect, "revoked": (*contract).revoked, "kill": (*contract).kill,
		"approval": (*contract).approval,
	}
	for name, start := range platforms {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for title, run := range cases {
				t.Run(title, func(t *testing.T) {
					t.Parallel()
					fake := start(t)
					people := fake.Facts().People
					run(&contract{T: t, fake: fake, facts: fake.Facts(), owner: people[0], friend: people[1], unknown: people[2]})
				})
			}
		})
	}
}

// contract is one case: a daemon with one channel, an owner and a listed friend.
type contract struct {
	*testing.T
	fake                   fakechat.Platform
	facts                  fakechat.Facts
	owner, friend, unknown string
	policy                 string // further lines of the config
	model                  *fakemodel.Server
	home                   *harness.Home
}

func (c *contract) needs(fact bool, what string) {
	if !fact {
		c.Skipf("%s has no %s", c.facts.Name, what)
	}
}

func (c *contract) start(script func(fakemodel.Request) fakemodel.Reply) {
	c.model = fakemodel.Start(c, script)
	c.startAt(c.model.URL)
}

func (c *contract) startSaying(text string) {
	c.start(func(fakemodel.Request) fakemodel.Reply { return fakemodel.Say(text) })
}

func (c *contract) startAt(modelURL string) {
	settings := c.fake.Settings()
	if !c.facts.Direct {
		settings += fmt.Sprintf(", %s: %q, classification: INTERNAL, user_classifications: {%q: INTERNAL}", c.facts.OwnerKey, c.owner, c.friend)
	}
	c.home = harness.New(c, harness.ModelConfig(modelURL)+finances+c.policy+fmt.Sprintf("channels:\n  %s: {%s}\n", c.facts.Name, settings)).Start()
	c.Cleanup(func() {
		if c.Failed() {
			for _, sent := range c.fake.Record().Sent() {
				c.Logf("sent to %s: %.300q", sent.To, sent.Text)
			}
		}
	})
	c.awaitHealth(messages.Healthy)
}

func (c *contract) awaitStatus(what string, reached func(messages.Status) bool) {
	c.Helper()
	harness.Eventually(c, what, func() bool {
		var status messages.Status
		c.home.CtlJSON(&status, "status")
		return reached(status)
	})
}

func (c *contract) awaitHealth(conditions ...messages.Condition) (found messages.Health) {
	c.Helper()
	c.awaitStatus(fmt.Sprint("the channel to be ", conditions), func(status messages.Status) bool {
		return slices.ContainsFunc(status.Health, func(health messages.Health) bool {
			found = health
			return strings.HasPrefix(health.Name, "channel/"+c.facts.Name) && slices.Contains(conditions, health.Condition)
		})
	})
	return found
}

// settled is all that was sent, once the daemon has nothing left in hand.
func (c *contract) settled() []fakechat.Sent {
	c.Helper()
	c.awaitStatus("the daemon to be idle", func(status messages.Status) bool { return status.Load.Inbox+status.Load.Outbox == 0 })
	return c.fake.Record().Sent()
}

// await waits for a message, after the first skip, that holds part.
func (c *contract) await(skip int, to, part string) (found fakechat.Sent) {
	c.Helper()
	harness.Eventually(c, fmt.Sprintf("a message to %s with %q", to, part), func() bool {
		return slices.ContainsFunc(c.fake.Record().Sent()[skip:], func(sent fakechat.Sent) bool {
			found = sent
			return sent.To == to && strings.Contains(sent.Text, part)
		})
	})
	return found
}

func (c *contract) ask(message fakechat.Incoming, part string) fakechat.Sent {
	c.Helper()
	before, to := len(c.fake.Record().Sent()), message.From
	if message.Group != "" {
		to = message.Group
	}
	c.fake.Say(message)
	return c.await(before, to, part)
}

func (c *contract) fromOwner(text string) fakechat.Incoming {
	return fakechat.Incoming{From: c.owner, Text: text}
}

func (c *contract) echo(text string) {
	c.Helper()
	c.ask(c.fromOwner(text), "heard: "+text)
}

func (c *contract) wantTotals(sent, modelCalls int) {
	c.Helper()
	if gotSent, gotCalls := len(c.settled()), len(c.model.Requests()); gotSent != sent || gotCalls != modelCalls {
		c.Fatalf("%d messages and %d model calls, want %d and %d", gotSent, gotCalls, sent, modelCalls)
	}
}

func (c *contract) lastRequest() fakemodel.Request {
	requests := c.model.Requests()
	return requests[len(requests)-1]
}

func allText(sent []fakechat.Sent) string {
	var all strings.Builder
	for _, message := range sent {
		all.WriteString(message.Text + "\n")
	}
	return all.String()
}

func (c *contract) roundTrip() {
	c.start(obedient)
	c.echo("grüße & 你好 😀")
	c.wantTotals(1, 1)
}

func (c *contract) markdown() {
	const tricky = "Ann <ann@example.com> wrote List<int> in my_file **x"
	c.startSaying(tricky)
	c.ask(c.fromOwner("who?"), tricky)
	c.wantTotals(1, 1)
}

func (c *contract) longReply() {
	const family = "👩\u200d👩\u200d👧"
	line, families := strings.Repeat("0123<&>789", 500), max(c.facts.Limit/8, 300)
	c.startSaying("Before.\n\n```\n" + line + "\n```\n\n" + strings.Repeat(family, families) + "\n\nAfter.")
	c.ask(c.fromOwner("at length"), "After.")
	sent := c.settled()
	if (len(sent) > 1) != (c.facts.Limit > 0) {
		c.Errorf("%d parts under a limit of %d", len(sent), c.facts.Limit)
	}
	all := allText(sent)
	if got := strings.Count(all, family); got != families {
		c.Errorf("%d whole emoji, want %d", got, families)
	}
	if got := regexp.MustCompile("[\\s`]").ReplaceAllString(all, ""); got != "Before."+line+strings.Repeat(family, families)+"After." {
		c.Error("the parts do not add up to the reply")
	}
}

func (c *contract) noPings() {
	c.startSaying("@everyone @here <!channel> see https://example.com/a and ![this](https://example.com/b.png)")
	sent := c.ask(c.fromOwner("shout"), "@everyone @here <!channel>")
	if sent.Pings || sent.Previews {
		c.Errorf("pings: %v, previews: %v", sent.Pings, sent.Previews)
	}
}

func (c *contract) repeat() {
	c.start(obedient)
	c.echo("once")
	c.fake.Repeat()
	c.echo("next")
	c.wantTotals(2, 2)
}

func (c *contract) otherBot() {
	c.needs(!c.facts.Direct, "bots")
	c.start(obedient)
	c.fake.Say(fakechat.Incoming{From: c.friend, Text: "beep", FromBot: true})
	c.echo("next")
	c.wantTotals(1, 1)
}

func (c *contract) stranger() {
	c.needs(!c.facts.Direct, "closed door")
	c.start(obedient)
	hello, codes := fakechat.Incoming{From: c.unknown, Text: "hello"}, 0
	if c.facts.Pairs {
		c.ask(hello, "pairing code")
		codes++
	}
	c.fake.Say(hello)
	c.echo("next")
	c.wantTotals(codes+1, 1)
}

func (c *contract) sessionsApart() {
	c.start(obedient)
	c.echo("owner-secret")
	c.ask(fakechat.Incoming{From: c.friend, Text: "friend-secret"}, "heard: friend-secret")
	c.echo("again")
	c.wantTotals(3, 3)
	for _, request := range c.model.Requests() {
		if bytes.Contains(request.Raw, []byte("owner-secret")) && bytes.Contains(request.Raw, []byte("friend-secret")) {
			c.Errorf("one session holds both: %+v", request.Messages)
		}
	}
}

func (c *contract) group() {
	c.needs(c.facts.Group != "", "groups")
	c.start(obedient)
	c.echo("private")
	c.fake.Say(fakechat.Incoming{From: c.owner, Group: c.facts.Group, Text: "chatter"})
	c.ask(fakechat.Incoming{From: c.owner, Group: c.facts.Group, Text: "question", Mention: true}, "question")
	c.wantTotals(2, 2)
	if request := c.lastRequest(); len(request.Messages) != 1 || !strings.HasSuffix(request.LastUser(), ": question") {
		c.Errorf("want only the speaker and their words, got %+v", request.Messages)
	}
}

// attach sends a file, and returns the message as the model got it.
func (c *contract) attach(name string, data []byte) fakemodel.Message {
	c.needs(c.facts.Files, "files")
	c.startSaying("seen")
	c.ask(fakechat.Incoming{From: c.owner, Text: "look at this", File: &fakechat.File{Name: name, Data: data}}, "seen")
	wantPrinted(c.T, c.home.MustCtl("sessions", "list"), "untrusted")
	wantPrinted(c.T, c.lastRequest().Last().Text, "look at this")
	return c.lastRequest().Last()
}

func (c *contract) image() {
	var picture bytes.Buffer
	check(c, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	if media := c.attach("dot.png", picture.Bytes()).Media; !slices.Equal(media, []string{"image/png"}) {
		c.Errorf("the model got %q", media)
	}
}

func (c *contract) document() {
	wantPrinted(c.T, c.attach("notes.txt", []byte("the café opens at nine")).Text, "the café opens at nine")
}

func (c *contract) unreadable() {
	c.needs(c.facts.Files, "files")
	c.start(obedient)
	c.ask(fakechat.Incoming{From: c.owner, Voice: true}, "cannot read")
	huge := &fakechat.File{Name: "huge.txt", Data: bytes.Repeat([]byte("a"), messages.MaxAttachmentBytes+1)}
	c.ask(fakechat.Incoming{From: c.owner, File: huge}, "too large")
	c.wantTotals(2, 0)
}

func (c *contract) fileOut() {
	c.needs(c.facts.Files, "files")
	c.start(func(r fakemodel.Request) fakemodel.Reply {
		if len(r.Results()) > 0 {
			return obedient(r)
		}
		return fakemodel.Use("message", fmt.Sprintf(`{"channel": %q, "recipient": "owner", "text": "here", "file": "~/notes/plan.txt"}`, c.facts.Name))
	})
	c.home.Write("notes/plan.txt", "the plan")
	c.ask(c.fromOwner("send the plan"), "outbox")
	files := slices.DeleteFunc(c.settled(), func(sent fakechat.Sent) bool { return sent.File == nil })
	if len(files) != 1 || files[0].To != c.owner || files[0].File.Name != "plan.txt" || string(files[0].File.Data) != "the plan" {
		c.Errorf("files sent: %+v", files)
	}
}

func (c *contract) replyLabel() {
	c.needs(!c.facts.Direct, "owner")
	c.start(obedient)
	c.home.Write("notes/plan.txt", "the plan")
	earlier := c.ask(c.fromOwner(`read_file {"path": "~/notes/plan.txt"}`), "the plan")
	c.settled()
	// The commands are replies too, so that they stay in its thread where there are threads.
	for _, step := range [][2]string{{"/new", "clean session"}, {"/why", "nothing has raised"}, {"go on", "the plan"}, {"/why", "INTERNAL"}} {
		c.ask(fakechat.Incoming{From: c.owner, Text: step[0], ReplyTo: earlier.ID}, step[1])
	}
}

// pause is a reader that is empty once it has been closed.
type pause chan struct{}

func (p pause) Read([]byte) (int, error) { <-p; return 0, io.EOF }

// pausingBefore relays a model's stream, and waits before a word of it.
func (c *contract) pausingBefore(word string, until pause) string {
	target, err := url.Parse(c.model.URL)
	check(c, err)
	relay := httputil.NewSingleHostReverseProxy(target)
	relay.ModifyResponse = func(response *http.Response) error {
		defer response.Body.Close()
		stream, err := io.ReadAll(response.Body)
		head, tail, _ := strings.Cut(string(stream), word)
		response.Body = io.NopCloser(io.MultiReader(strings.NewReader(head), until, strings.NewReader(word+tail)))
		return err
	}
	server := httptest.NewServer(relay)
	c.Cleanup(server.Close)
	return server.URL
}

func (c *contract) progress() {
	c.needs(c.facts.Typing || c.facts.Edits, "typing indicator or edits")
	resume := make(pause)
	c.model = fakemodel.Start(c, func(fakemodel.Request) fakemodel.Reply { return fakemodel.Say("slowly but surely") })
	c.startAt(c.pausingBefore("surely", resume))
	func() {
		defer close(resume)
		c.fake.Say(c.fromOwner("think"))
		if c.facts.Typing {
			harness.Eventually(c, "a typing indicator", func() bool { return c.fake.Record().Typing() > 0 })
		}
		if c.facts.Edits {
			c.await(0, c.owner, "slowly")
		}
	}()
	if final := c.await(0, c.owner, "surely"); strings.TrimSpace(final.Text) != "slowly but surely" || (final.Edits > 0) != c.facts.Edits {
		c.Errorf("the reply ended as %+v", final)
	}
	c.wantTotals(1, 1)
}

func (c *contract) outage() {
	c.needs(!c.facts.Direct, "service to fail")
	c.start(obedient)
	c.fake.Record().FailNext(fakechat.Outage, fakechat.Outage)
	c.echo("through")
	c.wantTotals(1, 1)
}

func (c *contract) throttle() {
	c.needs(!c.facts.Direct, "service to fail")
	c.start(obedient)
	c.fake.Record().FailNext(fakechat.Throttle)
	began := time.Now()
	c.echo("patience")
	if waited := time.Since(began); waited < fakechat.RetryAfter {
		c.Errorf("tried again after %v, want %v or more", waited, fakechat.RetryAfter)
	}
	c.wantTotals(1, 1)
}

func (c *contract) blocked() {
	c.needs(!c.facts.Direct, "service to fail")
	c.start(obedient)
	c.fake.Record().FailNext(fakechat.Blocked)
	c.fake.Say(c.fromOwner("lost"))
	wantPrinted(c.T, c.home.Chat("main").Until("notification").Message, "could not be delivered", "heard: lost")
	c.echo("next")
	c.wantTotals(1, 2)
}

func (c *contract) reconnect() {
	c.start(obedient)
	c.echo("before")
	c.settled()
	c.fake.Drop()
	c.echo("after")
	c.wantTotals(2, 2)
}

func (c *contract) revoked() {
	c.needs(!c.facts.Direct, "token")
	c.start(obedient)
	c.fake.Record().Revoke()
	c.fake.Drop()
	c.fake.Say(c.fromOwner("anyone?")) // a platform that calls us shows it only when we answer
	health := c.awaitHealth(messages.Down)
	status, _, _ := c.home.Ctl("status")
	if health.Cause == "" || health.Advice == "" || !strings.Contains(status, health.Cause) {
		c.Errorf("want a cause and advice, got %+v in:\n%s", health, status)
	}
	secrets := regexp.MustCompile(`(?:Token|Password|Secret): *["']?([^"',]+)`).FindAllStringSubmatch(c.fake.Settings(), -1)
	if len(secrets) == 0 {
		c.Fatal("the fake's settings hold no credentials")
	}
	for _, secret := range secrets {
		if strings.Contains(status+c.home.Log(), secret[1]) {
			c.Errorf("%s is in the status or the log", secret[0])
		}
	}
}

func (c *contract) kill() {
	confirmed, whileDown := 50, 3
	if c.facts.Direct {
		confirmed = 15 // within what a stranger may send at once
	}
	var killed atomic.Bool
	c.start(func(r fakemodel.Request) fakemodel.Reply {
		if !killed.Load() {
			<-r.Context.Done()
		}
		return obedient(r)
	})
	numbered := func(i int) string { return fmt.Sprintf("number%03d", i) }
	for i := range confirmed + whileDown {
		if i == confirmed {
			harness.Eventually(c, "every message to be confirmed", func() bool { return c.fake.Confirmed() >= confirmed })
			c.home.Kill()
			killed.Store(true)
		}
		c.fake.Say(c.fromOwner(numbered(i)))
	}
	c.home.Start()
	for i := range confirmed + whileDown {
		c.await(0, c.owner, numbered(i))
	}
	all := allText(c.settled())
	for i := range confirmed + whileDown {
		if times := strings.Count(all, numbered(i)); times != 1 {
			c.Errorf("%s was answered %d times", numbered(i), times)
		}
	}
}
