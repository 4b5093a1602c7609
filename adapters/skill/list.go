package skill

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"triggerfish/config"
	"triggerfish/messages"
)

//go:embed bundled
var bundled embed.FS

// Installed is a skill on this machine.
type Installed struct {
	Manifest
	Folder  string // a full path; empty for a bundled skill
	Pin     *Pin   // nil for one that was put in place by hand
	Bundled bool
	Problem string // why it cannot be used, if so
	Unmet   bool   // Problem is only that this machine lacks what it needs
}

// Folder is where skills are installed.
func Folder(dir config.Dir) string { return dir.Join("skills") }

// List gives every skill by name, unusable ones too, and checks each pin.
func List(dir config.Dir) []Installed {
	folders, err := Folders(dir)
	var all []Installed
	if err != nil {
		all = append(all, Installed{Folder: Folder(dir)}.failed(err))
	}
	for _, folder := range folders {
		all = append(all, Load(folder, true))
	}
	return Settle(all)
}

// Describe is [List] as the owner is shown it.
func Describe(dir config.Dir) (all []messages.SkillInfo) {
	for _, s := range List(dir) {
		row := messages.SkillInfo{Skill: s.Skill, Version: s.Version, Description: s.Description, Source: "by hand", Folder: s.Folder, Problem: s.Problem}
		if s.Bundled {
			row.Source = "bundled"
		} else if s.Pin != nil {
			row.Source, row.Version, row.Hash = s.Pin.Source, s.Pin.Version, s.Pin.Hash
		}
		all = append(all, row)
	}
	return all
}

// Folders lists the paths of the installed skills.
func Folders(dir config.Dir) (folders []string, err error) {
	entries, err := os.ReadDir(Folder(dir))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") && entry.Type()&(fs.ModeDir|fs.ModeSymlink) != 0 {
			folders = append(folders, filepath.Join(Folder(dir), entry.Name()))
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return folders, err
}

// Load reads one folder. Checking its pin reads every file in it.
func Load(folder string, checkPin bool) Installed {
	s := Installed{Folder: folder}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return s.failed(err)
	}
	defer func() { _ = root.Close() }()
	var pinErr error
	s.Manifest, err = Read(root.FS(), filepath.Base(folder))
	if s.Pin, pinErr = readPin(root.FS()); pinErr == nil && checkPin {
		pinErr = s.Pin.Check(root.FS())
	}
	if err := cmp.Or(err, pinErr); err != nil {
		return s.failed(err)
	}
	return s
}

func (s Installed) failed(err error) Installed {
	s.Name = cmp.Or(s.Name, SafeName(filepath.Base(s.Folder)), "unnamed")
	s.Problem = line(err.Error(), maxDescriptionRunes)
	return s
}

// Settle adds the bundled skills whose names are free, sorts by name, and marks
// those that share a name or that this machine cannot serve. Of several with
// one name, only the one in the folder of that name is usable.
func Settle(loaded []Installed) []Installed {
	all := slices.Clone(loaded)
	holders := map[string][]string{}
	for _, s := range all {
		holders[s.Name] = append(holders[s.Name], filepath.Base(s.Folder))
	}
	programs := programs{}
	for i := range all {
		s := &all[i]
		switch folders := holders[s.Name]; {
		case s.Problem != "":
		case len(folders) > 1 && filepath.Base(s.Folder) != s.Name:
			*s = s.failed(fmt.Errorf("the folders %q all hold a skill named %s: change `name` in this one's SKILL.md, or remove it", folders, s.Name))
		default:
			s.Problem = s.Needs.unmet(programs)
			s.Unmet = s.Problem != ""
		}
	}
	folders, _ := bundled.ReadDir("bundled")
	for _, folder := range folders {
		if holders[folder.Name()] == nil {
			data, _ := bundled.ReadFile("bundled/" + folder.Name() + "/SKILL.md")
			manifest, _ := Parse(folder.Name(), data) // a test reads each
			all = append(all, Installed{Manifest: manifest, Bundled: true})
		}
	}
	slices.SortStableFunc(all, func(a, b Installed) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// programs remembers which are on the PATH.
type programs map[string]bool

func (p programs) has(name string) bool {
	if _, known := p[name]; !known {
		_, err := exec.LookPath(name)
		p[name] = err == nil
	}
	return p[name]
}

func (n Needs) unmet(programs programs) string {
	if len(n.OS) > 0 && !slices.Contains(n.OS, runtime.GOOS) {
		return "it works only on " + strings.Join(n.OS, ", ")
	}
	for _, name := range n.Bins {
		if !programs.has(name) {
			return "it needs the program " + name + ", which is not on the PATH"
		}
	}
	if len(n.AnyBins) > 0 && !slices.ContainsFunc(n.AnyBins, programs.has) {
		return "it needs one of the programs " + strings.Join(n.AnyBins, ", ") + " on the PATH"
	}
	for _, name := range n.Env {
		if os.Getenv(name) == "" {
			return "it needs the environment variable " + name + ", which is not set"
		}
	}
	return ""
}
