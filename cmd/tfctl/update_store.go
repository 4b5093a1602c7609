package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"triggerfish/config"
)

// savedStore is a copy of the store's files, for a new daemon may move the
// store to a format that the old one refuses. The audit key marks where the
// store's log ends, so the two travel together.
type savedStore struct {
	dir    config.Dir
	folder string
}

func saveStore(dir config.Dir) (saved savedStore, err error) {
	saved.dir = dir
	if saved.folder, err = os.MkdirTemp(dir.Join("data"), "before-update-"); err != nil {
		return saved, err
	}
	err = dir.Locked("daemon", func() error {
		key, err := os.ReadFile(dir.AuditKey())
		if err != nil {
			return err
		}
		store := within(saved.folder, dir.Store())
		return errors.Join(config.WriteFile(within(saved.folder, dir.AuditKey()), key), os.Mkdir(store, 0o700), os.CopyFS(store, os.DirFS(dir.Store())))
	})
	if err != nil {
		return saved, fmt.Errorf("cannot keep a copy of the store: %w. It needs as much free space as %s takes", err, dir.Store())
	}
	return saved, nil
}

// restore deletes nothing: it returns the folder to which it moved the present store.
func (s savedStore) restore() (aside string, err error) {
	err = s.dir.Locked("daemon", func() error {
		if aside, err = os.MkdirTemp(s.dir.Join("data"), "failed-update-"); err != nil {
			return err
		}
		for _, path := range []string{s.dir.Store(), s.dir.AuditKey()} {
			if err := os.Rename(path, within(aside, path)); err != nil && exists(path) {
				return err
			}
			if err := os.Rename(within(s.folder, path), path); err != nil {
				return err
			}
		}
		return os.Remove(s.folder)
	})
	return aside, err
}

func (s savedStore) discard() { _ = os.RemoveAll(s.folder) }

func within(folder, path string) string { return filepath.Join(folder, filepath.Base(path)) }
