package main

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/windows"
)

// become runs the daemon in this console, and leaves Ctrl-C to it.
func become(process *exec.Cmd) error {
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	process.Stdout, process.Stderr = os.Stdout, os.Stderr
	return process.Run()
}

// detached keeps a process clear of the console's Ctrl-C and closing.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

func alive(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	state, _ := windows.WaitForSingleObject(process, 0)
	return state == uint32(windows.WAIT_TIMEOUT)
}
