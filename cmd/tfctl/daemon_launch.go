package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"triggerfish/adapters/gateway/client"
	"triggerfish/adapters/service"
	"triggerfish/config"
	"triggerfish/messages"
)

// managerInterval is how often a service manager is asked whether the daemon lives.
const managerInterval = 100 * time.Millisecond

// launchDaemon goes through the service if there is one, and waits until the daemon answers.
// The stale address, which a killed daemon left, may be another program's by now.
func launchDaemon(ctx context.Context, dir config.Dir, stale os.FileInfo) (status messages.Status, err error) {
	if err := os.MkdirAll(dir.Join("logs"), 0o700); err != nil {
		return status, err
	}
	if err := os.WriteFile(service.OutputFile(dir), nil, 0o600); err != nil {
		return status, err
	}
	var ended func() error
	if managed, ok := serviceInUse(dir); ok {
		ended, err = startService(managed)
	} else {
		var kill func()
		ended, kill, err = startProcess(ctx, dir)
		defer func() {
			if err != nil && kill != nil { // nothing else could end a daemon that holds the store and does not answer
				kill()
			}
		}()
	}
	if err != nil {
		return status, fmt.Errorf("cannot start the daemon: %w", err)
	}
	for timeout := time.After(daemonPatience); ; {
		select {
		case <-timeout:
			return status, fmt.Errorf("the daemon did not answer within %v. Its log is %s; `tfctl run` waits as long as it takes", daemonPatience, dir.Log())
		case <-ctx.Done():
			return status, ctx.Err()
		case <-time.After(pollInterval):
		}
		if how := ended(); how != nil {
			if said, _ := config.ReadText(service.OutputFile(dir)); said != "" {
				how = errors.New(strings.TrimSpace(said))
			} else { // on a full disk it could not say why
				how = errors.Join(how, os.WriteFile(service.OutputFile(dir), []byte("\n"), 0o600))
			}
			return status, fmt.Errorf("the daemon did not start:\n%w", how)
		}
		if now, err := os.Stat(dir.GatewayAddress()); err != nil || stale != nil && now.ModTime().Equal(stale.ModTime()) {
			continue
		}
		if status, err = daemonStatus(ctx, dir); !errors.Is(err, client.ErrNotRunning) {
			return status, err
		}
	}
}

// startService returns a function that says how the daemon ended, once it has.
func startService(managed service.Service) (ended func() error, err error) {
	// Left alone, the manager would try again and again what has just been reported as failed.
	giveUp := func(cause error) error {
		return errors.Join(cause, managed.Stop(), errors.New("if the programs have moved, run `tfctl service install` again"))
	}
	if err := managed.Start(); err != nil {
		return nil, giveUp(err)
	}
	asked := time.Now()
	return func() error {
		if time.Since(asked) < managerInterval {
			return nil
		}
		if err := managed.Running(); err != nil {
			return giveUp(err)
		}
		asked = time.Now()
		return nil
	}, nil
}

// startProcess is startService for a plain background process.
func startProcess(ctx context.Context, dir config.Dir) (ended func() error, kill func(), err error) {
	process, err := daemonProcess(context.WithoutCancel(ctx), dir)
	if err != nil {
		return nil, nil, err
	}
	// A file, since the daemon outlives any pipe to this program.
	output, err := os.OpenFile(service.OutputFile(dir), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, nil, err
	}
	defer output.Close()
	process.Dir, process.Stdout, process.Stderr, process.SysProcAttr = string(dir), output, output, detached()
	if err := process.Start(); err != nil {
		return nil, nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = process.Wait() // ProcessState tells how
		close(exited)
	}()
	kill = func() {
		_ = process.Process.Kill() // it may have ended already
		<-exited
	}
	return func() error {
		select {
		case <-exited:
			return errors.New(process.ProcessState.String())
		default:
			return nil
		}
	}, kill, nil
}
