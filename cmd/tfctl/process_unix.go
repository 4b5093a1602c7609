//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// become replaces this program, so that signals and the exit code are the daemon's own.
func become(process *exec.Cmd) error {
	return syscall.Exec(process.Path, process.Args, process.Environ())
}

// detached keeps a process clear of the terminal's Ctrl-C and hang-up.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func alive(pid int) bool {
	// In a container, nobody may ever reap a process that has ended.
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	ended := bytes.Contains(status, []byte("\nState:\tZ")) && bytes.Contains(status, []byte("\nThreads:\t1\n"))
	return !ended && syscall.Kill(pid, 0) == nil
}
