//go:build unix

package store

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

// roomTaken leaves out the holes of a file: Badger makes its logs at full length.
func roomTaken(file fs.FileInfo) int64 { return file.Sys().(*syscall.Stat_t).Blocks * 512 }

func freeBytes(dir string) (int64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	return int64(stat.Bavail * uint64(stat.Bsize)), err
}
