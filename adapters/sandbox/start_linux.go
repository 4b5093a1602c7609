//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// maxTasks is how many processes and threads a command may add to the machine's.
const maxTasks = 2048

// Check says why commands cannot be confined here, if they cannot.
func Check() error {
	switch abi, err := landlockABI(); {
	case err != nil:
		return fmt.Errorf("the kernel offers no Landlock: %w", err)
	case abi < abiTruncate:
		return fmt.Errorf("the kernel's Landlock is version %d, which cannot keep files from being emptied", abi)
	}
	if _, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("the kernel offers no seccomp: %w", err)
	}
	return nil
}

// start confines one thread, forks from it and throws it away, which needs no
// privilege, no namespace and no helper program.
func start(cmd *exec.Cmd, c Command) (awaitGone func(), err error) {
	abi, err := landlockABI()
	if err != nil {
		return nil, err
	}
	ruleset, err := newRuleset(abi, c)
	if err != nil {
		return nil, err
	}
	defer unix.Close(ruleset)
	s := &supervisor{Command: c, group: cmd.SysProcAttr.Pgid, listener: -1}
	filter := assemble(rules(s.group, c.Proxy.IsValid(), abi >= abiScopes))
	onSpareThread(func() {
		if err = errors.Join(dropPrivileges(), enforce(ruleset)); err != nil {
			return
		}
		if s.listener, err = install(filter); err == nil {
			err = cmd.Start()
		}
	})
	if err != nil {
		_ = unix.Close(s.listener)
		return nil, err
	}
	limit(cmd.Process.Pid)
	return s.start(), nil
}

// onSpareThread runs do on a thread of its own, and returns once that is gone:
// until then it is a part of the daemon that lies inside the sandbox.
func onSpareThread(do func()) {
	used := make(chan int)
	go func() {
		runtime.LockOSThread()
		thread := unix.Gettid()
		if thread == unix.Getpid() { // the main thread never ends
			onSpareThread(do)
			runtime.UnlockOSThread()
			close(used)
			return
		}
		do()
		used <- thread
	}()
	pause := unix.NsecToTimespec(int64(20 * time.Microsecond)) // time.Sleep would take a millisecond
	for thread := <-used; thread != 0 && unix.Tgkill(unix.Getpid(), thread, 0) == nil; {
		_ = unix.Nanosleep(&pause, nil)
	}
}

// dropPrivileges leaves even root's thread without capabilities, for good.
func dropPrivileges() error {
	var none [2]unix.CapUserData
	return errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
	)
}

// limit lowers a process's limits. One that is lower already stays.
func limit(pid int) {
	var machine unix.Sysinfo_t
	_ = unix.Sysinfo(&machine)
	for resource, most := range map[int]uint64{unix.RLIMIT_CORE: 0, unix.RLIMIT_NPROC: uint64(machine.Procs) + maxTasks} {
		var old unix.Rlimit
		if unix.Prlimit(pid, resource, nil, &old) == nil {
			_ = unix.Prlimit(pid, resource, &unix.Rlimit{Cur: min(most, old.Cur), Max: min(most, old.Max)}, nil)
		}
	}
}
