package gate

import (
	"triggerfish/config"
	"triggerfish/messages"
)

// Audience works out what the config grants an audience: its role, and the
// lower of its level and its channel's. One that the config does not know gets
// the zero Standing, which denies everything.
func Audience(cfg *config.Config, audience messages.Audience) messages.Standing {
	channel, known := cfg.Channels[audience.Channel]
	if !known {
		return messages.Standing{}
	}
	role, level := messages.Stranger, messages.Public
	switch listed, isListed := channel.People[audience.Person]; {
	case audience.Channel == messages.Terminal:
		role, level = messages.Owner, messages.Restricted
	case audience.Group:
		group := channel.Groups[audience.Chat]
		if role, level = messages.Guest, max(group.Level, messages.Public); group.Mode == config.OwnerOnly && group.Level != 0 {
			role = messages.Owner
		}
	case audience.Person == "":
	case audience.Person == channel.Owner:
		role, level = messages.Owner, messages.Restricted
	case isListed:
		role, level = messages.Guest, listed
	}
	return messages.Standing{Role: role, Clearance: min(level, channel.Level)}
}

// Of describes a session under the config of this moment. Its clearance is the
// lowest of its audience's, its agent's ceiling and its own.
func Of(cfg *config.Config, s *messages.Session) Subject {
	standing := Audience(cfg, s.Audience)
	standing.Clearance = min(standing.Clearance, cfg.Agents.ByID[s.Agent].Ceiling, s.Ceiling)
	rise, _ := s.LastLevelRise()
	return Subject{Standing: standing, Label: s.Label, Skills: s.Skills, RaisedBy: rise.Cause}
}
