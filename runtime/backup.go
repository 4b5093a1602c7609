package runtime

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"triggerfish/adapters/backup"
	"triggerfish/adapters/sandbox"
	"triggerfish/adapters/store"
	"triggerfish/adapters/tool/files"
	"triggerfish/config"
	"triggerfish/messages"
)

func (d *daemon) backUp(ctx context.Context, order messages.BackupOrder) (messages.Backup, error) {
	return writeBackup(ctx, d.config(), d.store, order)
}

// BackUp writes a backup while no daemon runs.
func BackUp(ctx context.Context, dir config.Dir, order messages.BackupOrder) (written messages.Backup, err error) {
	if err := undoRestore(dir); err != nil {
		return written, err
	}
	cfg, err := config.Load(dir, nil)
	switch {
	case errors.Is(err, config.ErrNoConfig):
		return written, err
	case err != nil && filepath.Dir(order.Path) != dir.Join("backups"):
		return written, fmt.Errorf("%w\nWithout a valid config, the only place known to be out of the agent's reach is %s: save the backup there", err, dir.Join("backups"))
	case err != nil:
		cfg = &config.Config{Dir: dir}
	}
	lock, err := claim(dir)
	if err != nil {
		return written, err
	}
	defer lock.Close()
	kept, err := store.Open(dir.Store())
	if err != nil {
		return written, err
	}
	written, err = writeBackup(ctx, cfg, kept, order)
	return written, errors.Join(err, kept.Close())
}

func writeBackup(ctx context.Context, cfg *config.Config, kept *store.Store, order messages.BackupOrder) (written messages.Backup, err error) {
	if !filepath.IsAbs(order.Path) {
		return written, fmt.Errorf("%q is not a full path", order.Path)
	}
	order.Path = filepath.Clean(order.Path)
	tools, err := files.New(cfg, kept)
	if err == nil {
		home, _ := os.UserHomeDir() // a service account may have none
		programs, _ := sandbox.System(os.Getenv("PATH"), home)
		err = tools.Shelters(order.Path, programs)
	}
	if backups := cfg.Dir.Join("backups"); err == nil && filepath.Dir(order.Path) == backups {
		err = os.MkdirAll(backups, 0o700)
	}
	if err != nil {
		return written, err
	}
	return backup.Write(ctx, cfg.Dir, kept, order)
}

// Restore puts a backup in place, and prints where the old data went, if there was any.
func Restore(ctx context.Context, dir config.Dir, order messages.BackupOrder, out io.Writer) error {
	file, err := os.Open(order.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	lock, err := claim(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if !order.Replace && backup.Occupied(dir) {
		return fmt.Errorf("%s already holds data. With --yes, that is set aside and not deleted", dir)
	}
	aside, err := backup.Restore(ctx, dir, file, store.Load)
	if err == nil {
		_, err = io.WriteString(out, aside)
	}
	return err
}

// undoRestore brings back what a restore that was killed had moved.
func undoRestore(dir config.Dir) error {
	if !backup.Interrupted(dir) {
		return nil
	}
	lock, err := claim(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	return backup.Undo(dir)
}
