//go:build amd64 || arm64

package sandbox

import (
	"errors"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// request, response and handover are the kernel's seccomp_notif,
// seccomp_notif_resp and seccomp_notif_addfd.
type (
	request struct {
		id      uint64
		pid, _  uint32
		call, _ uint32
		_       uint64
		args    [6]uint64
	}
	response struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
	handover struct {
		id                    uint64
		flags, fd, _, fdFlags uint32
	}
)

// supervisor answers the system calls that a filter cannot judge alone.
type supervisor struct {
	Command
	group    int
	listener int
}

// start serves until no process is left in the sandbox, which awaitGone waits for.
func (s *supervisor) start() (awaitGone func()) {
	var abandoned atomic.Bool
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		defer unix.Close(s.listener)
		for !abandoned.Load() {
			ready := []unix.PollFd{{Fd: int32(s.listener), Events: unix.POLLIN}}
			if n, _ := unix.Poll(ready, int(lingering.Milliseconds())); n <= 0 {
				continue
			}
			if ready[0].Revents&unix.POLLHUP != 0 {
				return
			}
			var r request
			if control(s.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &r) == nil {
				s.answer(&r)
			}
		}
	}()
	return func() {
		select {
		case <-gone:
		case <-time.After(lingering): // killed, but nobody reaps them
			abandoned.Store(true)
		}
	}
}

func (s *supervisor) answer(r *request) {
	reply := response{id: r.id}
	var err error
	switch r.call {
	case unix.SYS_SOCKET:
		if err = s.connect(r); err == nil {
			return
		}
	case sysChmod, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_UTIMENSAT:
		err = s.changeMetadata(r)
	default: // a signal, where Landlock is too old to judge it
		if err = s.checkTarget(int(int32(r.args[0]))); err == nil {
			reply.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		}
	}
	if err != nil {
		errno := unix.EPERM
		errors.As(err, &errno)
		reply.errno = -int32(errno)
	}
	_ = control(s.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &reply) // fails if the caller has died
}

func (s *supervisor) checkTarget(pid int) error {
	if pid <= 0 || pid == s.group {
		return unix.EPERM
	}
	group, err := unix.Getpgid(pid)
	if err == nil && group != s.group {
		return unix.EPERM
	}
	return err
}

// connect answers socket with one that leads to the proxy. Landlock's own rules
// know only ports, and would open the proxy's on every host.
func (s *supervisor) connect(r *request) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	flags := uint32(r.args[1])
	if err := errors.Join(
		unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &unix.Timeval{Sec: 1}),
		unix.Connect(fd, &unix.SockaddrInet4{Addr: s.Proxy.Addr().As4(), Port: int(s.Proxy.Port())}),
		unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &unix.Timeval{}),
		unix.SetNonblock(fd, flags&unix.SOCK_NONBLOCK != 0),
	); err != nil {
		return err
	}
	// A signal in the midst of a handover would make the command's call return 0.
	return unsignalled(func() error {
		return control(s.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &handover{id: r.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, fd: uint32(fd), fdFlags: flags & unix.SOCK_CLOEXEC})
	})
}

func unsignalled(do func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, old unix.Sigset_t
	all.Val[0] = ^uint64(0)
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, &all, &old); err != nil {
		return err
	}
	return errors.Join(do(), unix.PthreadSigmask(unix.SIG_SETMASK, &old, nil))
}

func control[T any](listener int, operation uintptr, arg *T) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), operation, uintptr(unsafe.Pointer(arg))); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}
