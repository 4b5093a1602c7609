//go:build unix

package service

import (
	"context"
	"os"
	"runtime"

	"triggerfish/config"
)

// For is the service of a data directory.
func For(dir config.Dir) Service {
	switch {
	case runtime.GOOS == "darwin":
		home, _ := os.UserHomeDir()
		return userAgent(dir, home)
	case os.Geteuid() == 0:
		return systemUnit(dir)
	}
	configHome, _ := os.UserConfigDir() // Reachable reports its absence
	return userUnit(dir, configHome)
}

// answerManager has nothing to add to signals and the exit code.
func answerManager(ctx context.Context, daemon func(context.Context) error) error { return daemon(ctx) }
