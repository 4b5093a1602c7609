package backup

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"triggerfish/config"
)

// A restore works inside the data directory, which may be a mount point. Which
// of these folders exist tells Undo how far it came.
const (
	workFolder = ".restore"
	unpacked   = workFolder + "/unpacked"
	leaving    = workFolder + "/leaving"  // takes the old data; the restore is done once this is set aside
	arriving   = workFolder + "/arriving" // is unpacked, renamed once all the old data has left
)

// replaced is what a restore swaps.
var replaced = append(slices.Clone(held), storeFolder)

// Occupied reports whether a restore would displace anything.
func Occupied(dir config.Dir) bool {
	return Interrupted(dir) || slices.ContainsFunc(replaced, func(name string) bool { return exists(dir.Join(name)) })
}

// Interrupted reports whether a restore has left something for Undo.
func Interrupted(dir config.Dir) bool { return exists(dir.Join(workFolder)) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Restore puts a backup in place, and returns where the old data went, if there
// was any. Load makes a store from a dump. The caller holds the directory's lock.
func Restore(ctx context.Context, dir config.Dir, file io.ReaderAt, load func(dir string, dump io.Reader) error) (aside string, err error) {
	if err := Undo(dir); err != nil {
		return "", err
	}
	if Occupied(dir) {
		aside = dir.Join("backups", config.BeforeRestore+time.Now().UTC().Format("20060102T150405.000Z"))
	}
	if err := unpack(ctx, dir.Join(unpacked), file, load); err != nil {
		return "", errors.Join(err, Undo(dir))
	}
	for _, step := range swap(dir, cmp.Or(aside, dir.Join(workFolder, "nothing"))) {
		if err := step(); err != nil {
			return "", errors.Join(err, Undo(dir))
		}
	}
	_ = Undo(dir) // only empty folders are left, and the next start tries again
	return aside, nil
}

// swap lists the steps that exchange the old data for the new. Undo can follow any of them.
func swap(dir config.Dir, aside string) []func() error {
	steps := []func() error{func() error { return os.Mkdir(dir.Join(leaving), 0o700) }}
	add := func(from, to string) { steps = append(steps, func() error { return move(from, to) }) }
	for _, name := range replaced {
		add(dir.Join(name), dir.Join(leaving, name))
	}
	add(dir.Join(unpacked), dir.Join(arriving))
	for _, name := range replaced {
		add(dir.Join(arriving, name), dir.Join(name))
	}
	add(dir.Join(leaving), aside)
	return steps
}

// Undo brings back the old data if a restore did not finish, and clears its
// work away. It may itself be interrupted. The caller holds the directory's lock.
func Undo(dir config.Dir) (err error) {
	if !Interrupted(dir) {
		return nil
	}
	back := func(from, to string) {
		if err == nil {
			err = move(from, to)
		}
	}
	if exists(dir.Join(leaving)) && exists(dir.Join(arriving)) {
		for _, name := range replaced {
			back(dir.Join(name), dir.Join(arriving, name))
		}
		back(dir.Join(arriving), dir.Join(unpacked))
	}
	for _, name := range replaced {
		back(dir.Join(leaving, name), dir.Join(name))
	}
	if err != nil {
		return fmt.Errorf("cannot undo an unfinished restore: %w. The old data is in %s", err, dir.Join(leaving))
	}
	_ = filepath.WalkDir(dir.Join(workFolder), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // else a read-only folder could not be emptied
		}
		return nil
	})
	return os.RemoveAll(dir.Join(workFolder))
}

// move renames from, if it exists, and never over anything.
func move(from, to string) error {
	if !exists(from) {
		return nil
	}
	if exists(to) {
		return fmt.Errorf("%s is in the way: move it elsewhere", to)
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(to), 0o700), os.Rename(from, to)); err != nil {
		return err
	}
	config.SyncFolder(filepath.Dir(to))
	config.SyncFolder(filepath.Dir(from))
	return nil
}

func unpack(ctx context.Context, folder string, file io.ReaderAt, load func(string, io.Reader) error) error {
	a, err := open(ctx, file)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(folder, "data"), 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	settle := func(entry *tar.Header) error {
		mode := fs.FileMode(entry.Mode).Perm()
		if entry.Typeflag == tar.TypeDir {
			config.SyncFolder(filepath.Join(folder, entry.Name))
		}
		if slices.Contains(held, entry.Name) { // private, whatever it was
			mode = mode&0o700 | 0o600
		}
		return cmp.Or(root.Chtimes(entry.Name, time.Time{}, entry.ModTime), root.Chmod(entry.Name, mode))
	}
	err = a.files(func(entry *tar.Header) error {
		switch entry.Typeflag {
		case tar.TypeDir:
			return root.Mkdir(entry.Name, 0o700)
		case tar.TypeSymlink:
			return root.Symlink(entry.Linkname, entry.Name)
		}
		out, err := root.OpenFile(entry.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(out, a.tar)
		return cmp.Or(err, out.Sync(), out.Close(), settle(entry))
	}, settle)
	if err != nil {
		return err
	}
	if err := load(filepath.Join(folder, storeFolder), a); err != nil {
		return err
	}
	return a.finish()
}
