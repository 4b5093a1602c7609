//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that brought what we need.
const (
	abiTruncate = 3 // Linux 6.2
	abiScopes   = 6 // Linux 6.12
)

const (
	everyRight = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// writeRights make no devices.
	writeRights = everyRight &^ (unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK)
	fileRights  = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
)

var (
	sinks   = []string{"/dev/null", "/dev/zero", "/dev/full"}
	sources = []string{"/dev/random", "/dev/urandom", "/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"}
)

// landlockABI is a variable so that tests can stand in for an older kernel.
var landlockABI = func() (int, error) {
	return result(unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION))
}

func result(value, _ uintptr, errno unix.Errno) (int, error) {
	if errno != 0 {
		return -1, errno
	}
	return int(value), nil
}

func newRuleset(abi int, c Command) (int, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: everyRight}
	if abi >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	ruleset, err := result(unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0))
	if err != nil {
		return 0, err
	}
	for rights, lists := range map[uint64][][]string{readRights: {sources, c.Read}, writeRights: {sinks, c.Write}} {
		for _, paths := range lists {
			if err := allow(ruleset, paths, rights); err != nil {
				_ = unix.Close(ruleset)
				return 0, err
			}
		}
	}
	return ruleset, nil
}

func allow(ruleset int, paths []string, rights uint64) error {
	for _, path := range paths {
		fd, isDir, err := pin(path)
		if err != nil {
			continue
		}
		rule := unix.LandlockPathBeneathAttr{Parent_fd: int32(fd), Allowed_access: rights}
		if !isDir {
			rule.Allowed_access &= fileRights
		}
		_, err = result(unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(ruleset), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0))
		_ = unix.Close(fd)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// linkless opens a path only to refer to it. A link that stands in it now was not there when it was judged.
var linkless = unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}

func pin(path string) (fd int, isDir bool, err error) {
	if fd, err = unix.Openat2(unix.AT_FDCWD, path, &linkless); err != nil {
		return fd, false, err
	}
	var info unix.Stat_t
	return fd, unix.Fstat(fd, &info) == nil && info.Mode&unix.S_IFMT == unix.S_IFDIR, nil
}
