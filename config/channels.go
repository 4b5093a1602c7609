package config

import (
	"cmp"

	"triggerfish/messages"
)

type channelsFile struct {
	Terminal struct {
		Level messages.Level `koanf:"classification"`
	} `koanf:"cli"`
}

func (f channelsFile) resolve() map[string]Channel {
	return map[string]Channel{
		messages.Terminal: {Name: messages.Terminal, Level: cmp.Or(f.Terminal.Level, messages.Restricted)},
	}
}
