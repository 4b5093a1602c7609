//go:build unix

package service

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"triggerfish/config"
)

// systemd is a user unit, or a system unit for root.
type systemd struct {
	definition
	scope, target string
}

func systemUnit(dir config.Dir) systemd {
	return systemd{define(dir, "/etc/systemd/system", ".service"), "--system", "multi-user.target"}
}

func userUnit(dir config.Dir, configHome string) systemd {
	return systemd{define(dir, filepath.Join(configHome, "systemd", "user"), ".service"), "--user", "default.target"}
}

func (s systemd) ctl(args ...string) error {
	_, err := order("systemctl", append([]string{s.scope}, args...)...)
	return err
}

func (s systemd) unit() string { return filepath.Base(s.path) }

func (s systemd) Reachable() error {
	if !filepath.IsAbs(s.path) {
		return errors.New("HOME is not set to a full path")
	}
	return s.ctl("show", "--property=Version")
}

func (s systemd) Start() error { return s.ctl("start", s.unit()) }

func (s systemd) Stop() error { return s.ctl("stop", s.unit()) }

func (s systemd) Running() error {
	if s.ctl("is-active", s.unit()) == nil {
		return nil
	}
	return s.ctl("status", "--no-pager", "--full", "--lines=5", s.unit())
}

func (s systemd) Install(daemon Daemon) (string, error) {
	text, err := s.text(daemon)
	if err != nil {
		return "", err
	}
	if err := s.write(text); err != nil {
		return "", err
	}
	if err := s.ctl("daemon-reload"); err != nil {
		return "", err
	}
	if err := s.ctl("enable", s.unit()); err != nil {
		return "", err
	}
	if s.scope == "--system" {
		return "It starts at boot.", nil
	}
	return linger(), nil
}

// linger asks that the user's services run while the user is logged out.
func linger() string {
	user := fmt.Sprint(os.Getuid())
	if state, _ := order("loginctl", "show-user", user, "--property=Linger"); state != "Linger=yes" {
		if _, err := order("loginctl", "--no-ask-password", "enable-linger", user); err != nil {
			return fmt.Sprintf("It starts at login and ends at logout, as lingering could not be turned on (%v).\n"+
				"To have it start at boot and stay, run `sudo loginctl enable-linger %s`.", err, user)
		}
	}
	return "It starts at boot and stays when you log out, as lingering is on for your account."
}

func (s systemd) uninstall() error {
	if s.Reachable() != nil {
		_ = os.Remove(filepath.Join(filepath.Dir(s.path), s.target+".wants", s.unit())) // what enable made, if it did
		return os.Remove(s.path)
	}
	if err := s.ctl("disable", "--now", s.unit()); err != nil {
		return err
	}
	if err := os.Remove(s.path); err != nil {
		return err
	}
	return s.ctl("daemon-reload")
}

// text is the unit. KillMode lets the daemon end its own children, and
// OOMPolicy keeps a greedy command from taking the daemon along.
func (s systemd) text(daemon Daemon) (string, error) {
	env, err := environment(s.dir, daemon)
	if err != nil {
		return "", err
	}
	for i, variable := range env {
		env[i] = "Environment=" + unitWord(variable)
	}
	return fmt.Sprintf(`# %s
[Unit]
Description=%s
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart=%s --%s
%s
SyslogIdentifier=triggerfishd
Restart=on-failure
RestartSec=%v
KillMode=mixed
OOMPolicy=continue

[Install]
WantedBy=%s
`, s.mark(), description, unitProgram(daemon.Program), Flag, strings.Join(env, "\n"), restartDelay, s.target), nil
}

func unitWord(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(text) + `"`
}

// unitProgram passes a path that systemd refuses as a program's through a shell, as an argument.
func unitProgram(path string) string {
	if !strings.ContainsAny(path, `"'\$`) {
		return unitWord(path)
	}
	return `/bin/sh -c 'exec "$$0" "$$@"' ` + unitWord(strings.ReplaceAll(path, "$", "$$"))
}
