// Package service hands the daemon to the system's service manager: systemd,
// launchd or that of Windows. Each data directory has a service of its own.
package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"triggerfish/config"
)

// Flag is the flag of triggerfishd that says that a service manager runs it.
const Flag = "service"

const (
	description = "Triggerfish, a personal AI agent"
	// restartDelay follows each crash. No manager gives up: a locked keychain or a full disk may pass.
	restartDelay = 5 * time.Second
	// patience bounds one order to the manager.
	patience = time.Minute
)

// Service is the service of one data directory, installed or not.
type Service interface {
	// Name is what the manager calls it.
	Name() string
	// Installed asks no other program.
	Installed() bool
	// Reachable says why this user has no manager to give orders to, or is nil.
	Reachable() error
	// Install defines the service, or brings it up to date, and does not start
	// it. It returns sentences that say when the daemon will run.
	Install(Daemon) (when string, err error)
	Start() error
	// Running is nil while the manager has a process, and otherwise its account of why not.
	Running() error
	// Stop also calls off a restart that is due.
	Stop() error
	uninstall() error
}

// Daemon is what a service runs.
type Daemon struct {
	Program string
	// Password asks for that of the user's account, which only Windows needs.
	Password func(account string) (string, error)
}

// Remove stops and removes the service of a data directory, if it has one. The data stays.
func Remove(dir config.Dir) (removed bool, err error) {
	s := For(dir)
	if !s.Installed() {
		return false, nil
	}
	if err := s.uninstall(); err != nil {
		return false, fmt.Errorf("cannot remove the service %s: %w", s.Name(), err)
	}
	return true, nil
}

// fingerprint stands for a directory, by whichever link it is reached.
func fingerprint(dir config.Dir) string {
	resolved, _ := filepath.EvalSymlinks(string(dir))
	sum := sha256.Sum256([]byte(cmp.Or(resolved, string(dir))))
	return fmt.Sprintf("%x", sum[:6])
}

// environment is what the daemon takes along from the shell that installs it.
// The rest may hold secrets, which do not belong in a service's definition.
func environment(dir config.Dir, daemon Daemon) ([]string, error) {
	env := []string{"TRIGGERFISH_DATA_DIR=" + string(dir)}
	for _, name := range []string{"PATH", "HOME", "LANG", "TZ", "TRIGGERFISH_SECRETS"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	for _, text := range slices.Concat(env, []string{daemon.Program}) {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return nil, fmt.Errorf("a service cannot carry %q: take out its control characters and whatever is not UTF-8", text)
		}
	}
	return env, nil
}

// definition is the file from which systemd or launchd learns of a service.
type definition struct {
	dir  config.Dir
	name string
	path string
}

// define gives the plain name only to ~/.triggerfish.
func define(dir config.Dir, folder, extension string) definition {
	name := "triggerfish"
	if home, err := os.UserHomeDir(); err != nil || fingerprint(dir) != fingerprint(config.Dir(filepath.Join(home, ".triggerfish"))) {
		name += "-" + fingerprint(dir)
	}
	return definition{dir: dir, name: name, path: filepath.Join(folder, name+extension)}
}

func (d definition) Name() string { return d.name }

// mark tells this directory's file from another of the same name.
func (d definition) mark() string {
	return "Written by `tfctl service install` for the data directory " + fingerprint(d.dir)
}

func (d definition) Installed() bool {
	text, _ := config.ReadText(d.path)
	return strings.Contains(text, d.mark())
}

func (d definition) write(text string) error {
	if _, err := os.Lstat(d.path); err == nil && !d.Installed() {
		return fmt.Errorf("%s was not written by tfctl for %s: stop that service and move the file away, then try again", d.path, d.dir)
	}
	if err := config.WriteFile(d.path, []byte(text)); err != nil {
		return err
	}
	return os.Chmod(d.path, 0o644) // systemd warns of a private unit
}

// order runs a manager's program, and makes an error of what it says on failure.
func order(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	said := strings.TrimSpace(string(output))
	if err != nil && said != "" {
		err = errors.New(said)
	}
	if err != nil {
		return said, fmt.Errorf("`%s %s`: %w", program, strings.Join(args, " "), err)
	}
	return said, nil
}
