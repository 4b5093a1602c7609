package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"

	"triggerfish/config"
)

// maxOutput is the size past which a start empties the output file.
const maxOutput = 1 << 20

// OutputFile holds what a daemon in the background says outside its log.
func OutputFile(dir config.Dir) string { return dir.Join("logs", "triggerfishd.out") }

// Host runs the daemon for a service manager. Its error or its crash goes to
// OutputFile, where tfctl finds it whichever manager that is.
func Host(ctx context.Context, dir config.Dir, daemon func(context.Context) error) error {
	return answerManager(ctx, func(ctx context.Context) error {
		if err := os.Chdir(string(dir)); err != nil {
			return err
		}
		output, err := openOutput(OutputFile(dir))
		if err != nil {
			return err
		}
		defer output.Close()
		if err := debug.SetCrashOutput(output, debug.CrashOptions{}); err != nil {
			return err
		}
		if err = daemon(ctx); err != nil {
			fmt.Fprintln(output, "triggerfishd:", err)
		}
		return err
	})
}

// openOutput appends, so that a restart keeps the trace of the crash before it.
func openOutput(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	mode := os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > maxOutput {
		mode = os.O_TRUNC
	}
	return os.OpenFile(path, os.O_CREATE|os.O_WRONLY|mode, 0o600)
}
