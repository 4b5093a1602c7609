//go:build darwin || (linux && (amd64 || arm64))

package sandbox

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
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

// launch is a command with what it takes to start its shell.
type launch struct {
	Command
	args    []string
	streams []*os.File // stdin, stdout and stderr
	group   int
}

// Run runs a command until its shell ends or ctx does, and then ends all that it
// started. The status is a shell's: 128 and the number for a signal.
func Run(ctx context.Context, c Command) (status int, err error) {
	group, disband, err := newGroup()
	if err != nil {
		return 0, fmt.Errorf("cannot start a shell: %w", err)
	}
	defer disband()
	input, hold, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer input.Close()
	defer hold.Close()
	output, sink, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer output.Close()
	process, awaitGone, err := start(launch{c, []string{shell(), "-c", held, "sh", c.Script}, []*os.File{input, sink, sink}, group})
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
	state, err := process.Wait()
	kill()
	_ = output.SetReadDeadline(time.Now().Add(lingering))
	<-copied
	awaitGone()
	if err != nil {
		return 0, err
	}
	if ended, ok := state.Sys().(syscall.WaitStatus); ok && ended.Signaled() {
		return 128 + int(ended.Signal()), nil
	}
	return state.ExitCode(), nil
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

// linksInView are the links that lead to, or towards, something granted.
func (c Command) linksInView() map[string]string {
	links, granted := map[string]string{}, slices.Concat(c.Read, c.Write)
	for path, target := range c.Links {
		if slices.ContainsFunc(granted, func(root string) bool { return within(target, root) || within(root, target) }) {
			links[path] = target
		}
	}
	return links
}

func within(path, root string) bool {
	rest, found := strings.CutPrefix(path, root)
	return found && (rest == "" || rest[0] == '/')
}

// shell is bash where there is one, since that is what models write.
func shell() string {
	if _, err := os.Stat("/bin/bash"); err == nil {
		return "/bin/bash"
	}
	return "/bin/sh"
}
