// Package install brings skills from a Reef, a folder or a git repository into
// the data directory, whole or not at all. It runs nothing of theirs.
package install

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"triggerfish/adapters/skill"
	"triggerfish/adapters/skill/reef"
	"triggerfish/adapters/skill/scan"
	"triggerfish/config"
)

// Shelf is the installed skills, and room to stage others.
type Shelf struct {
	dir              config.Dir
	staging, cloning string
	reef             *reef.Client
	clones           map[string]repository // by URL and branch
}

// With runs work on the shelf, held against any other tfctl, and clears away
// what it, or a run that was killed, left over.
func With(dir config.Dir, work func(*Shelf) error) error {
	return dir.Locked("skills", func() error {
		// Staging is beside the skills, as a rename cannot cross file systems.
		s := &Shelf{dir: dir, staging: filepath.Join(skill.Folder(dir), ".staging"), cloning: dir.Join("data", "skill-clones"), clones: map[string]repository{}}
		if err := s.tidy(); err != nil {
			return err
		}
		return errors.Join(work(s), s.tidy())
	})
}

// Inspect runs work that changes no installed skill, and so waits for nobody.
func Inspect(dir config.Dir, work func(*Shelf) error) error {
	room, err := os.MkdirTemp("", "triggerfish-skill-")
	if err != nil {
		return err
	}
	return errors.Join(work(&Shelf{dir: dir, staging: room, cloning: room, clones: map[string]repository{}}), os.RemoveAll(room))
}

func (s *Shelf) aside() string { return filepath.Join(s.staging, "aside") }

func (s *Shelf) tidy() error {
	waiting, _ := os.ReadDir(s.aside()) // there only if swap had to take two steps
	for _, old := range waiting {
		if home := filepath.Join(skill.Folder(s.dir), old.Name()); !exists(home) {
			if err := os.Rename(filepath.Join(s.aside(), old.Name()), home); err != nil {
				return err
			}
		}
	}
	return errors.Join(os.RemoveAll(s.staging), os.RemoveAll(s.cloning))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (s *Shelf) scratch() (string, error) {
	if err := os.MkdirAll(s.staging, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.staging, "skill-")
}

// Staged is a scanned copy of a skill, one rename away from being installed.
type Staged struct {
	skill.Manifest
	Source   string
	Hash     string
	Files    []reef.File
	Findings []scan.Finding
	folder   string
}

// Stage fetches a skill and scans the copy.
func (s *Shelf) Stage(offer Offer) (*Staged, error) {
	files, err := offer.read()
	if err != nil {
		return nil, err
	}
	st := &Staged{Source: offer.Source, Files: slices.DeleteFunc(files, func(f reef.File) bool { return reef.IsLitter(f.Path) })}
	for i, f := range st.Files {
		if isManifest(f.Path) {
			st.Files[i].Path = reef.ManifestFile
		}
	}
	if st.folder, err = s.scratch(); err != nil {
		return nil, err
	}
	if err := reef.WriteFiles(st.folder, st.Files); err != nil {
		return nil, err
	}
	copied := os.DirFS(st.folder)
	if st.Hash, err = skill.Hash(copied); err != nil {
		return nil, err
	}
	if st.Findings, err = scan.Folder(copied, offer.Name); err != nil {
		return nil, err
	}
	if st.Manifest, err = skill.Read(copied, offer.Name); err != nil {
		if st.Name = skill.SafeName(offer.Name); len(st.Findings) > 0 {
			return st, nil // a finding has the cause, and its line
		}
		return nil, err
	}
	if offer.Version != "" { // a Reef's word, which the skill must bear out
		if st.Name != skill.SafeName(offer.Name) || reef.Older(st.Version, offer.Version) || reef.Older(offer.Version, st.Version) {
			return nil, fmt.Errorf("the Reef lists %s %s, but its SKILL.md says %s %s: tell whoever keeps the Reef", offer.Name, offer.Version, st.Name, st.Version)
		}
		st.Version = offer.Version
	}
	return st, nil
}

// Blocked is the error of a skill in which the scanner found anything.
func (st *Staged) Blocked() error {
	if len(st.Findings) == 0 {
		return nil
	}
	var lines strings.Builder
	for _, finding := range st.Findings {
		fmt.Fprintf(&lines, "\n  %s", finding)
	}
	return fmt.Errorf("the scanner blocks %s until these are mended:%s", st.Name, &lines)
}

// Holder is the installed skill that has a name, or else the folder of that name.
func (s *Shelf) Holder(name string) *skill.Installed {
	if folder := filepath.Join(skill.Folder(s.dir), name); reef.IsPlainPath(name) && !strings.Contains(name, "/") && name[0] != '.' && exists(folder) {
		return new(skill.Load(folder, false))
	}
	folders, _ := skill.Folders(s.dir) // an unreadable shelf fails when it is written to
	for _, folder := range folders {
		if found := skill.Load(folder, false); found.Name == skill.SafeName(name) {
			return &found
		}
	}
	return nil
}

// OwnWork says why a skill may hold work that exists nowhere else, if it does.
func OwnWork(s *skill.Installed) string {
	switch {
	case s.Pin == nil:
		return "was put in place by hand"
	case s.Pin.Check(os.DirFS(s.Folder)) != nil:
		return "has been edited since it was installed"
	}
	return ""
}

// Commit pins a staged skill and puts it in the place of old, which may be nil.
// If old held the owner's work, kept is where that is now.
func (s *Shelf) Commit(st *Staged, old *skill.Installed) (kept string, err error) {
	if err := st.Blocked(); err != nil {
		return "", err
	}
	pin, err := json.MarshalIndent(skill.Pin{Source: st.Source, Version: st.Version, Hash: st.Hash, Installed: time.Now().UTC()}, "", "  ")
	if err == nil {
		err = config.WriteFile(filepath.Join(st.folder, skill.PinFile), pin)
	}
	if err != nil {
		return "", err
	}
	if old == nil {
		return "", os.Rename(st.folder, filepath.Join(skill.Folder(s.dir), st.Name))
	}
	if kept, err = s.keep(old); err != nil {
		return "", err
	}
	return kept, s.swap(st.folder, old.Folder)
}

// Remove takes a skill away in one step. If it held the owner's work, kept is where that is now.
func (s *Shelf) Remove(old *skill.Installed) (kept string, err error) {
	if kept, err = s.keep(old); err != nil {
		return "", err
	}
	bin, err := s.scratch()
	if err != nil {
		return "", err
	}
	return kept, os.Rename(old.Folder, filepath.Join(bin, "removed"))
}

// keep copies the owner's work to backups. What a link leads to is never touched, and needs no copy.
func (s *Shelf) keep(old *skill.Installed) (string, error) {
	if info, err := os.Lstat(old.Folder); err != nil || info.Mode()&fs.ModeSymlink != 0 || OwnWork(old) == "" {
		return "", err
	}
	kept := s.dir.Join("backups", "skills", filepath.Base(old.Folder)+time.Now().UTC().Format("-20060102T150405.000Z"))
	err := os.MkdirAll(filepath.Dir(kept), 0o700)
	if err == nil {
		err = os.CopyFS(kept, os.DirFS(old.Folder))
	}
	if err != nil {
		return "", fmt.Errorf("%s is unchanged, as no backup could be made: %w. Move it away and try again", old.Folder, err)
	}
	return kept, nil
}

// swap replaces a folder. Where the system cannot do that in one step, tidy
// brings the old one back if the second step is never taken.
func (s *Shelf) swap(staged, home string) error {
	if exchange(staged, home) == nil {
		return nil
	}
	if err := os.MkdirAll(s.aside(), 0o700); err != nil {
		return err
	}
	if err := os.Rename(home, filepath.Join(s.aside(), filepath.Base(home))); err != nil {
		return err
	}
	return os.Rename(staged, home)
}
