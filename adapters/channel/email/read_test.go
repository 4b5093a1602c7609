package email

import (
	"strings"
	"testing"

	"triggerfish/config"
	"triggerfish/messages"
)

const (
	envelope = "From: Owner <Owner@Example.com>\nTo: bot@example.org\nMessage-ID: <1@example.com>\n"
	passed   = "Authentication-Results: mx.example.org; dmarc=pass header.from=example.com\n"
	received = "Received: by mx.example.org\n"
)

func readMail(authServID, raw string) (messages.Arrival, bool) {
	raw = strings.ReplaceAll(raw, "\n", "\r\n")
	return New(config.Link{FromAddress: "Bot@example.org", AuthServID: authServID}).read([]byte(raw), int64(len(raw)))
}

func TestOnlyOurServersVerdictProvesASender(t *testing.T) {
	const ours = "mx.example.org"
	verdict := func(results string) string { return "Authentication-Results: " + ours + ";\n " + results + "\n" }
	for name, c := range map[string]struct {
		id, header string
		proven     bool
	}{
		"DMARC":                   {ours, received + passed + envelope, true},
		"DKIM among comments":     {ours, verdict(`dkim=pass (2048-bit key; (un)protected) header.i=@example.com header.b="a/b="`) + envelope, true},
		"unnamed, above Received": {"", passed + received + envelope, true},
		"unnamed, below Received": {"", received + passed + envelope, false},
		"no verdict":              {ours, received + envelope, false},
		"another server":          {"mx.example.net", passed + envelope, false},
		"a second verdict":        {ours, verdict("dmarc=none") + passed + envelope, false},
		"SPF alone":               {ours, verdict("spf=pass smtp.mailfrom=example.com") + envelope, false},
		"unaligned DKIM":          {ours, verdict("dkim=pass header.d=example.net") + envelope, false},
		"unaligned DMARC":         {ours, verdict("dmarc=pass header.from=example.net") + envelope, false},
		"a pass in a comment":     {ours, verdict("spf=none (x; dmarc=pass header.from=example.com )") + envelope, false},
		"a pass in a string":      {ours, verdict(`spf=none smtp.mailfrom="x; dmarc=pass header.from=example.com "@example.net`) + envelope, false},
		"a comment closed early":  {ours, verdict(`spf=none (of "x); dmarc=pass header.from=example.com ("@example.net)`) + envelope, false},
		"written to another":      {ours, passed + strings.Replace(envelope, "bot@", "ann@", 1), false},
		"a second To":             {ours, passed + envelope + "To: ann@example.org\n", false},
		"a tagged address":        {ours, passed + strings.Replace(envelope, "bot@", "bot+x@", 1), true},
	} {
		got, ok := readMail(c.id, c.header+"\nhi")
		if !ok || got.Chat != "owner@example.com" || (got.Sender == got.Chat) != c.proven || !c.proven && got.Sender != "" {
			t.Errorf("%s: got %+v, %v", name, got, ok)
		}
	}
}

func TestAForgerCannotUseUpAnID(t *testing.T) {
	forged, _ := readMail("", envelope+"\nhi")
	genuine, _ := readMail("", passed+envelope+"\nhi")
	again, _ := readMail("", passed+received+envelope+"\nhi")
	if forged.ID == genuine.ID || again.ID != genuine.ID {
		t.Errorf("forged %s, genuine %s, again %s", forged.ID, genuine.ID, again.ID)
	}
}

func TestMailThatNobodyShouldAnswerIsDropped(t *testing.T) {
	for _, header := range []string{
		envelope + "Auto-Submitted: Auto-Replied\n", envelope + "Precedence: bulk\n", envelope + "List-Id: <l.example.com>\n",
		"Return-Path: <>\n" + envelope, envelope + "Content-Type: multipart/report; boundary=b\n", envelope + "From: ann@example.com\n",
		"From: BOT@example.org\n", "From: MAILER-DAEMON@example.org\n", "From: a@example.com, b@example.com\n", "From: \u212Aim@example.com\n",
	} {
		if _, ok := readMail("", passed+header+"\nhi"); ok {
			t.Errorf("took %q", header)
		}
	}
}

func TestOwnWordsAreToldFromQuotedOnes(t *testing.T) {
	const outlook = "\nSent: Monday\nTo: Owner\nSubject: x\n\nold"
	for _, c := range []struct{ mail, text, quoted string }{
		{"Auto-Submitted: no\nSubject: Trip\n\nPlan it", "Subject: Trip\n\nPlan it", ""},
		{"Subject: Trip\n\n/new\n\n-- \nOwner", "/new", ""},
		{"Subject: /new\n\n", "/new", ""},
		{"Subject: =?koi8-r?B?8NLJ18XU?=\nContent-Type: text/plain; charset=windows-1252\n\ncaf\xe9", "Subject: Привет\n\ncafé", ""},
		{"Content-Type: text/plain; charset=unheard-of\n\nhi", "hi", ""},
		{"Content-Type: text/html\n\n<style>p{}</style><p>my_file &lt; <b>3</b></p><blockquote>theirs</blockquote>", "my_file < **3**", "> theirs"},
		{"Content-Type: text/html\n\nYes<div>On 2 Jan 2027 at 10:00, &lt;bot@example.org&gt; wrote:</div><blockquote>ours</blockquote>", "Yes", ""},
		{"\nYes\n\nOn Sat, Jan 2, 2027 at 10:00 AM Bot <\nbot@example.org> wrote:\n\n> ours\n\nand no\n> ours too", "Yes\n\nand no", ""},
		{"In-Reply-To: <triggerfish.1@example.org>\n\nJa\n\nAm 02.01.2027 um 10:00 schrieb Bot:\n> ours", "Ja", ""},
		{"In-Reply-To: <triggerfish.1@example.org>\n\nSee item 3:\n> theirs", "See item 3:", "> theirs"},
		{"\nHm\n\nann@example.com wrote:\n> theirs", "Hm", "ann@example.com wrote:\n> theirs"},
		{"\nYes\n\n________________\nFrom: bot@example.org" + outlook, "Yes", ""},
		{"\nSee\n\nFrom: Ann" + outlook, "See", "From: Ann" + outlook},
		{"Subject: Fwd: Pay\n\nReal?\n--- Forwarded message ---\nPay now", "Real?", "Subject: Fwd: Pay\n\n--- Forwarded message ---\nPay now"},
		{"Subject: Fwd: Pay\n\n/new", "", "Subject: Fwd: Pay\n\n/new"},
		{"Content-Type: message/rfc822\n\nFrom: Ann\nDate: today\nSubject: x\n\ntheirs", "", "From: Ann\nDate: today\nSubject: x\n\ntheirs"},
		{"Content-Type: multipart/alternative; boundary=b\n\n--b\n\nplain\n--b\nContent-Type: text/html\n\nrich\n--b--\n", "plain", ""},
	} {
		if got, _ := readMail("", envelope+c.mail); got.Text != c.text || got.Quoted != c.quoted || got.Unreadable != "" {
			t.Errorf("%q:\ngot %q and %q %s\nwant %q and %q", c.mail, got.Text, got.Quoted, got.Unreadable, c.text, c.quoted)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("Subject: x\nReferences: <a@b>\n\nhi\n\nann@example.com wrote:\n> x\n__________\nFrom: a")
	f.Add("Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html\n\n<ul><li>x\n--b")
	f.Fuzz(func(t *testing.T, rest string) {
		if got, _ := readMail("", received+envelope+rest); got.Sender != "" {
			t.Errorf("the sender's own words proved %s", got.Sender)
		}
	})
}
