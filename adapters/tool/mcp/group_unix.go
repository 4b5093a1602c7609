//go:build unix

package mcp

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// guardScript ends its own process group once its input closes, which the
// kernel sees to however the daemon dies.
const guardScript = `trap '' TERM; read -r line; kill -s TERM 0; sleep 1; kill -s KILL 0`

// group is a process group. Its leader is a guard, so its id cannot be reused
// while we may still signal it.
type group struct{ guard *exec.Cmd }

func startInGroup(cmd *exec.Cmd) (*group, error) {
	g := &group{exec.Command("/bin/sh", "-c", guardScript)}
	g.guard.Env, g.guard.SysProcAttr = []string{"PATH=" + os.Getenv("PATH")}, &syscall.SysProcAttr{Setpgid: true}
	_, err := g.guard.StdinPipe() // held open until Wait
	if err == nil {
		err = g.guard.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("a server needs /bin/sh to watch over it: %w", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.guard.Process.Pid}
	if err := cmd.Start(); err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

func (g *group) terminate() { _ = syscall.Kill(-g.guard.Process.Pid, syscall.SIGTERM) }

func (g *group) kill() {
	_ = syscall.Kill(-g.guard.Process.Pid, syscall.SIGKILL)
	_ = g.guard.Wait()
}
