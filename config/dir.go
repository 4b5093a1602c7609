package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"triggerfish/messages"
)

// BeforeRestore starts the name of the folder in backups/ that takes the data which a restore displaces.
const BeforeRestore = "before-restore-"

// Dir is the data directory, as an absolute path.
type Dir string

// FindDir returns TRIGGERFISH_DATA_DIR, else /data in a container that has
// one, else ~/.triggerfish. It creates nothing.
func FindDir() (Dir, error) {
	path := os.Getenv("TRIGGERFISH_DATA_DIR")
	if path == "" {
		path = "~/.triggerfish"
		if (exists("/.dockerenv") || exists("/run/.containerenv")) && exists("/data") {
			path = "/data"
		}
	}
	path, err := expandHome(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return "", fmt.Errorf("cannot find the data directory: %w; set TRIGGERFISH_DATA_DIR to a full path", err)
	}
	return Dir(path), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func expandHome(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, path[1:]), err
}

// Join is a path inside the directory.
func (d Dir) Join(parts ...string) string {
	return filepath.Join(string(d), filepath.Join(parts...))
}

// Explain adds the fix to an error that comes of a wrong owner or mode in the directory.
func (d Dir) Explain(err error) error {
	var path string
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		path = failed.Path
	} else if failed, ok := errors.AsType[*os.LinkError](err); ok {
		path = failed.Old
	}
	if inside, _ := filepath.Rel(string(d), path); !filepath.IsLocal(inside) || !errors.Is(err, os.ErrPermission) {
		return err
	}
	return fmt.Errorf("%w\nAll of %s must belong to this user and be writable: mend that with chown -R or chmod -R u+rwX, or run as its owner", err, d)
}

// File is the config file.
func (d Dir) File() string { return d.Join("triggerfish.yaml") }

// Store is the folder of the database.
func (d Dir) Store() string { return d.Join("data", "store") }

// GatewayToken is the file with the token that opens the gateway.
func (d Dir) GatewayToken() string { return d.Join("data", "gateway.token") }

// MetricsToken is the file with the token that opens only /metrics.
func (d Dir) MetricsToken() string { return d.Join("data", "metrics.token") }

// AuditKey holds the audit log's key, and says where the log ends.
func (d Dir) AuditKey() string { return d.Join("data", "audit.key") }

// GatewayAddress is the file in which a running daemon leaves its host:port,
// so that a client finds it whatever state the config is in.
func (d Dir) GatewayAddress() string { return d.Join("data", "gateway.address") }

// Log is the current log file.
func (d Dir) Log() string { return d.Join("logs", "triggerfish.log") }

// Workspace is the folder of an agent's files at one level.
func (d Dir) Workspace(agent string, level messages.Level) string {
	return d.Join("workspaces", agent, strings.ToLower(level.String()))
}
