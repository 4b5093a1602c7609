package command

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

// home is a command's own folders, which are closed to the file tools.
type home struct {
	// dir lasts, for caches. Each label has its own, so that no untrusted
	// command leaves a setting or a build product for a trusted one.
	dir  string
	temp string
}

func openHome(data config.Dir, agent string, label messages.Label) (h home, err error) {
	name := strings.ToLower(label.Level.String())
	if label.Untrusted {
		name += "-untrusted"
	}
	if h.dir, err = makeFolder(data.Join("data", "commands", "home", agent, name)); err != nil {
		return h, err
	}
	temps, err := makeFolder(data.Join("data", "commands", "tmp"))
	if err != nil {
		return h, err
	}
	left, _ := os.ReadDir(temps) // by a crash
	for _, e := range left {
		if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			remove(filepath.Join(temps, e.Name()))
		}
	}
	h.temp, err = os.MkdirTemp(temps, "")
	return h, err
}

func makeFolder(path string) (string, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func (h home) close() { remove(h.temp) }

// remove removes a tree, read-only folders too.
func remove(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // what stays is tried again a day later
}

// environment holds nothing of the daemon's but the settings named here.
func (h home) environment() []string {
	env := []string{
		"HOME=" + h.dir, "TMPDIR=" + h.temp, "TERM=dumb", "LANG=C.UTF-8",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", // git fails on an /etc/gitconfig that it may not read
	}
	for _, name := range []string{"PATH", "LANG", "TZ", "USER"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
