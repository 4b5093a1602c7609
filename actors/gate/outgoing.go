package gate

import (
	"cmp"

	"triggerfish/config"
	"triggerfish/messages"
)

// Send checks a message once more as it leaves the outbox, since the config may
// have changed while it waited, and hands the decision to audit. What is not
// allowed comes back as fixed words to send in its place.
func Send(cfg *config.Config, out messages.Outgoing, audit func(messages.Event)) (cleared messages.Outgoing, allowed bool) {
	exit := messages.Exit{Name: out.To.Channel, Level: Audience(cfg, out.To).Clearance}
	decision := write(Subject{Label: out.Label}, exit)
	audit(messages.Decided{Session: out.Session, Flow: messages.MessageFlow, Name: out.To.Channel, Label: out.Label, Exit: exit.Level, Verdict: decision.Verdict})
	if !decision.Allowed() {
		return messages.Outgoing{
			Seq: out.Seq, Session: out.Session, To: out.To, Route: out.Route, Label: messages.Label{Level: messages.Public},
			Text: "There is a message that this conversation is not cleared for. The owner can read it in Tidepool, or with `tfctl sessions history`.",
		}, false
	}
	return out, true
}

// OwnersChat is where the owner is told of what happens elsewhere: the
// highest-cleared messaging channel that may see the level, else the terminal.
func OwnersChat(cfg *config.Config, level messages.Level) messages.Audience {
	var best config.Channel
	for _, channel := range cfg.Channels {
		if channel.Owner != "" && level.FlowsTo(channel.Level) && cmp.Or(cmp.Compare(channel.Level, best.Level), cmp.Compare(best.Name, channel.Name)) > 0 {
			best = channel
		}
	}
	if best.Name == "" {
		return messages.InTerminal(messages.DefaultName)
	}
	return messages.DirectChat(best.Name, best.Owner)
}
