package config

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"triggerfish/messages"
)

type toolRulesFile struct {
	Floors map[string]messages.Level `koanf:"floors"`
}

// resolvePolicy also gives the grants at the top of the file to the default agent.
func (f *file) resolvePolicy(r *reader, agents Agents) Policy {
	for _, pattern := range slices.Sorted(maps.Keys(f.Tools.Floors)) {
		r.checkToolPattern(keyPath{"tools", "floors", pattern}, pattern)
	}
	r.checkToolPatterns(keyPath{"tool_approval"}, f.AlwaysAsk)
	agent := agents.ByID[agents.Default]
	agent.AllowUntrusted = append(agent.AllowUntrusted, f.Grants.resolve(r, keyPath{"allow_untrusted"})...)
	agents.ByID[agents.Default] = agent
	return Policy{Floors: f.Tools.Floors, AlwaysAsk: f.AlwaysAsk}
}

type grantsFile []string

func (f grantsFile) resolve(r *reader, at keyPath) (grants Grants) {
	for i, grant := range f {
		at := at.with(strconv.Itoa(i))
		tool, written, narrowed := strings.Cut(grant, ":")
		r.checkToolPattern(at, tool)
		if narrowed {
			grant = tool + ":" + r.grantTarget(at, tool, strings.TrimSpace(written))
		}
		grants = append(grants, grant)
	}
	return grants
}

// grantTarget refuses a glob that could match nothing.
func (r *reader) grantTarget(at keyPath, tool, written string) string {
	glob, err := expandHome(written)
	isPath := filepath.IsAbs(glob)
	if isPath {
		glob = filepath.ToSlash(glob)
	}
	switch {
	case err != nil:
		r.fail(at, "%v: write the full path", err)
	case glob == "":
		r.fail(at, "names no target after the colon: add one, or write %q to grant every target", tool)
	case !doublestar.ValidatePattern(glob):
		r.fail(at, "%q is not a valid pattern: close each [ and {", written)
	case !isPath && !strings.HasPrefix(glob, "**") && (tool == "write_file" || tool == "edit_file"):
		r.fail(at, `%q is a relative path: start it with / or ~/, as in "%s:~/notes/**"`, written, tool)
	}
	return glob
}
