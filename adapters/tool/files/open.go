package files

import (
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"triggerfish/adapters/backup"
	"triggerfish/messages"
)

var (
	errSwapped   = errors.New("it changed after it was checked; try again")
	errFolder    = errors.New("it is a folder; use list_directory")
	errNotFolder = errors.New("a file stands where a folder is needed; use read_file for a file")
	errSpecial   = errors.New("it is a pipe, socket or device, not a file")
)

// locks keep a file and its trust mark in step. They outlast a Files, since
// calls planned before a config reload run beside those planned after it.
var locks [64]sync.RWMutex

func lockOf(path string) *sync.RWMutex {
	return &locks[int(crc32.ChecksumIEEE([]byte(keyOf(path)))>>1)%len(locks)]
}

// openFolder opens a real path one name at a time and follows no link, so that
// what it opens is what was judged. It calls create, if given, for a missing folder.
func openFolder(path string, create func(parent *os.Root, path string) error) (*os.Root, error) {
	up := filepath.Dir(path)
	if up == path {
		return os.OpenRoot(path)
	}
	parent, err := openFolder(up, create)
	if errors.Is(err, fs.ErrPermission) && len(follow("", path).hops) == 0 {
		return os.OpenRoot(path) // some systems let /home be crossed but not opened
	}
	if err != nil {
		return nil, err
	}
	defer release(parent)
	dir, err := enter(parent, filepath.Base(path))
	if create == nil || !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	if err := create(parent, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return enter(parent, filepath.Base(path))
}

// enter opens a folder. A Root alone would follow a link that stays inside it.
func enter(parent *os.Root, name string) (*os.Root, error) {
	named, err := parent.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case named.Mode()&fs.ModeSymlink != 0:
		return nil, errSwapped
	case !named.IsDir():
		return nil, errNotFolder
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(named, opened) {
		release(dir)
		return nil, errSwapped
	}
	return dir, nil
}

// statFile describes a regular file, and fails for anything else.
func statFile(dir *os.Root, name string) (fs.FileInfo, error) {
	info, err := dir.Lstat(name)
	switch {
	case err != nil:
		return nil, err
	case info.Mode()&fs.ModeSymlink != 0:
		return nil, errSwapped
	case info.IsDir():
		return nil, errFolder
	case !info.Mode().IsRegular():
		return nil, errSpecial
	}
	return info, nil
}

// openFile opens the file at path, whose folder is dir, and reads its mark.
// The caller holds the path's lock.
func (f *Files) openFile(a *atlas, dir *os.Root, path string) (file *os.File, marked bool, err error) {
	named, err := statFile(dir, filepath.Base(path))
	if err != nil {
		return nil, false, err
	}
	if a.isControl(named) {
		return nil, false, errors.New(ownControls)
	}
	if marked, err = f.marked(path); err != nil {
		return nil, false, err
	}
	// Without O_NONBLOCK, a pipe put here this instant would hang the call.
	if file, err = dir.OpenFile(filepath.Base(path), os.O_RDONLY|syscall.O_NONBLOCK, 0); err != nil {
		return nil, false, err
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(named, opened) {
		release(file)
		return nil, false, errSwapped
	}
	if backup.Is(file) {
		release(file)
		return nil, false, errBackup
	}
	return file, marked, nil
}

// snapshot is openFile for a reader. A write replaces the file whole, so what
// was opened still matches its mark after the lock is gone.
func (f *Files) snapshot(a *atlas, dir *os.Root, path string) (file *os.File, marked bool, err error) {
	lock := lockOf(path)
	lock.RLock()
	defer lock.RUnlock()
	return f.openFile(a, dir, path)
}

func (f *Files) marked(path string) (bool, error) {
	// In this order, since a command's files are marked before their exposure ends.
	if exposed, err := f.exposed(path); exposed || err != nil {
		return exposed, err
	}
	_, found, err := messages.UntrustedFiles.Get(f.store, string(keyOf(path)))
	return found, err
}

func mark(path string) messages.Write { return messages.UntrustedFiles.Put(string(keyOf(path)), true) }

func unmark(path string) messages.Write { return messages.UntrustedFiles.Delete(string(keyOf(path))) }

// release closes something through which nothing was written.
func release(c interface{ Close() error }) { _ = c.Close() }
