package test

import (
	"strings"
	"testing"

	"triggerfish/messages"
	"triggerfish/test/fakechat"
	"triggerfish/test/fakechat/whatsapp"
	"triggerfish/test/harness"
)

func TestWhatsAppReportsAMessageThatFailsLater(t *testing.T) {
	t.Parallel()
	fake := whatsapp.Start(t)
	facts := fake.Facts()
	c := &contract{T: t, fake: fake, facts: facts, owner: facts.People[0], friend: facts.People[1]}
	c.startSaying("Too late.")
	fake.Say(fakechat.Incoming{From: c.owner, Text: "hello"})
	fake.Say(fakechat.Incoming{From: c.owner, FromBot: true})
	harness.Eventually(t, "the reply", func() bool { return len(fake.Record().Sent()) > 0 })
	fake.Bounce(c.settled()[0], 131047)
	fake.Repeat()
	if health := c.awaitHealth(messages.Degraded); !strings.Contains(health.Cause, "24 hours") {
		t.Errorf("health is %+v", health)
	}
	harness.Eventually(t, "every post to be confirmed", func() bool { return fake.Confirmed() == 4 })
}
