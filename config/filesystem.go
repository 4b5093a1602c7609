package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"triggerfish/messages"
)

type filesystemFile struct {
	Default messages.Level            `koanf:"default"`
	Paths   map[string]messages.Level `koanf:"paths"`
}

func (f filesystemFile) resolve(r *reader, at keyPath) Filesystem {
	resolved := Filesystem{Default: cmp.Or(f.Default, messages.Confidential)}
	for _, written := range slices.Sorted(maps.Keys(f.Paths)) {
		at := at.with("paths", written)
		pattern, err := expandHome(written)
		switch {
		case err != nil:
			r.fail(at, "%v: write the full path", err)
		case !filepath.IsAbs(pattern):
			r.fail(at, `is a relative path: start it with / or ~/, as in "~/notes/**" or "/**/.env"`)
		case !doublestar.ValidatePathPattern(pattern):
			r.fail(at, "is not a valid pattern: close each [ and {")
		}
		resolved.Paths = append(resolved.Paths, PathRule{Pattern: filepath.Clean(pattern), Level: f.Paths[written]})
	}
	return resolved
}
