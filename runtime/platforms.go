package runtime

import (
	"triggerfish/actors/channel"
	"triggerfish/adapters/channel/discord"
	"triggerfish/adapters/channel/email"
	"triggerfish/adapters/channel/slack"
	"triggerfish/adapters/channel/telegram"
	"triggerfish/adapters/channel/webchat"
	"triggerfish/adapters/channel/whatsapp"
	"triggerfish/config"
)

// connect makes the adapter of a channel's platform.
func connect(link config.Link) channel.Platform {
	switch link.Platform {
	case config.Email:
		return email.New(link)
	case config.Discord:
		return discord.New(link)
	case config.Telegram:
		return telegram.New(link)
	case config.Slack:
		return slack.New(link)
	case config.WhatsApp:
		return whatsapp.New(link)
	case config.WebChat:
		return webchat.New(link)
	}
	panic("the config admitted a platform that has no adapter")
}
