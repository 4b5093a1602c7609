package telegram

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/mymmrac/telego"
	"github.com/mymmrac/telego/telegoapi"

	"triggerfish/messages"
)

const (
	pollLasts = 25 * time.Second
	pollGrace = 10 * time.Second // after which a call counts as hung
	// emptyPollLasts is the least, for a server that answers without waiting.
	emptyPollLasts = 200 * time.Millisecond
)

// update keeps its message undecoded. telego's GetUpdates fails a whole batch
// over one kind of object that it does not know, and would do so for ever.
type update struct {
	ID      int             `json:"update_id"`
	Message json.RawMessage `json:"message"`
	Press   *press          `json:"callback_query"`
}

// Listen polls. Telegram forgets an update once a later poll's offset is past
// it, so the offset moves only when the whole batch has been taken.
func (b *Bot) Listen(ctx context.Context, port messages.Port) error {
	defer b.client.CloseIdleConnections()
	me, err := b.identify(ctx)
	if err != nil {
		return err
	}
	updates, err := b.poll(ctx, 0, 0) // at once, to learn of a conflict
	if err != nil {
		return err
	}
	port.Connected("@" + me.Username)
	var extras sync.WaitGroup
	defer extras.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	extras.Go(func() { b.offerCommands(ctx) })
	for err == nil {
		// With nothing to confirm the offset is 0, because after a quiet week
		// Telegram numbers its updates from a random start.
		offset := 0
		var arrivals []messages.Arrival
		for _, u := range updates {
			offset = u.ID + 1
			if u.Press != nil {
				arrivals = append(arrivals, u.Press.arrival())
			} else if arrival, ok := b.read(me, u.Message); ok {
				arrivals = append(arrivals, arrival)
			}
		}
		if err := port.Take(ctx, arrivals...); err != nil {
			return err
		}
		for _, u := range updates {
			if u.Press != nil {
				extras.Go(func() { b.acknowledge(ctx, u.Press) })
			}
		}
		updates, err = b.poll(ctx, offset, pollLasts)
	}
	return err
}

func (b *Bot) identify(ctx context.Context) (*telego.User, error) {
	if b.api == nil {
		return nil, badToken("the bot token is not digits, a colon and 35 characters")
	}
	ctx, cancel := context.WithTimeout(ctx, pollGrace)
	defer cancel()
	me, err := b.api.GetMe(ctx)
	if err == nil && me == nil {
		return nil, badToken("Telegram named no bot for the token")
	}
	return me, explain(err)
}

func (b *Bot) poll(ctx context.Context, offset int, wait time.Duration) (updates []update, err error) {
	ctx, cancel := context.WithTimeout(ctx, wait+pollGrace)
	defer cancel()
	earliest := time.Now().Add(min(wait, emptyPollLasts))
	request, err := telegoapi.DefaultConstructor{}.JSONRequest(telego.GetUpdatesParams{
		Offset: offset, Timeout: int(wait.Seconds()), AllowedUpdates: []string{telego.MessageUpdates, telego.CallbackQueryUpdates},
	})
	if err != nil {
		return nil, err
	}
	response, err := telegoapi.HTTPCaller{Client: b.client}.Call(ctx, b.root+"/bot"+b.api.Token()+"/getUpdates", request)
	if err != nil {
		return nil, explain(err)
	} else if !response.Ok {
		return nil, explain(response.Error)
	}
	if err = json.Unmarshal(response.Result, &updates); len(updates) == 0 {
		select {
		case <-time.After(time.Until(earliest)):
		case <-ctx.Done():
		}
	}
	return updates, explain(err)
}

// offerCommands fills the bot's menu. The commands work without it.
func (b *Bot) offerCommands(ctx context.Context) {
	_ = b.api.SetMyCommands(ctx, &telego.SetMyCommandsParams{Commands: []telego.BotCommand{
		{Command: "new", Description: "Start a clean session"},
		{Command: "stop", Description: "Stop the turn that is running"},
		{Command: "status", Description: "Show the model, label and clearance"},
		{Command: "why", Description: "List what raised this session's label"},
		{Command: "help", Description: "Show all commands"},
	}})
}
