//go:build amd64 || arm64

package sandbox

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// changeMetadata sets a mode or times on the command's behalf, if it may write
// the file. Letting the call go on instead would let it swap the path meanwhile.
func (s *supervisor) changeMetadata(r *request) error {
	dir, name, value, flags := int32(r.args[0]), r.args[1], r.args[2], 0
	switch r.call {
	case sysChmod:
		dir, name, value = unix.AT_FDCWD, r.args[0], r.args[1]
	case unix.SYS_FCHMOD:
		name, value = 0, r.args[1]
	case unix.SYS_UTIMENSAT:
		if name != 0 && r.args[3]&unix.AT_SYMLINK_NOFOLLOW != 0 {
			flags = unix.O_NOFOLLOW
		}
	}
	process := fmt.Sprint("/proc/", r.pid)
	memory, err := os.Open(process + "/mem")
	if err != nil {
		return err
	}
	defer memory.Close()
	path, err := pathIn(process, memory, dir, name)
	if err != nil {
		return err
	}
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC|flags, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	pinned := fmt.Sprint("/proc/self/fd/", fd)
	if found, err := os.Readlink(pinned); err != nil || !s.mayWrite(found) {
		return unix.EPERM
	}
	// While the call still waits, the process id was the caller's.
	if err := control(s.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &r.id); err != nil {
		return err
	}
	if r.call != unix.SYS_UTIMENSAT {
		return unix.Chmod(pinned, uint32(value)&0o777)
	}
	times := []unix.Timespec{{Nsec: unix.UTIME_NOW}, {Nsec: unix.UTIME_NOW}}
	if value != 0 && binary.Read(io.NewSectionReader(memory, int64(value), int64(binary.Size(times))), binary.NativeEndian, times) != nil {
		return unix.EFAULT
	}
	return unix.UtimesNanoAt(unix.AT_FDCWD, pinned, times, 0)
}

// pathIn spells, for the daemon, what a process means by a descriptor and the address of a name.
func pathIn(process string, memory io.ReaderAt, dir int32, name uint64) (string, error) {
	base := fmt.Sprint(process, "/fd/", dir)
	if name == 0 {
		return base, nil
	}
	buffer := make([]byte, unix.PathMax)
	n, _ := memory.ReadAt(buffer, int64(name)) // short at the end of a mapping
	path, _, whole := strings.Cut(string(buffer[:n]), "\x00")
	switch own, isOwn := strings.CutPrefix(path, "/proc/self/"); {
	case !whole:
		return "", unix.EFAULT
	case isOwn:
		return process + "/" + own, nil
	case strings.HasPrefix(path, "/"):
		return path, nil
	case dir == unix.AT_FDCWD:
		base = process + "/cwd"
	}
	return base + "/" + path, nil
}

func (s *supervisor) mayWrite(path string) bool {
	return slices.ContainsFunc(s.Write, func(root string) bool { return strings.HasPrefix(path+"/", root+"/") })
}
