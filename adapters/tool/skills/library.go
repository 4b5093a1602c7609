// Package skills is the daemon's live library of skills, and the read_skill tool.
package skills

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"triggerfish/adapters/skill"
	"triggerfish/config"
	"triggerfish/messages"
)

const (
	// recheckAfter is how long the prompt may miss an edit inside a skill's folder.
	recheckAfter = 5 * time.Second
	// clockTick is how close two changes may be and still get the same file time.
	clockTick      = 20 * time.Millisecond
	maxBrokenNamed = 5
)

// Library reads skills when they are first wanted, and again when they change.
// It watches nothing and has no timer. It is safe for concurrent use.
type Library struct {
	dir    config.Dir
	prompt atomic.Pointer[prompt]

	prompting sync.Mutex
	mu        sync.Mutex
	known     map[string]entry // by folder
}

// prompt is the text for the system prompt, and the skills folder as it then was.
type prompt struct {
	text    string
	of      stamp
	recheck *time.Time // nil if no edit of a skill could change text
}

// entry is a skill without its instructions, and its files as they then were.
type entry struct {
	skill.Installed
	folder, manifest stamp
}

// stamp tells whether a file has changed.
type stamp struct {
	info  fs.FileInfo // nil if there is no such file
	fresh bool        // so that a further change might not show
}

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info, time.Since(info.ModTime()).Abs() < clockTick}
}

func (s stamp) still(now stamp) bool {
	if s.info == nil || now.info == nil {
		return s.info == now.info
	}
	return !s.fresh && os.SameFile(s.info, now.info) && s.info.ModTime().Equal(now.info.ModTime()) && s.info.Size() == now.info.Size()
}

// New touches nothing on disk.
func New(dir config.Dir) *Library { return &Library{dir: dir, known: map[string]entry{}} }

// Prompt tells a model of the skills. It costs one stat, which shows any skill
// that was added, replaced or removed. Edits are looked for in the background.
func (l *Library) Prompt() string {
	last := l.prompt.Load()
	if last == nil || !last.of.still(stampOf(skill.Folder(l.dir))) {
		l.prompting.Lock()
		defer l.prompting.Unlock()
		return l.renewPrompt()
	}
	if last.recheck != nil && time.Now().After(*last.recheck) && l.prompting.TryLock() {
		go func() {
			defer l.prompting.Unlock()
			l.renewPrompt()
		}()
	}
	return last.text
}

func (l *Library) renewPrompt() string {
	next := prompt{text: searchGuide, of: stampOf(skill.Folder(l.dir))}
	if folders, _ := skill.Folders(l.dir); len(folders) <= maxListed {
		all, _ := l.all() // Health reports the error
		next.text, next.recheck = listing(usable(all)), new(time.Now().Add(recheckAfter))
	}
	l.prompt.Store(&next)
	return next.text
}

// all is every skill as it now stands, with pins as they were last checked.
func (l *Library) all() ([]skill.Installed, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	folders, err := skill.Folders(l.dir)
	known, loaded := make(map[string]entry, len(folders)), make([]skill.Installed, len(folders))
	for i, folder := range folders {
		now := entry{folder: stampOf(folder), manifest: stampOf(filepath.Join(folder, "SKILL.md"))}
		// A manifest in another letter case has no stamp, and is read each time.
		if was := l.known[folder]; now.manifest.info != nil && was.folder.still(now.folder) && was.manifest.still(now.manifest) {
			now.Installed = was.Installed
		} else {
			now.Installed = withoutBody(skill.Load(folder, false))
		}
		known[folder], loaded[i] = now, now.Installed
	}
	l.known = known
	return skill.Settle(loaded), err
}

// withoutBody also copies the description, which may be a slice of the whole file.
func withoutBody(s skill.Installed) skill.Installed {
	s.Body, s.Description = "", strings.Clone(s.Description)
	return s
}

// open reads a skill afresh, checks its pin, and remembers the outcome.
func (l *Library) open(folder string) skill.Installed {
	s := skill.Load(folder, true)
	l.mu.Lock()
	defer l.mu.Unlock()
	known := l.known[folder]
	known.Installed = withoutBody(s)
	l.known[folder] = known
	return s
}

// Health is one row for all broken skills. It has no condition if none is.
func (l *Library) Health() messages.Health {
	all, err := l.all()
	var broken []string
	if err != nil {
		broken = append(broken, err.Error())
	}
	for _, s := range all {
		if s.Problem != "" && !s.Unmet {
			broken = append(broken, s.Name+": "+s.Problem)
		}
	}
	if len(broken) == 0 {
		return messages.Health{Name: "skills"}
	}
	return messages.Health{
		Name: "skills", Condition: messages.Degraded,
		Cause:  fmt.Sprintf("%d cannot be used. %s", len(broken), strings.Join(broken[:min(len(broken), maxBrokenNamed)], "; ")),
		Advice: "The others work. `tfctl skill list` gives each reason.",
	}
}

func usable(all []skill.Installed) (found []skill.Installed) {
	for _, s := range all {
		if s.Problem == "" {
			found = append(found, s)
		}
	}
	return found
}
