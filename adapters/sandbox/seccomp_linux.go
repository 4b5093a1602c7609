//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// What becomes of a system call.
const (
	permit      = unix.SECCOMP_RET_ALLOW
	ask         = unix.SECCOMP_RET_USER_NOTIF // the supervisor answers it
	pretend     = unix.SECCOMP_RET_ERRNO      // it succeeds, and does nothing
	refuse      = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	unsupported = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOTSUP)
	unknown     = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
)

// Requests that x/sys does not name.
const (
	fioSetOwn    = 0x8901
	fsSetXattr   = 0x401c5820
	fsSetVersion = 0x40087602
)

// rule gives a call its action, if its arguments pass every test. The first that fits holds.
type rule struct {
	call, action uint32
	tests        []test
}

// test compares the low half of an argument.
type test struct{ arg, mask, value uint32 }

func is(arg, value uint32) test { return test{arg, ^uint32(0), value} }

func when(call, action uint32, tests ...test) rule { return rule{call, action, tests} }

func each(action uint32, calls ...uint32) (rules []rule) {
	for _, call := range calls {
		rules = append(rules, when(call, action))
	}
	return rules
}

// rules close what Landlock leaves open.
func rules(group int, proxied, scoped bool) []rule {
	return slices.Concat(socketRules(proxied), processRules(group, scoped), fileRules(), oldCalls(), each(refuse,
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_SYSLOG, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN,
		unix.SYS_IO_URING_SETUP, unix.SYS_USERFAULTFD, unix.SYS_UNSHARE, unix.SYS_SETNS, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
		unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
	))
}

// socketRules let a command make no socket that could be given an address. With
// a proxy, the supervisor hands it ones that are connected already.
func socketRules(proxied bool) []rule {
	const kind = 0xf
	rules := []rule{
		when(unix.SYS_SOCKETPAIR, permit, is(0, unix.AF_UNIX), test{1, kind, unix.SOCK_STREAM}),
		when(unix.SYS_SOCKETPAIR, permit, is(0, unix.AF_UNIX), test{1, kind, unix.SOCK_SEQPACKET}),
		// Fast Open connects without connect.
		when(unix.SYS_SENDTO, refuse, test{3, unix.MSG_FASTOPEN, unix.MSG_FASTOPEN}),
		when(unix.SYS_SENDMSG, refuse, test{2, unix.MSG_FASTOPEN, unix.MSG_FASTOPEN}),
		when(unix.SYS_SENDMMSG, refuse, test{3, unix.MSG_FASTOPEN, unix.MSG_FASTOPEN}),
	}
	if proxied {
		rules = append(rules, when(unix.SYS_SOCKET, ask, is(0, unix.AF_INET), test{1, kind, unix.SOCK_STREAM}), when(unix.SYS_CONNECT, pretend))
	}
	return append(rules, each(refuse, unix.SYS_SOCKET, unix.SYS_SOCKETPAIR, unix.SYS_CONNECT, unix.SYS_BIND, unix.SYS_LISTEN)...)
}

// processRules keep a command in its process group, and away from all others.
func processRules(group int, scoped bool) []rule {
	rules := []rule{
		when(unix.SYS_SETPGID, permit, is(1, uint32(group))), when(unix.SYS_SETPGID, pretend), when(unix.SYS_SETSID, pretend),
		when(unix.SYS_SETPRIORITY, permit, is(0, unix.PRIO_PROCESS), is(1, 0)),
	}
	for _, call := range []uint32{unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY, unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETATTR} {
		rules = append(rules, when(call, permit, is(0, 0)), when(call, refuse))
	}
	if !scoped {
		rules = append(rules,
			when(unix.SYS_TGKILL, refuse, is(0, uint32(unix.Getpid()))), // the forking thread must not wait for the supervisor
			when(unix.SYS_FCNTL, refuse, is(1, unix.F_SETOWN)), when(unix.SYS_FCNTL, refuse, is(1, unix.F_SETOWN_EX)),
			when(unix.SYS_IOCTL, refuse, is(1, fioSetOwn)), when(unix.SYS_IOCTL, refuse, is(1, unix.SIOCSPGRP)),
			when(unix.SYS_PIDFD_SEND_SIGNAL, unknown))
		rules = append(rules, each(ask, unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO)...)
	}
	return append(rules, each(refuse, unix.SYS_SETPRIORITY, unix.SYS_IOPRIO_SET, unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD)...)
}

// fileRules cover modes, times, attributes and watches, which Landlock does not.
// Each could carry data to a lower file, or names from a higher folder.
func fileRules() []rule {
	return slices.Concat(
		each(ask, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_UTIMENSAT),
		each(pretend, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT),
		each(refuse, unix.SYS_INOTIFY_INIT1, unix.SYS_FANOTIFY_INIT),
		each(unsupported, unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR,
			unix.SYS_GETXATTR, unix.SYS_LGETXATTR, unix.SYS_LISTXATTR, unix.SYS_LLISTXATTR),
		[]rule{
			when(unix.SYS_IOCTL, refuse, is(1, unix.FS_IOC_SETFLAGS)), when(unix.SYS_IOCTL, refuse, is(1, fsSetXattr)),
			when(unix.SYS_IOCTL, refuse, is(1, fsSetVersion)), when(unix.SYS_IOCTL, refuse, is(1, unix.FS_IOC_ENABLE_VERITY)),
		},
	)
}

// assemble turns rules into a filter. Calls of another architecture, and those
// newer than the rules know, do not exist.
func assemble(rules []rule) []unix.SockFilter {
	const callAt, architectureAt, argsAt = 0, 4, 16 // in struct seccomp_data
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skipUnless := func(comparison uint16, value uint32, skip int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | comparison, K: value, Jf: uint8(skip)}
	}
	answer := func(action uint32) unix.SockFilter { return unix.SockFilter{Code: unix.BPF_RET, K: action} }
	filter := []unix.SockFilter{
		load(architectureAt), skipUnless(unix.BPF_JEQ, architecture, 2),
		load(callAt), skipUnless(unix.BPF_JGE, unix.SYS_FCHMODAT2, 1), answer(unknown),
	}
	for _, r := range rules {
		filter = append(filter, skipUnless(unix.BPF_JEQ, r.call, 3*len(r.tests)+1))
		for i, t := range r.tests {
			filter = append(filter, load(argsAt+8*t.arg), unix.SockFilter{Code: unix.BPF_ALU | unix.BPF_AND, K: t.mask},
				skipUnless(unix.BPF_JEQ, t.value, 3*(len(r.tests)-1-i)+1))
		}
		if filter = append(filter, answer(r.action)); len(r.tests) > 0 {
			filter = append(filter, load(callAt))
		}
	}
	return append(filter, answer(permit))
}

// install filters the calling thread, and returns where the calls that ask arrive.
func install(filter []unix.SockFilter) (listener int, err error) {
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return -1, fmt.Errorf("seccomp: %w", errno)
	}
	return int(fd), nil
}
