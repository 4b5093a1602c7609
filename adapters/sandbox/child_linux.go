//go:build amd64 || arm64

package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A child first closes the descriptors from firstFD to below keptFD, so the
// numbers of those that it opens are known beforehand.
const (
	firstFD = 3
	keptFD  = 8
)

// child is the system calls that a new process makes in a user and a mount
// namespace of its own. They are listed before the fork, since no Go code that
// allocates can run after it, and os/exec has no place for mounts.
type child struct {
	steps  []step
	pinned runtime.Pinner
	kept   []int
	err    error
}

type step struct {
	purpose string
	call    uintptr
	args    [6]uintptr
}

// failure is what a child reports before it gives up.
type failure struct{ Step, Errno uint32 }

func newChild() *child {
	c := &child{}
	c.add("close files", unix.SYS_CLOSE_RANGE, firstFD, keptFD-1)
	c.add("close files", unix.SYS_CLOSE_RANGE, keptFD, 1<<32-1, unix.CLOSE_RANGE_CLOEXEC)
	return c
}

func (c *child) add(purpose string, call uintptr, args ...uintptr) {
	s := step{purpose: purpose, call: call}
	copy(s.args[:], args)
	c.steps = append(c.steps, s)
}

// address makes a value an argument.
func address[T any](c *child, value *T) uintptr {
	c.pinned.Pin(value)
	return uintptr(unsafe.Pointer(value))
}

func (c *child) text(s string) uintptr {
	first, err := unix.BytePtrFromString(s)
	if err != nil {
		c.err = err
		return 0
	}
	return address(c, first)
}

func (c *child) texts(list []string) uintptr {
	addresses := make([]uintptr, len(list)+1)
	for i, s := range list {
		addresses[i] = c.text(s)
	}
	return address(c, &addresses[0])
}

// file makes a descriptor an argument.
func (c *child) file(fd uintptr) uintptr {
	copied, err := unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, keptFD)
	if err != nil {
		c.err = err
		return 0
	}
	c.kept = append(c.kept, copied)
	return uintptr(copied)
}

// start returns when the child has made an exec, or its last step. It can be called once.
func (c *child) start() (*os.Process, error) {
	defer c.pinned.Unpin()
	reports, sink, err := os.Pipe()
	var pid uintptr
	if err == nil {
		defer reports.Close()
		report := c.file(sink.Fd())
		err = errors.Join(sink.Close(), c.err)
		if err == nil {
			err = unsignalled(func() error {
				var errno unix.Errno
				if pid, errno = fork(c.steps, report); errno != 0 {
					return fmt.Errorf("make a user namespace: %w", errno)
				}
				return nil
			})
		}
	}
	for _, fd := range c.kept {
		_ = unix.Close(fd)
	}
	if err != nil {
		return nil, err
	}
	process, _ := os.FindProcess(int(pid)) // never fails on Unix
	var failed failure
	if err = binary.Read(reports, binary.NativeEndian, &failed); errors.Is(err, io.EOF) {
		return process, nil
	} else if err == nil {
		err = fmt.Errorf("%s: %w", c.steps[failed.Step].purpose, unix.Errno(failed.Errno))
	}
	_ = process.Kill()
	_, _ = process.Wait()
	return nil, err
}

// fork returns only in the parent. The child has one thread and no runtime, so
// nothing here may allocate, lock or grow the stack.
//
//go:nosplit
//go:norace
//go:nocheckptr
func fork(steps []step, report uintptr) (pid uintptr, errno unix.Errno) {
	pid, _, errno = syscall.RawSyscall6(unix.SYS_CLONE, unix.CLONE_NEWUSER|unix.CLONE_NEWNS|uintptr(unix.SIGCHLD), 0, 0, 0, 0, 0)
	if errno != 0 || pid != 0 {
		return pid, errno
	}
	for i := range steps {
		s := &steps[i]
		if _, _, errno = syscall.RawSyscall6(s.call, s.args[0], s.args[1], s.args[2], s.args[3], s.args[4], s.args[5]); errno != 0 {
			failed := failure{uint32(i), uint32(errno)}
			_, _, _ = syscall.RawSyscall6(unix.SYS_WRITE, report, uintptr(unsafe.Pointer(&failed)), unsafe.Sizeof(failed), 0, 0, 0)
			break
		}
	}
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 0, 0, 0, 0, 0, 0)
	}
}
