//go:build unix

package runtime

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"triggerfish/config"
	"triggerfish/messages"
)

func shellQuoted(path string) string { return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'" }

// checkOwnership looks at what the daemon must write: the top of the directory,
// the store, the logs and the backups.
func checkOwnership(dir config.Dir) messages.Finding {
	paths := []string{"."}
	for _, pattern := range []string{"secrets.*", "data", "data/*", "data/store/*", "logs", "logs/*", "backups", "workspaces", "workspaces/*", "skills"} {
		matches, _ := fs.Glob(os.DirFS(string(dir)), pattern) // the patterns are valid
		paths = append(paths, matches...)
	}
	for _, name := range paths {
		path := dir.Join(name)
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) != os.Geteuid() {
			return flunked(fmt.Sprintf("%s belongs to user %d, and you are user %d", path, stat.Uid, os.Geteuid()),
				fmt.Sprintf("Run tfctl as that user, or `sudo chown -R %d %s`.", os.Geteuid(), shellQuoted(string(dir))))
		}
		if info.Mode()&0o200 == 0 && name != "secrets.key" {
			return flunked(path+" is read-only", fmt.Sprintf("Run `chmod u+w %s`.", shellQuoted(path)))
		}
	}
	return passed("the data directory is yours")
}

// checkPermissions fails only where another user can really get at a key.
func checkPermissions(dir config.Dir) messages.Finding {
	allows := func(path string, bits fs.FileMode) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode()&bits != 0
	}
	var open []string
	reachable, dirOpen := false, allows(string(dir), 0o077)
	note := func(path string, bits fs.FileMode, folderOpen bool) {
		if allows(path, bits) {
			open, reachable = append(open, shellQuoted(path)), reachable || dirOpen && folderOpen
		}
	}
	note(string(dir), 0o077, allows(string(dir), 0o002))
	note(dir.File(), 0o002, true)
	note(dir.Join("secrets.key"), 0o077, true)
	for _, path := range []string{dir.GatewayToken(), dir.MetricsToken(), dir.AuditKey(), dir.Store()} {
		note(path, 0o077, allows(dir.Join("data"), 0o011))
	}
	list := strings.Join(open, " ")
	switch detail, fix := "open to other users: "+list, "Run `chmod go-rwx "+list+"`."; {
	case reachable:
		return flunked(detail, fix)
	case len(open) > 0:
		return warned(detail, fix)
	}
	return passed("keys and data are private")
}
