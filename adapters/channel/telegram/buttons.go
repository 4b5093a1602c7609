package telegram

import (
	"context"
	"strconv"

	"github.com/mymmrac/telego"

	"triggerfish/messages"
)

// press is what we read of a callback query.
type press struct {
	ID, Data string
	From     telego.User
	Message  struct {
		ID   int `json:"message_id"`
		Chat telego.Chat
	}
}

func keyboard(post messages.Post) *telego.InlineKeyboardMarkup {
	var row []telego.InlineKeyboardButton
	for _, button := range post.Buttons() {
		row = append(row, telego.InlineKeyboardButton{Text: button.Label, CallbackData: button.Says})
	}
	if row == nil {
		return nil
	}
	return &telego.InlineKeyboardMarkup{InlineKeyboard: [][]telego.InlineKeyboardButton{row}}
}

func (p *press) arrival() messages.Arrival {
	return messages.Arrival{
		ID: "press/" + p.ID, Chat: strconv.FormatInt(p.Message.Chat.ID, 10), Group: p.Message.Chat.Type != telego.ChatTypePrivate,
		Sender: strconv.FormatInt(p.From.ID, 10), SenderName: p.From.FirstName, Mentioned: true, Text: p.Data,
	}
}

// acknowledge stops the button's spinner and takes the buttons away. The press counts without it.
func (b *Bot) acknowledge(ctx context.Context, p *press) {
	ctx, cancel := context.WithTimeout(ctx, pollGrace)
	defer cancel()
	_ = b.api.AnswerCallbackQuery(ctx, &telego.AnswerCallbackQueryParams{CallbackQueryID: p.ID})
	_, _ = b.api.EditMessageReplyMarkup(ctx, &telego.EditMessageReplyMarkupParams{ChatID: telego.ChatID{ID: p.Message.Chat.ID}, MessageID: p.Message.ID})
}
