//go:build darwin || (linux && (amd64 || arm64))

package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	// held keeps a script from starting until a line arrives on stdin.
	held = `read -r _ || exit; exec </dev/null; eval "set --; $1"`
	// warding ends its process group when stdin closes, as it does when the daemon dies.
	warding = `trap '' HUP INT TERM; read -r _; kill -9 0`
	// lingering is how long killed processes get to be gone.
	lingering = 2 * time.Second
)

// Run runs a command until its shell ends or ctx does, and then ends all that it
// started. The status is a shell's: 128 and the number for a signal.
func Run(ctx context.Context, c Command) (status int, err error) {
	group, disband, err := newGroup()
	if err != nil {
		return 0, fmt.Errorf("cannot start a shell: %w", err)
	}
	defer disband()
	cmd := exec.Command(shell(), "-c", held, "sh", c.Script)
	cmd.Dir, cmd.Env = c.Dir, append([]string{}, c.Env...) // nil would pass on the daemon's
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	hold, err := cmd.StdinPipe()
	if err != nil {
		return 0, err
	}
	defer hold.Close()
	output, sink, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer output.Close()
	cmd.Stdout, cmd.Stderr = sink, sink
	awaitGone, err := start(cmd, c)
	_ = sink.Close()
	if err != nil {
		return 0, fmt.Errorf("cannot start the sandbox: %w", err)
	}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(c.Output, output)
	}()
	kill := func() { _ = syscall.Kill(-group, syscall.SIGKILL) }
	defer context.AfterFunc(ctx, kill)()
	_, _ = io.WriteString(hold, "\n") // a shell that has died says why through its status
	err = cmd.Wait()
	kill()
	_ = output.SetReadDeadline(time.Now().Add(lingering))
	<-copied
	awaitGone()
	if cmd.ProcessState == nil {
		return 0, err
	}
	if ended, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && ended.Signaled() {
		return 128 + int(ended.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// newGroup starts a process group. Its leader stays outside the sandbox, where
// the command cannot signal it, and holds the group's number until disband.
func newGroup() (id int, disband func(), err error) {
	warden := exec.Command("/bin/sh", "-c", warding)
	warden.Env = []string{}
	warden.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := warden.StdinPipe()
	if err != nil {
		return 0, nil, err
	}
	if err := warden.Start(); err != nil {
		return 0, nil, err
	}
	return warden.Process.Pid, func() {
		_ = lifeline.Close()
		_ = warden.Wait()
	}, nil
}

// shell is bash where there is one, since that is what models write.
func shell() string {
	if _, err := os.Stat("/bin/bash"); err == nil {
		return "/bin/bash"
	}
	return "/bin/sh"
}
