package sandbox

import "golang.org/x/sys/unix"

const (
	architecture = unix.AUDIT_ARCH_X86_64
	sysChmod     = unix.SYS_CHMOD
)

// oldCalls are the rules for calls that newer architectures lack.
func oldCalls() []rule {
	return append(
		each(refuse, unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT, unix.SYS_INOTIFY_INIT),
		rule{call: sysChmod, action: ask}, rule{call: unix.SYS_CHOWN, action: pretend}, rule{call: unix.SYS_LCHOWN, action: pretend},
	)
}
