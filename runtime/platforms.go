package runtime

import (
	"triggerfish/actors/channel"
	"triggerfish/config"
)

// connect makes the adapter of a channel's platform.
func connect(link config.Link) channel.Platform {
	switch link.Platform {
	}
	panic("the config admitted a platform that has no adapter")
}
