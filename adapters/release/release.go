// Package release fetches the two programs from a source, verifies them, and
// swaps them for the installed ones in a way that can be undone.
package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"triggerfish/config"
)

// DefaultSource is the Makefile's RELEASE_SOURCE, which it sets as it links.
var DefaultSource string

// The file names of the programs on this system.
var (
	Client   = executable("tfctl")
	Daemon   = executable("triggerfishd")
	Programs = []string{Daemon, Client}
)

// versionPatience bounds a program's answer to --version.
const versionPatience = time.Minute

func executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

// Stage is a work folder beside the installed programs, so that a swap is only renames.
type Stage struct {
	installed string
	lock      *flock.Flock
}

// OpenStage claims the folder of the installed programs for one update.
func OpenStage(installed string) (*Stage, error) {
	s := &Stage{installed: installed}
	if err := os.MkdirAll(s.path(), 0o700); err != nil {
		return nil, err
	}
	s.lock = flock.New(s.path("lock"))
	if mine, err := s.lock.TryLock(); err != nil {
		return nil, err
	} else if !mine {
		return nil, errors.New("another update is under way: let it finish")
	}
	for _, name := range []string{"new", "old"} {
		if err := errors.Join(os.RemoveAll(s.path(name)), os.Mkdir(s.path(name), 0o700)); err != nil {
			return nil, errors.Join(err, s.lock.Unlock())
		}
	}
	return s, nil
}

func (s *Stage) path(parts ...string) string {
	return filepath.Join(s.installed, ".triggerfish-update", filepath.Join(parts...))
}

// Close discards whichever programs are not installed.
func (s *Stage) Close() {
	_ = s.lock.Unlock()
	_ = os.RemoveAll(s.path()) // Windows keeps the running tfctl until the next update
}

// Fetch stages the source's programs, and returns their version once both have run.
func (s *Stage) Fetch(ctx context.Context, source config.Source, progress io.Writer) (version string, err error) {
	if source.Kind == config.SourceGit {
		err = build(ctx, source, s.path("new"), progress)
	} else {
		err = download(ctx, source, s.path("new"))
	}
	if err != nil {
		return "", err
	}
	if version, err = askVersion(ctx, s.path("new", Daemon), "--version"); err != nil {
		return "", err
	}
	client, err := askVersion(ctx, s.path("new", Client), "version")
	if err == nil && client != "tfctl "+version {
		err = fmt.Errorf("the source has triggerfishd %.80q but %.80q: tell whoever made it", version, client)
	}
	return version, err
}

func askVersion(ctx context.Context, program, arg string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, versionPatience)
	defer cancel()
	said, err := exec.CommandContext(ctx, program, arg).Output()
	if err != nil {
		return "", fmt.Errorf("the new %s does not run here (%w): take the archive for %s/%s", filepath.Base(program), err, runtime.GOOS, runtime.GOARCH)
	}
	return strings.TrimSpace(string(said)), nil
}

// Changes reports whether the staged programs differ from the installed ones.
func (s *Stage) Changes() bool {
	for _, name := range Programs {
		staged, err := checksum(s.path("new", name))
		if installed, _ := checksum(filepath.Join(s.installed, name)); err != nil || staged != installed {
			return true
		}
	}
	return false
}

// Swap installs both staged programs, or neither.
func (s *Stage) Swap() error {
	for _, name := range Programs {
		// Windows lets a running program be moved, though not replaced.
		err := os.Rename(filepath.Join(s.installed, name), s.path("old", name))
		if err == nil {
			err = os.Rename(s.path("new", name), filepath.Join(s.installed, name))
		}
		if err != nil {
			return errors.Join(err, s.Undo())
		}
	}
	return nil
}

// Undo puts back the programs that Swap took away.
func (s *Stage) Undo() error {
	taken, err := os.ReadDir(s.path("old"))
	for _, program := range taken {
		err = errors.Join(err, os.Rename(s.path("old", program.Name()), filepath.Join(s.installed, program.Name())))
	}
	return err
}

// writeProgram syncs, so that a power cut after the swap finds it whole.
func writeProgram(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	return errors.Join(copyUpTo(file, content, maxBytes), file.Chmod(0o755), file.Sync(), file.Close())
}
