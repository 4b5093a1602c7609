package discord

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/bwmarrin/discordgo"

	"triggerfish/messages"
)

// acknowledgeWithin is how long Discord waits for the answer to an interaction.
const acknowledgeWithin = 3 * time.Second

func buttons(post messages.Post) []discordgo.ActionsRow {
	var row discordgo.ActionsRow
	for _, button := range post.Buttons() {
		row.Components = append(row.Components, discordgo.Button{Label: button.Label, CustomID: button.Says, Style: discordgo.SecondaryButton})
	}
	if row.Components == nil {
		return nil
	}
	return []discordgo.ActionsRow{row}
}

// pressed hands over a press, and then has Discord take the buttons away.
func (a *Adapter) pressed(ctx context.Context, port messages.Port, data json.RawMessage) error {
	var press struct {
		ID, Token string
		Type      discordgo.InteractionType
		User      *user // only in a direct chat, which is where buttons are sent
		Data      struct {
			Says string `json:"custom_id"`
		}
	}
	if err := json.Unmarshal(data, &press); err != nil || press.Type != discordgo.InteractionMessageComponent || press.User == nil {
		return explain(err)
	}
	if err := port.Take(ctx, a.arrival(message{ID: press.ID, Author: *press.User, Content: press.Data.Says}, chat{})); err != nil {
		return err
	}
	// discordgo's own response would blank the message's text.
	var update struct {
		Type discordgo.InteractionResponseType `json:"type"`
		Data outgoing                          `json:"data"`
	}
	update.Type, update.Data = discordgo.InteractionResponseUpdateMessage, compose(messages.Post{Plain: true})
	update.Data.Components = []discordgo.ActionsRow{}
	ctx, cancel := context.WithTimeout(ctx, acknowledgeWithin)
	defer cancel()
	_, _ = a.rest().Request(http.MethodPost, discordgo.EndpointInteractionResponse(press.ID, press.Token), update, discordgo.WithContext(ctx)) // the press counts without it
	return nil
}
