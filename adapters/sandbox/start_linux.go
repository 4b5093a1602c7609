//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"os"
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
	trial := newChild()
	trial.enterRoot(Command{Dir: "/"})
	process, err := trial.start()
	if err != nil {
		return fmt.Errorf("hiding files takes a user namespace, which AppArmor, a container or a sysctl forbids here (docs/commands.md says how to allow it): %w", err)
	}
	_, err = process.Wait()
	return err
}

// start filters one thread, forks from it and throws it away, which needs no
// privilege and no helper program.
func start(l launch) (shell *os.Process, awaitGone func(), err error) {
	abi, err := landlockABI()
	if err != nil {
		return nil, nil, err
	}
	ruleset, err := newRuleset(abi, l.Command)
	if err != nil {
		return nil, nil, err
	}
	defer unix.Close(ruleset)
	s := &supervisor{Command: l.Command, group: l.group, listener: -1}
	filter := assemble(rules(s.group, l.Proxy.IsValid(), abi >= abiScopes))
	onSpareThread(func() {
		if err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return
		}
		if s.listener, err = install(filter); err == nil {
			shell, err = confinedShell(l, ruleset).start()
		}
	})
	if err != nil {
		_ = unix.Close(s.listener)
		return nil, nil, err
	}
	limit(shell.Pid)
	return shell, s.start(), nil
}

func confinedShell(l launch, ruleset int) *child {
	c := newChild()
	c.add("join the process group", unix.SYS_SETPGID, 0, uintptr(l.group))
	for fd, stream := range l.streams {
		c.add("pass on a pipe", unix.SYS_DUP3, c.file(stream.Fd()), uintptr(fd))
	}
	c.enterRoot(l.Command)
	c.add("enforce Landlock", unix.SYS_LANDLOCK_RESTRICT_SELF, c.file(uintptr(ruleset)))
	c.add("drop capabilities", unix.SYS_CAPSET, address(c, &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}), address(c, new([2]unix.CapUserData)))
	c.add("unblock signals", unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, address(c, new(uint64)), 0, 8)
	c.add("run "+l.args[0], unix.SYS_EXECVE, c.text(l.args[0]), c.texts(l.args), c.texts(l.Env))
	return c
}

// onSpareThread runs do on a thread of its own, and returns once that is gone:
// until then it is a part of the daemon that lies under the filter.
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
