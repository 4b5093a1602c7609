package sandbox

import "golang.org/x/sys/unix"

const (
	architecture = unix.AUDIT_ARCH_AARCH64
	sysChmod     = 1<<31 - 1 // there is none
)

func oldCalls() []rule { return nil }
