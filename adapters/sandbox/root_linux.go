//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// here is AT_FDCWD as an argument.
const here = ^uintptr(-unix.AT_FDCWD - 1)

var streams = map[string]string{"/dev/fd": "/proc/self/fd", "/dev/stdin": "fd/0", "/dev/stdout": "fd/1", "/dev/stderr": "fd/2"}

// root builds a child a file system in which only what is granted exists.
// Landlock alone judges no lookup, so names, sizes and links would show through.
// While it is built, absolute paths are the machine's and relative ones its own.
type root struct {
	*child
	made     map[string]bool // folders that only lead somewhere
	writable map[string]bool // of each mount and link
}

func (c *child) enterRoot(command Command) {
	c.write("/proc/self/setgroups", "deny")
	c.write("/proc/self/uid_map", fmt.Sprintf("%d %[1]d 1", os.Geteuid()))
	c.write("/proc/self/gid_map", fmt.Sprintf("%d %[1]d 1", os.Getegid()))
	const purpose = "mount in a user namespace"
	c.add(purpose, unix.SYS_MOUNT, 0, c.text("/"), 0, unix.MS_REC|unix.MS_PRIVATE)
	c.add(purpose, unix.SYS_FSOPEN, c.text("tmpfs"))
	c.add(purpose, unix.SYS_FSCONFIG, firstFD, unix.FSCONFIG_CMD_CREATE)
	c.add(purpose, unix.SYS_FSMOUNT, firstFD)
	c.add(purpose, unix.SYS_FCHDIR, firstFD+1)
	c.attach(purpose, "/")

	r := root{child: c, made: map[string]bool{"/": true}, writable: map[string]bool{}}
	// Of /proc, Landlock opens only the sources, and the links of the command's own processes.
	granted := map[string]bool{}
	for _, path := range slices.Concat(sources, command.Read) {
		granted[path] = false
	}
	for _, path := range slices.Concat([]string{"/proc"}, sinks, command.Write) {
		granted[path] = true
	}
	for _, path := range slices.Sorted(maps.Keys(granted)) {
		r.mount(path, granted[path])
	}
	r.link(streams)
	r.link(command.linksInView())
	r.makeFolder(command.Dir)

	c.add(purpose, unix.SYS_PIVOT_ROOT, c.text("."), c.text("."))
	c.add(purpose, unix.SYS_UMOUNT2, c.text("."), unix.MNT_DETACH)
	c.add("enter "+command.Dir, unix.SYS_CHDIR, c.text(command.Dir))
}

func (c *child) write(path, text string) {
	purpose := "write " + path
	c.add(purpose, unix.SYS_OPENAT, here, c.text(path), unix.O_WRONLY)
	c.add(purpose, unix.SYS_WRITE, firstFD, c.text(text), uintptr(len(text)))
	c.add(purpose, unix.SYS_CLOSE, firstFD)
}

// attach mounts the second of two open descriptors, and closes both.
func (c *child) attach(purpose, at string) {
	c.add(purpose, unix.SYS_MOVE_MOUNT, firstFD+1, c.text(""), here, c.text(at), unix.MOVE_MOUNT_F_EMPTY_PATH)
	c.add(purpose, unix.SYS_CLOSE_RANGE, firstFD, firstFD+1)
}

// covered reports whether path is, or lies in, a mount or a link.
func (r root) covered(path string) (covered, writable bool) {
	for ; path != "/" && path != "."; path = filepath.Dir(path) {
		if writable, covered = r.writable[path]; covered {
			break
		}
	}
	return covered, writable
}

func (r root) mount(path string, write bool) {
	covered, writable := r.covered(path)
	if covered && (writable || !write) {
		return
	}
	fd, isDir, err := pin(path)
	if err != nil {
		return
	}
	_ = unix.Close(fd)
	purpose := "show " + path
	if isDir {
		r.makeFolder(path)
	} else if !covered {
		r.makeFolder(filepath.Dir(path))
		r.add(purpose, unix.SYS_MKNODAT, here, r.text("."+path), unix.S_IFREG)
	}
	how := linkless
	r.add(purpose, unix.SYS_OPENAT2, here, r.text(path), address(r.child, &how), unsafe.Sizeof(how))
	r.add(purpose, unix.SYS_OPEN_TREE, firstFD, r.text(""), unix.OPEN_TREE_CLONE|unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
	if !write { // so that reading leaves no access time on a lower file
		attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
		r.add(purpose, unix.SYS_MOUNT_SETATTR, firstFD+1, r.text(""), unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, address(r.child, &attr), unsafe.Sizeof(attr))
	}
	r.attach(purpose, "."+path)
	r.writable[path] = write
}

func (r root) link(links map[string]string) {
	for path, target := range links {
		if covered, _ := r.covered(path); !covered && !r.made[path] {
			r.makeFolder(filepath.Dir(path))
			r.add("show "+path, unix.SYS_SYMLINKAT, r.text(target), here, r.text("."+path))
			r.writable[path] = false
		}
	}
}

func (r root) makeFolder(path string) {
	if covered, _ := r.covered(path); !covered && !r.made[path] && filepath.IsAbs(path) {
		r.makeFolder(filepath.Dir(path))
		r.add("show "+path, unix.SYS_MKDIRAT, here, r.text("."+path), 0o755)
		r.made[path] = true
	}
}
