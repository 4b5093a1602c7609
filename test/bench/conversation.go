package main

import (
	"context"
	"fmt"
	"net/http"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"golang.org/x/sync/errgroup"

	"triggerfish/messages"
)

// turnsPerConversation stays below the 20 messages at which PicoClaw starts to
// summarise, so that a turn is one model call for both agents.
const turnsPerConversation = 8

// conversation is one WebSocket, open until the trial ends.
type conversation struct {
	trial *trial
	conn  *websocket.Conn
}

// open starts that many new conversations.
func (t *trial) open(count int) ([]conversation, error) {
	conversations := make([]conversation, count)
	for i := range conversations {
		var err error
		if conversations[i], err = t.join("c" + t.nextSerial()); err != nil {
			return nil, err
		}
	}
	return conversations, nil
}

func (t *trial) join(name string) (conversation, error) {
	path, token, err := t.agent.chat(t.site, name)
	if err != nil {
		return conversation{}, err
	}
	//nolint:bodyclose // the connection owns the body
	conn, _, err := websocket.Dial(t.ctx, "ws://"+t.site.address()+path,
		&websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + token}}})
	if err != nil {
		return conversation{}, err
	}
	context.AfterFunc(t.ctx, func() { _ = conn.CloseNow() })
	return conversation{t, conn}, nil
}

func (t *trial) nextSerial() string { return fmt.Sprintf("%0*d", serialDigits, t.serial.Add(1)) }

// oneTurn has one question answered in a new conversation.
func (t *trial) oneTurn() error {
	conversations, err := t.open(1)
	if err != nil {
		return err
	}
	return conversations[0].turn()
}

// turn asks a question and waits for the whole of its answer.
func (c conversation) turn() error {
	ctx := context.Background() // the trial's end closes the connection
	serial, agent := c.trial.nextSerial(), c.trial.agent
	if err := c.conn.Write(ctx, websocket.MessageText, agent.question(questionPrefix+serial)); err != nil {
		return err
	}
	for last := ""; last != answerPrefix+serial; {
		_, frame, err := c.conn.Read(ctx)
		if err != nil {
			return fmt.Errorf("no answer after %q: %w", last, err)
		}
		if last, err = agent.answer(frame); err != nil {
			return err
		}
	}
	c.trial.stall.Reset(stallLimit)
	return nil
}

// awaitNotice waits for the answer of a turn that another session began.
func (c conversation) awaitNotice(text string) error {
	for frame := (messages.Frame{}); frame.Message != text; {
		if err := wsjson.Read(c.trial.ctx, c.conn, &frame); err != nil {
			return fmt.Errorf("no notice %q: %w", text, err)
		}
	}
	c.trial.stall.Reset(stallLimit)
	return nil
}

// talkAtOnce takes that many turns in every conversation, side by side.
func talkAtOnce(conversations []conversation, turns int) error {
	var group errgroup.Group
	for _, c := range conversations {
		group.Go(func() (err error) {
			for i := 0; i < turns && err == nil; i++ {
				err = c.turn()
			}
			return err
		})
	}
	return group.Wait()
}
