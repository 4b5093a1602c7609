package backup

import (
	"archive/tar"
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"triggerfish/config"
	"triggerfish/messages"
)

// Store writes itself out once the files are copied, so that its marks cover
// them and the audit log's seal is not ahead of it.
type Store interface {
	Dump(ctx context.Context, out io.Writer, copyFiles func() error) error
}

// Write saves a backup, whole or not at all, private to the user.
func Write(ctx context.Context, dir config.Dir, store Store, order messages.BackupOrder) (messages.Backup, error) {
	if err := vacant(order); err != nil {
		return messages.Backup{}, err
	}
	folder := filepath.Dir(order.Path)
	temp, err := os.CreateTemp(folder, ".triggerfish-backup-*.partial")
	if err != nil {
		return messages.Backup{}, fmt.Errorf("%w. Choose a folder that exists and that the daemon's user can write", err)
	}
	defer os.Remove(temp.Name())
	p := &packer{ctx: ctx, report: messages.Backup{Path: order.Path}}
	packed := p.pack(temp, dir, store)
	p.report.Bytes, err = temp.Seek(0, io.SeekCurrent)
	if err := cmp.Or(packed, err, temp.Sync(), temp.Close(), vacant(order)); err != nil {
		return messages.Backup{}, err
	}
	if err := os.Rename(temp.Name(), order.Path); err != nil {
		return messages.Backup{}, err
	}
	config.SyncFolder(folder)
	return p.report, nil
}

func vacant(order messages.BackupOrder) error {
	switch info, err := os.Lstat(order.Path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a folder, link or device: name a file", order.Path)
	case !order.Replace:
		return fmt.Errorf("%s exists: choose another name, or replace it with --yes", order.Path)
	}
	return nil
}

// packer writes one archive.
type packer struct {
	ctx    context.Context
	tar    *tar.Writer
	parts  int
	report messages.Backup
}

func (p *packer) pack(file io.Writer, dir config.Dir, store Store) error {
	buffered := bufio.NewWriter(file)
	zipped, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // the level is valid
	zipped.Name = signature
	sum := sha256.New()
	p.tar = tar.NewWriter(io.MultiWriter(zipped, sum))
	manifest, err := json.Marshal(Manifest{format, messages.StoreFormat, messages.Version, time.Now().UTC()})
	if err := cmp.Or(err, p.add(manifestName, manifest)); err != nil {
		return err
	}
	dump := bufio.NewWriterSize(p, partBytes)
	if err := store.Dump(p.ctx, dump, func() error { return p.addHeld(dir) }); err != nil {
		return err
	}
	if err := cmp.Or(dump.Flush(), p.begin(sumName, hex.EncodedLen(sha256.Size))); err != nil {
		return err
	}
	_, err = io.WriteString(p.tar, hex.EncodeToString(sum.Sum(nil)))
	return cmp.Or(err, p.tar.Close(), zipped.Close(), buffered.Flush())
}

// Write adds a part of the dump, whose whole size tar would need in advance.
func (p *packer) Write(part []byte) (int, error) {
	p.parts++
	return len(part), p.add(fmt.Sprintf("%s%08d", partPrefix, p.parts), part)
}

func (p *packer) begin(name string, size int) error {
	return p.tar.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(size), ModTime: time.Now()})
}

func (p *packer) add(name string, data []byte) error {
	err := p.begin(name, len(data))
	if err == nil {
		_, err = p.tar.Write(data)
	}
	return err
}
