package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	notEnforced = "is a security setting that this version would not enforce: remove it"
	notOurs     = "belongs to the TypeScript Triggerfish, and has no effect here"
)

// unbuilt lists the keys that are known but have no effect.
var unbuilt = []struct {
	keys    []string
	refused bool
	why     string
}{
	{
		keys: []string{"policy.rules"}, refused: true,
		why: notEnforced,
	},
	{
		keys: []string{
			"google", "github", "notion", "x", "caldav", "plugins", "voice", "remote", "notifications", "daemon",
			"classification", "secrets", "policy", "sentinel", "debug", "models.vision",
			"agent_recovery", "operator_workflows", "delegated_goal_completion",
		},
		why: notOurs,
	},
	{
		keys: []string{"models.providers.triggerfish"}, refused: true,
		why: "the paid Triggerfish Gateway is not supported: remove it, and name a provider of your own",
	},
}

// skipUnbuilt reports whether the key at at is unbuilt, and if so tells the owner.
func (r *reader) skipUnbuilt(value *yaml.Node, at keyPath) bool {
	for _, row := range unbuilt {
		switch {
		case !slices.Contains(row.keys, at.String()):
			continue
		case isEmpty(value):
		case row.refused:
			r.fail(at, "%s", row.why)
		default:
			r.warn(at, row.why)
			for _, e := range entries(value) {
				inner := at.with(e.key.Value)
				r.lines[inner.id()] = e.key.Line
				r.skipUnbuilt(e.value, inner)
			}
		}
		return true
	}
	return false
}

func unbuiltUnder(parent keyPath) (names []string) {
	for _, row := range unbuilt {
		for _, key := range row.keys {
			path := keyPath(strings.Split(key, "."))
			if last := len(path) - 1; slices.Equal(path[:last], parent) {
				names = append(names, path[last])
			}
		}
	}
	return names
}
