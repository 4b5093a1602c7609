package skill

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// The bounds of one skill.
const (
	MaxFiles         = 2000 // folders count too
	MaxBytes         = 50 << 20
	MaxManifestBytes = 512 << 10
)

// PinFile lies inside the skill's folder, so that one rename installs both.
const PinFile = ".pin.json"

// Pin records where an installed skill came from, and the [Hash] that it had.
type Pin struct {
	Source    string    `json:"source"`
	Version   string    `json:"version"`
	Hash      string    `json:"hash"`
	Installed time.Time `json:"installed"`
}

// Read parses the SKILL.md, in any letter case, at the top of fsys. The folder's
// name serves if it gives none.
func Read(fsys fs.FS, folder string) (Manifest, error) {
	data, err := ReadFile(fsys, "SKILL.md", MaxManifestBytes)
	if errors.Is(err, fs.ErrNotExist) {
		entries, _ := fs.ReadDir(fsys, ".")
		i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), "SKILL.md") })
		if i < 0 {
			return Manifest{}, errors.New("there is no SKILL.md: a skill is a folder with that file at its top")
		}
		data, err = ReadFile(fsys, entries[i].Name(), MaxManifestBytes)
	}
	if err != nil {
		return Manifest{}, err
	}
	return Parse(folder, data)
}

// ReadFile reads an ordinary file of a bounded size. It never waits on a pipe.
func ReadFile(fsys fs.FS, name string, maxBytes int64) ([]byte, error) {
	info, err := fs.Stat(fsys, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%q is not an ordinary file", name)
	case info.Size() > maxBytes:
		return nil, fmt.Errorf("%q is larger than %d KiB: split it", name, maxBytes>>10)
	}
	return fs.ReadFile(fsys, name)
}

// readPin returns nil for a skill that was put in place by hand.
func readPin(fsys fs.FS) (pin *Pin, err error) {
	data, err := ReadFile(fsys, PinFile, MaxManifestBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if pin = new(Pin); err != nil || json.Unmarshal(data, pin) != nil || pin.Hash == "" {
		return nil, fmt.Errorf("its %s is damaged: install the skill again", PinFile)
	}
	return pin, nil
}

// Check fails if the folder has changed since it was pinned. A nil Pin passes.
func (p *Pin) Check(fsys fs.FS) error {
	if p == nil {
		return nil
	}
	hash, err := Hash(fsys)
	if err == nil && hash != p.Hash {
		err = fmt.Errorf("it has changed since it was installed: run `tfctl skill update --force`, or delete its %s to vouch for the change", PinFile)
	}
	return err
}

// Hash covers the name and content of every file but PinFile. It refuses links
// that leave the folder, special files, and a folder past the bounds.
func Hash(fsys fs.FS) (string, error) {
	whole := sha256.New()
	files, left := 0, int64(MaxBytes)
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || name == PinFile && entry.Type().IsRegular() {
			return err
		}
		if files++; files > MaxFiles {
			return fmt.Errorf("the skill has more than %d files and folders: leave out what it does not need", MaxFiles)
		}
		if entry.Name() == ".DS_Store" && entry.Type().IsRegular() { // macOS leaves one in each folder that is looked at
			return nil
		}
		var content string
		switch entry.Type() {
		case fs.ModeDir:
			return nil
		case fs.ModeSymlink:
			content, err = linkInside(fsys, name)
		case 0:
			content, err = hashFile(fsys, name, &left)
		default:
			err = fmt.Errorf("%q is not an ordinary file: remove it", name)
		}
		_, _ = fmt.Fprintf(whole, "%q %q\n", name, content)
		return err
	})
	if err != nil {
		return "", err
	}
	return hex.EncodeToString(whole.Sum(nil)), nil
}

// linkInside takes ".." only at the start of a target, where no other link can change its meaning.
func linkInside(fsys fs.FS, name string) (string, error) {
	target, err := fs.ReadLink(fsys, name)
	if err != nil {
		return "", err
	}
	plain := strings.TrimSuffix(strings.TrimPrefix(target, "./"), "/")
	if path.IsAbs(target) || path.Clean(plain) != plain || strings.ContainsAny(target, `\:`) || !fs.ValidPath(path.Join(path.Dir(name), plain)) {
		return "", fmt.Errorf("%q is a link that leaves the skill's folder: put the file itself there", name)
	}
	return "-> " + target, nil
}

func hashFile(fsys fs.FS, name string, left *int64) (string, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	size, err := io.Copy(sum, io.LimitReader(file, *left+1))
	if *left -= size; *left < 0 {
		return "", fmt.Errorf("the skill is larger than %d MiB: leave out what it does not need", MaxBytes>>20)
	}
	return hex.EncodeToString(sum.Sum(nil)), err
}
