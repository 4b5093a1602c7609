package runtime

import (
	"triggerfish/actors/channel"
	"triggerfish/adapters/channel/webchat"
	"triggerfish/config"
)

// connect makes the adapter of a channel's platform.
func connect(link config.Link) channel.Platform {
	switch link.Platform {
	case config.WebChat:
		return webchat.New(link)
	}
	panic("the config admitted a platform that has no adapter")
}
