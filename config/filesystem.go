package config

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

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
		default:
			if fixed, _ := doublestar.SplitPattern(filepath.ToSlash(pattern) + "/*"); spelling(fixed) != fixed {
				r.warn(at, "matches nothing, as letter case counts here: did you mean "+spelling(fixed)+"?")
			}
		}
		resolved.Paths = append(resolved.Paths, PathRule{Pattern: filepath.Clean(pattern), Level: f.Paths[written]})
	}
	return resolved
}

// spelling is a path as the disk has it, where it is there only in another letter case.
func spelling(written string) string {
	parent, name := path.Dir(written), path.Base(written)
	if _, err := os.Lstat(written); !errors.Is(err, fs.ErrNotExist) || parent == written {
		return written
	}
	parent = spelling(parent)
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), name) {
			return path.Join(parent, entry.Name())
		}
	}
	return written
}
