//go:build amd64 || arm64

package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const maxLookups = 100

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
	fd, err := openAs(process, memory, dir, name, flags)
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

// openAs opens what a process means by a descriptor and the address of a name.
// It looks in the process's root: in the daemon's, the error would tell what exists.
func openAs(process string, memory io.ReaderAt, dir int32, name uint64, flags int) (int, error) {
	flags |= unix.O_PATH | unix.O_CLOEXEC
	base := fmt.Sprint(process, "/fd/", dir)
	if name == 0 {
		return unix.Open(base, flags, 0)
	}
	buffer := make([]byte, unix.PathMax)
	n, _ := memory.ReadAt(buffer, int64(name)) // short at the end of a mapping
	path, _, whole := strings.Cut(string(buffer[:n]), "\x00")
	switch fd, isOwn := strings.CutPrefix(path, "/proc/self/fd/"); {
	case !whole:
		return -1, unix.EFAULT
	case isOwn && !strings.Contains(fd, "/"):
		return unix.Open(process+"/fd/"+fd, flags, 0)
	case dir == unix.AT_FDCWD:
		base = process + "/cwd"
	}
	if !strings.HasPrefix(path, "/") {
		folder, err := os.Readlink(base)
		if err != nil {
			return -1, err
		}
		path = folder + "/" + path
	}
	root, err := unix.Open(process+"/root", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(root)
	for tries := 1; ; tries++ { // a rename or a mount anywhere upsets a lookup of ".."
		fd, err := unix.Openat2(root, path, &unix.OpenHow{Flags: uint64(flags), Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_MAGICLINKS})
		if !errors.Is(err, unix.EAGAIN) || tries == maxLookups {
			return fd, err
		}
	}
}

func (s *supervisor) mayWrite(path string) bool {
	return slices.ContainsFunc(s.Write, func(root string) bool { return within(path, root) })
}
