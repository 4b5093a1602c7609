package sandbox

import (
	"os"
	"path/filepath"
)

// Links returns the links on the way to some paths, each with where it ends.
func Links(paths []string) map[string]string {
	links, seen := map[string]string{}, map[string]bool{}
	for _, path := range paths {
		for path = filepath.Clean(path); filepath.IsAbs(path) && !seen[path]; path = filepath.Dir(path) {
			seen[path] = true
			if _, err := os.Readlink(path); err != nil {
				continue
			}
			parent, _ := filepath.EvalSymlinks(filepath.Dir(path)) // if this fails, so does the next
			if target, err := filepath.EvalSymlinks(path); err == nil {
				links[filepath.Join(parent, filepath.Base(path))] = target
			}
		}
	}
	return links
}
