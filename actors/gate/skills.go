package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"triggerfish/config"
	"triggerfish/messages"
)

// Tool judges a call of a tool by the rules, and then by the session's skills.
func Tool(s Subject, tool string, access messages.Access) Decision {
	if d := touch(s, access); !d.Allowed() {
		return d
	}
	if tool == messages.ReadSkill { // always open, within the skill's ceiling
		if skill, level := access.Skill, max(s.Label.Level, access.Reads.Level); skill != nil && !skill.ActiveAt(level) {
			return Decision{messages.WriteDown, fmt.Sprintf(
				"write-down blocked: this session is %s (raised by %s), and the ceiling of the skill %s is %s. Use it from a clean session, with /aside TEXT, /rewind or /new.",
				level, cmp.Or(s.RaisedBy, "this call"), skill.Name, skill.Ceiling)}
		}
		return allow
	}
	for _, skill := range s.Skills {
		switch {
		case !skill.ActiveAt(s.Label.Level):
		case !(config.ToolChoice{Only: skill.Tools}).Has(tool):
			return narrowed(skill, "tools", skill.Tools)
		case access.Host != "" && !reaches(skill, tool, access.Host):
			return narrowed(skill, "domains", skill.Domains)
		}
	}
	return allow
}

// reaches reports whether a skill leaves a host open. A domain covers the names
// below it. The search provider is the owner's choice, which no skill could name.
func reaches(skill messages.Skill, tool, host string) bool {
	if skill.Domains == nil || tool == "web_search" && slices.Contains(skill.Tools, tool) {
		return true
	}
	return slices.ContainsFunc(skill.Domains, func(domain string) bool {
		return config.HostPattern(domain).Matches(host) || config.HostPattern("*."+domain).Matches(host)
	})
}

func narrowed(skill messages.Skill, what string, to []string) Decision {
	return forbid(fmt.Sprintf("the skill %s holds this session to the %s that it declares (%s). /aside TEXT or /new leaves the skill behind.",
		skill.Name, what, cmp.Or(strings.Join(to, ", "), "none")))
}
