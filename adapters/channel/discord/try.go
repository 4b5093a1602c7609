package discord

import (
	"context"

	"github.com/bwmarrin/discordgo"
)

// Try proves the token by asking where the gateway is. It opens no session there.
func (a *Adapter) Try(ctx context.Context) (string, error) {
	_, err := a.rest().GatewayBot(discordgo.WithContext(ctx))
	return "the bot", explain(err)
}
