package gate

import (
	"triggerfish/config"
	"triggerfish/messages"
)

// Asks is rule 4: it reports whether a call that the other rules allow must
// wait for the owner's yes. cited says whether a URL stood verbatim in a
// person's message, a fetched page or a search result.
func Asks(cfg *config.Config, agent string, label messages.Label, tool string, access messages.Access, cited func(url string) bool) bool {
	if access.AlwaysAsks || cfg.Policy.Asks(tool) {
		return true
	}
	// What a call takes in can steer it, as a script steers a command.
	untrusted := label.Untrusted || access.Reads.Untrusted
	acts := access.Acts || access.URL != "" && !cited(access.URL)
	return untrusted && acts && !cfg.Agents.ByID[agent].AllowUntrusted.Cover(tool, access.On)
}
