//go:build unix

package files

import "golang.org/x/sys/unix"

func stampOf(path string) (stamp, error) {
	var info unix.Stat_t
	err := unix.Lstat(path, &info)
	return stamp{info.Ino, info.Ctim.Nano()}, err
}
