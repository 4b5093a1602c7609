package main

import (
	"fmt"
	"strconv"
	"strings"

	"triggerfish/test/fakechat"
	"triggerfish/test/fakechat/telegram"
)

// telegramPeople may write to the bot.
const telegramPeople = 50

func telegramPerson(i int) string { return strconv.Itoa(1000 + i) }

// phone is the people's side of a fake Telegram.
type phone struct {
	*telegram.Fake
	answers chan fakechat.Sent
}

func newPhone() *phone {
	answers := make(chan fakechat.Sent, 1000) // more than any workload asks for
	return &phone{answers: answers, Fake: telegram.New(func(sent fakechat.Sent) {
		if strings.HasPrefix(sent.Text, answerPrefix) && len(sent.Text) == len(answerPrefix)+serialDigits { // a draft ends in dots
			answers <- sent
		}
	})}
}

// text sends a question as a person, and returns the answer to expect.
func (t *trial) text(person int) string {
	serial := t.nextSerial()
	t.phone.Say(fakechat.Incoming{From: telegramPerson(person), Text: questionPrefix + serial})
	return answerPrefix + serial
}

// textTurn has one question answered on Telegram.
func (t *trial) textTurn(person int) error {
	for want := t.text(person); ; {
		select {
		case answer := <-t.phone.answers:
			if answer.Text == want {
				t.stall.Reset(stallLimit)
				return nil
			}
		case <-t.ctx.Done():
			return fmt.Errorf("no answer on Telegram: %w", t.ctx.Err())
		}
	}
}
