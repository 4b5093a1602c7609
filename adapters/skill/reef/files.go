package reef

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"triggerfish/adapters/skill"
)

// ManifestFile is the one file that every skill has.
const ManifestFile = "SKILL.md"

const maxPathBytes = 512

// File is one file of a skill on its way somewhere.
type File struct {
	Path       string // with slashes, from the skill's folder
	Data       []byte
	Executable bool
}

// Tally holds a skill within its bounds while its files are gathered.
type Tally struct {
	paths map[string]bool
	bytes int64
}

// Add checks one more file, before it is read.
func (t *Tally) Add(name string, size int64) error {
	if t.paths == nil {
		t.paths = map[string]bool{}
	}
	folded := strings.ToLower(name)
	switch {
	case !IsPlainPath(name):
		return fmt.Errorf("%.100q is not a plain path inside the skill's folder: the skill's author must rename it", name)
	case t.paths[folded]:
		return fmt.Errorf("%q is there twice, letter case aside: the skill's author must rename one", name)
	case len(t.paths) >= skill.MaxFiles:
		return fmt.Errorf("the skill has more than %d files: the skill's author must remove some", skill.MaxFiles)
	case size < 0 || size > skill.MaxBytes-t.bytes:
		return fmt.Errorf("with %s the skill is larger than %d MiB: the skill's author must trim it", name, skill.MaxBytes>>20)
	}
	t.paths[folded] = true
	t.bytes += size
	return nil
}

// IsPlainPath reports whether a path stays inside its folder on every system.
func IsPlainPath(name string) bool {
	return fs.ValidPath(name) && name != "." && len(name) <= maxPathBytes &&
		!strings.ContainsAny(name, `\:`) && !strings.ContainsFunc(name, unicode.IsControl)
}

// IsLitter reports whether a path is no part of a skill, whatever a source ships.
func IsLitter(name string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(name), "/"), func(part string) bool {
		return part == strings.ToLower(skill.PinFile) || part == ".git" || part == ".ds_store"
	})
}

// WriteFiles makes new files below a folder, and syncs each.
func WriteFiles(folder string, files []File) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, f := range files {
		mode := fs.FileMode(0o644)
		if f.Executable {
			mode = 0o755
		}
		if err := root.MkdirAll(filepath.FromSlash(path.Dir(f.Path)), 0o755); err != nil {
			return err
		}
		out, err := root.OpenFile(filepath.FromSlash(f.Path), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return err
		}
		_, err = out.Write(f.Data)
		if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
			return err
		}
	}
	return nil
}

func checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// metadata is the metadata.json beside a published SKILL.md.
type metadata struct {
	Entry
	Tools   []string     `json:"requiresTools"`
	Domains []string     `json:"networkDomains"`
	Files   []listedFile `json:"files,omitempty"`
}

// listedFile is any file but SKILL.md. It is kept under files/, as a skill may
// have a metadata.json of its own.
type listedFile struct {
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	Checksum   string `json:"checksum"`
	Executable bool   `json:"executable,omitempty"`
}
