//go:build unix

package service

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"

	"triggerfish/config"
)

// launchd is an agent of the user's login session, where the keychain is open.
type launchd struct {
	definition
	domain string
}

func userAgent(dir config.Dir, home string) launchd {
	return launchd{define(dir, filepath.Join(home, "Library", "LaunchAgents"), ".plist"), fmt.Sprint("gui/", os.Getuid())}
}

func launchctl(args ...string) error {
	_, err := order("launchctl", args...)
	return err
}

func (l launchd) target() string { return l.domain + "/" + l.name }

func (l launchd) loaded() bool { return launchctl("print", l.target()) == nil }

func (l launchd) Reachable() error { return launchctl("print", l.domain) }

func (l launchd) Start() error {
	if !l.loaded() {
		if err := launchctl("bootstrap", l.domain, l.path); err != nil {
			return err
		}
	}
	return launchctl("kickstart", l.target())
}

// Stop unloads the agent until the next start or login.
func (l launchd) Stop() error {
	if !l.loaded() {
		return nil
	}
	return launchctl("bootout", l.target())
}

func (l launchd) Running() error {
	state, err := order("launchctl", "print", l.target())
	if err != nil || strings.Contains(state, "\tpid = ") {
		return err
	}
	_, ending, _ := strings.Cut(state, "last exit code = ")
	ending, _, _ = strings.Cut(ending, "\n")
	return fmt.Errorf("launchd has no process for %s (last exit code: %s)", l.target(), ending)
}

func (l launchd) Install(daemon Daemon) (string, error) {
	text, err := l.text(daemon)
	if err != nil {
		return "", err
	}
	if err := l.write(text); err != nil {
		return "", err
	}
	return "It starts at login. macOS ends it at logout, so lock the screen instead.", launchctl("enable", l.target())
}

func (l launchd) uninstall() error {
	if err := l.Stop(); err != nil {
		return err
	}
	return os.Remove(l.path)
}

func (l launchd) text(daemon Daemon) (string, error) {
	env, err := environment(l.dir, daemon)
	if err != nil {
		return "", err
	}
	for i, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		env[i] = "    <key>" + name + "</key><string>" + html.EscapeString(value) + "</string>"
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- %s -->
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key><array><string>%s</string><string>--%s</string></array>
  <key>EnvironmentVariables</key>
  <dict>
%s
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>%.0f</integer>
</dict>
</plist>
`, l.mark(), l.name, html.EscapeString(daemon.Program), Flag, strings.Join(env, "\n"), restartDelay.Seconds()), nil
}
