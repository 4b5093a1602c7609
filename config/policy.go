package config

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"triggerfish/messages"
)

// Policy is what the owner adds to the gate's rules. Its keys are tool
// patterns, such as "mcp_mail_*".
type Policy struct {
	Floors    map[string]messages.Level // tools.floors
	AlwaysAsk []string                  // tool_approval
}

// Floor is the level to which calling a tool raises a session, or zero.
func (p Policy) Floor(tool string) (floor messages.Level) {
	for pattern, level := range p.Floors {
		if namesTool(pattern, tool) {
			floor = max(floor, level)
		}
	}
	return floor
}

// Asks reports whether every call of a tool needs the owner's yes.
func (p Policy) Asks(tool string) bool { return anyNamesTool(p.AlwaysAsk, tool) }

// Grants is allow_untrusted: each is "TOOL", or "TOOL:TARGET" with a glob for
// the target.
type Grants []string

// Cover reports whether an untrusted session may act on a target unasked.
func (g Grants) Cover(tool, target string) bool {
	for _, grant := range g {
		pattern, glob, narrowed := strings.Cut(grant, ":")
		if namesTool(pattern, tool) && (!narrowed || target != "" && doublestar.MatchUnvalidated(glob, target)) {
			return true
		}
	}
	return false
}

func namesTool(pattern, tool string) bool {
	matched, _ := path.Match(pattern, tool) // checked as the config was read
	return matched
}

func anyNamesTool(patterns []string, tool string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return namesTool(pattern, tool) })
}

// Budget holds the daily limits, in tokens. Zero is no limit.
type Budget struct {
	Daily      int64 // all calls together
	Background int64 // sub-agents and scheduled runs together
	Team       int64 // one team, over its life
	Strangers  int64 // all strangers together
}
