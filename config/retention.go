package config

import "time"

// Retention is how long sessions are kept after their last use. Zero is for ever.
type Retention struct {
	Background    time.Duration // sub-agents, team members and scheduled runs
	Strangers     time.Duration
	Conversations time.Duration // all others
}

type retentionFile struct {
	Background    *int `koanf:"background_days"`
	Strangers     *int `koanf:"stranger_days"`
	Conversations *int `koanf:"conversation_days"`
}

func (f retentionFile) resolve(r *reader, at keyPath) Retention {
	days := func(key string, written *int, fallback int) time.Duration {
		return time.Duration(r.number(at.with(key), written, fallback, 1, 36_500)) * 24 * time.Hour
	}
	return Retention{
		Background:    days("background_days", f.Background, 90),
		Strangers:     days("stranger_days", f.Strangers, 90),
		Conversations: days("conversation_days", f.Conversations, 0),
	}
}
