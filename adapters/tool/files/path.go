package files

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

const (
	separator    = string(filepath.Separator)
	maxPathBytes = 4096
	maxLinks     = 40
)

// key is a real path in the one spelling by which paths are compared.
type key string

func keyOf(path string) key { return keyOn(runtime.GOOS, path) }

func keyOn(system, path string) key {
	path = filepath.ToSlash(path)
	switch system {
	case "darwin":
		// The data volume is reachable both at the root and at its mount point.
		path = norm.NFC.String(strings.ToLower(path))
		if rest, ok := strings.CutPrefix(path, "/system/volumes/data/"); ok {
			path = "/" + rest
		}
	case "windows":
		path = strings.ToLower(path)
	}
	return key(path)
}

// below returns what is left of k under dir, and whether k is dir or inside it.
func (k key) below(dir key) (string, bool) {
	rest, ok := strings.CutPrefix(string(k), strings.TrimSuffix(string(dir), "/"))
	if !ok || rest != "" && rest[0] != '/' {
		return "", false
	}
	return strings.TrimPrefix(rest, "/"), true
}

func (k key) within(dir key) bool {
	_, ok := k.below(dir)
	return ok
}

// route is where a path leads, and how.
type route struct {
	path string // has no link in it, unless lost
	hops []hop
	lost bool // in a loop of links
}

// hop is a link on a route.
type hop struct {
	link  string
	alias string // the whole path, as spelled through the link
}

// follow resolves path from the real folder dir as the system would, except
// that what does not exist yet is taken as written.
func follow(dir, path string) route {
	r := route{path: dir}
	for todo := r.begin(path); len(todo) > 0; {
		name := todo[0]
		todo = todo[1:]
		next := filepath.Join(r.path, name)
		target, err := os.Readlink(next)
		if err != nil {
			r.path = longName(next)
			continue
		}
		r.hops = append(r.hops, hop{next, filepath.Join(next, filepath.Join(todo...))})
		if r.lost = len(r.hops) > maxLinks; r.lost {
			break
		}
		todo = append(r.begin(target), todo...)
	}
	return r
}

// begin moves to the root if path is absolute, and returns the names to walk.
func (r *route) begin(path string) []string {
	if filepath.IsAbs(path) {
		volume := filepath.VolumeName(path)
		r.path, path = volume+separator, path[len(volume):]
	}
	return slices.DeleteFunc(strings.Split(filepath.ToSlash(path), "/"), func(name string) bool {
		return name == "" || name == "."
	})
}

// longName undoes Windows' short names, such as TRIGGE~1.
func longName(path string) string {
	if runtime.GOOS == "windows" && strings.Contains(path, "~") {
		if long, err := filepath.EvalSymlinks(path); err == nil {
			return long
		}
	}
	return path
}

// ambiguous reports the spellings by which Windows gives a file further names:
// device and share prefixes, streams, and a dot or space at the end.
func ambiguous(path string) bool {
	if runtime.GOOS != "windows" {
		return false
	}
	var r route
	return len(filepath.VolumeName(path)) > len("C:") || slices.ContainsFunc(r.begin(path), func(name string) bool {
		return name != ".." && (strings.Contains(name, ":") || strings.TrimRight(name, ". ") != name)
	})
}
