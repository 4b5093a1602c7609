package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"triggerfish/adapters/backup"
	"triggerfish/adapters/gateway/client"
	"triggerfish/config"
	"triggerfish/messages"
)

const (
	// daemonPatience bounds the wait for the daemon to start, answer or stop.
	daemonPatience = time.Minute
	pollInterval   = 5 * time.Millisecond
	// settleWait is how long `start` waits to hear whether the channels connect.
	settleWait = 5 * time.Second
	// channelHealth starts the name of a channel's health.
	channelHealth = "channel/"
)

// rpc makes one call to the daemon.
func rpc[P, R any](ctx context.Context, dir config.Dir, method messages.Method[P, R], params P) (result R, err error) {
	ctx, cancel := context.WithTimeout(ctx, daemonPatience)
	defer cancel()
	c, err := client.Dial(ctx, dir)
	if errors.Is(err, client.ErrNotRunning) {
		return result, fmt.Errorf("%w. Start it with `tfctl start`", err)
	} else if err != nil {
		return result, err
	}
	defer c.Close()
	return client.Call(ctx, c, method, params)
}

func daemonStatus(ctx context.Context, dir config.Dir) (messages.Status, error) {
	return rpc(ctx, dir, messages.GetStatus, messages.None{})
}

// daemonProcess prepares triggerfishd, from beside this program or else from PATH.
func daemonProcess(ctx context.Context, dir config.Dir, args ...string) (*exec.Cmd, error) {
	const name = "triggerfishd"
	self, _ := os.Executable()
	self, _ = filepath.EvalSymlinks(self)
	for _, candidate := range []string{filepath.Join(filepath.Dir(self), name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			process := exec.CommandContext(ctx, path, args...)
			process.Env = append(os.Environ(), "TRIGGERFISH_DATA_DIR="+string(dir))
			return process, nil
		}
	}
	return nil, errors.New("triggerfishd is neither beside tfctl nor on PATH: install the two programs in one folder")
}

// runErrand has a triggerfishd of its own, which alone links the adapters, do one job, and returns what it printed.
func runErrand(ctx context.Context, dir config.Dir, input []byte, args ...string) ([]byte, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	process, err := daemonProcess(ctx, dir, args...)
	if err != nil {
		return nil, err
	}
	var complaint strings.Builder
	process.Stdin, process.Stderr = bytes.NewReader(input), &complaint
	process.Cancel = func() error { return process.Process.Signal(os.Interrupt) } // so that it clears up
	said, err := process.Output()
	switch {
	case process.ProcessState != nil && process.ProcessState.Success(): // even if it was interrupted too late
		return said, nil
	case complaint.Len() > 0:
		return nil, errors.New(strings.TrimSpace(strings.TrimPrefix(complaint.String(), "triggerfishd:")))
	}
	return nil, err
}

func runCommand() *cobra.Command {
	return &cobra.Command{
		Use: "run", Short: "Run the daemon in the foreground", Args: cobra.NoArgs,
		RunE: inDir(func(cmd *cobra.Command, dir config.Dir, _ []string) error {
			process, err := daemonProcess(cmd.Context(), dir)
			if err != nil {
				return err
			}
			return become(process)
		}),
	}
}

func startCommand() *cobra.Command {
	return &cobra.Command{Use: "start", Short: "Start the daemon in the background, through its service if it has one", Args: cobra.NoArgs, RunE: inDir(startAndTell)}
}

func stopCommand() *cobra.Command {
	return &cobra.Command{Use: "stop", Short: "Stop the daemon", Args: cobra.NoArgs, RunE: inDir(stopAndTell)}
}

func restartCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restart", Short: "Stop the daemon and start it again", Args: cobra.NoArgs,
		RunE: inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
			if _, err := config.Load(dir, nil); err != nil { // a service may reach secrets that this shell cannot
				return fmt.Errorf("nothing was stopped, since the daemon could not start again: %w", err)
			}
			if err := stopAndTell(cmd, dir, args); err != nil {
				return err
			}
			return startAndTell(cmd, dir, args)
		}),
	}
}

func startAndTell(cmd *cobra.Command, dir config.Dir, _ []string) error {
	status, fresh, err := ensureDaemon(cmd.Context(), dir)
	if err != nil {
		return err
	}
	verb := "is already running"
	if fresh {
		verb = "started"
	}
	fmt.Fprintf(cmd.OutOrStdout(), "The daemon %s (pid %d, gateway %s).\n", verb, status.PID, status.Gateway)
	for _, warning := range status.Warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", printable(warning))
	}
	status, err = awaitStatus(cmd.Context(), dir, settleWait, func(status messages.Status) bool {
		return !slices.ContainsFunc(status.Health, func(part messages.Health) bool { return part.Condition == messages.Starting })
	})
	for _, part := range status.Health {
		if strings.HasPrefix(part.Name, channelHealth) && part.Condition != messages.Healthy {
			cmd.PrintErrf("warning: %s is %s: %s\n", part.Name, part.Condition, printable(complaint(part)))
		}
	}
	return err
}

// awaitStatus returns the first status that is settled, or the last within the wait.
func awaitStatus(ctx context.Context, dir config.Dir, wait time.Duration, settled func(messages.Status) bool) (messages.Status, error) {
	for deadline := time.Now().Add(wait); ; time.Sleep(10 * pollInterval) {
		if status, err := daemonStatus(ctx, dir); err != nil || settled(status) || time.Now().After(deadline) {
			return status, err
		}
	}
}

// complaint says what is wrong with a part, and what to do about it.
func complaint(part messages.Health) string {
	return strings.TrimSpace(cmp.Or(part.Cause, "it has not connected yet; see `tfctl status`") + "\n" + part.Advice)
}

// ensureDaemon starts the daemon unless it runs, and waits until it answers.
func ensureDaemon(ctx context.Context, dir config.Dir) (status messages.Status, fresh bool, err error) {
	if status, err = daemonStatus(ctx, dir); !errors.Is(err, client.ErrNotRunning) {
		return status, false, err
	}
	if err := needConfig(dir); err != nil {
		return status, false, err
	}
	// Of two starts at once, the second waits here and finds the daemon running.
	err = dir.Locked("start", func() error {
		stale, _ := os.Stat(dir.GatewayAddress()) // first: a service may come up by itself at any moment
		status, err = daemonStatus(ctx, dir)
		if fresh = errors.Is(err, client.ErrNotRunning); fresh {
			status, err = launchDaemon(ctx, dir, stale)
		}
		return err
	})
	return status, fresh, err
}

func needConfig(dir config.Dir) error {
	if !exists(dir.File()) && !backup.Interrupted(dir) { // else the daemon brings it back
		return fmt.Errorf("there is no config at %s. Run `tfctl dive` to set up a model", dir.File())
	}
	return nil
}

func stopAndTell(cmd *cobra.Command, dir config.Dir, _ []string) error {
	wasRunning, err := stopDaemon(cmd.Context(), dir)
	if err != nil {
		return err
	}
	news := "The daemon is not running."
	if wasRunning {
		news = "The daemon has stopped."
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), news)
	return err
}

// stopDaemon ends the daemon, whoever started it.
func stopDaemon(ctx context.Context, dir config.Dir) (wasRunning bool, err error) {
	status, err := daemonStatus(ctx, dir)
	// A service that does not answer may be stuck, or about to be restarted.
	if managed, ok := serviceInUse(dir); ok {
		if err := managed.Stop(); err != nil {
			return false, err
		}
		if err != nil {
			status, err = daemonStatus(ctx, dir)
		}
	}
	if errors.Is(err, client.ErrNotRunning) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	// A daemon that is already on its way out may not answer, so only a refusal counts.
	_, err = rpc(ctx, dir, messages.Shutdown, messages.None{})
	if refusal, ok := errors.AsType[*messages.RPCError](err); ok {
		return true, refusal
	}
	// The store is free for the next daemon only once the process has gone.
	for deadline := time.Now().Add(daemonPatience); alive(status.PID); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			return true, fmt.Errorf("the daemon is still running after %v. It is safe to kill process %d: nothing accepted is lost", daemonPatience, status.PID)
		}
	}
	return true, nil
}
