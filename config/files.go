package config

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxTextBytes = 1 << 20
	maxLinks     = 40
	lockWait     = 30 * time.Second
)

// ReadText reads a text file of up to 1 MiB, in UTF-8 or UTF-16, and returns it
// without a byte order mark and with "\n" for line ends.
func ReadText(path string) (string, error) {
	data, err := readBounded(path)
	if err != nil {
		return "", err
	}
	text, _, err := DecodeText(data)
	return text, err
}

func readBounded(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxTextBytes+1))
	if len(data) > maxTextBytes {
		return nil, fmt.Errorf("%s is larger than 1 MiB: shorten it", path)
	}
	return data, err
}

// DecodeText is ReadText for bytes at hand. It also reports whether they had CRLF.
func DecodeText(data []byte) (text string, crlf bool, err error) {
	text, _, err = transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data))
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), strings.Contains(text, "\r\n"), err
}

// WriteFile replaces a file whole or not at all, private to the user. It makes
// missing folders, and writes through a symbolic link instead of replacing it.
func WriteFile(path string, data []byte) error {
	path, err := followLinks(path)
	if err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return err
	}
	SyncFolder(filepath.Dir(path))
	return nil
}

// SyncFolder makes a rename in a folder last through a power cut.
func SyncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync() // Windows cannot sync a folder.
		_ = folder.Close()
	}
}

// followLinks finds where a path leads, even if nothing is there yet, and
// makes the folder of that place.
func followLinks(path string) (string, error) {
	for range maxLinks {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return "", err
		}
		target, _ := os.Readlink(path) // fails for anything but a link
		if target == "" {
			return path, nil
		}
		if !filepath.IsAbs(target) {
			folder, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return "", err
			}
			target = filepath.Join(folder, target)
		}
		path = target
	}
	return "", fmt.Errorf("%s is a loop of symbolic links: remove it", path)
}

// Locked runs work while no other process or goroutine holds the directory's
// lock of this name.
func (d Dir) Locked(name string, work func() error) error {
	if err := os.MkdirAll(d.Join("data"), 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(d.Join("data", name+".lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("cannot lock %s: %w; let any other tfctl finish, then try again", lock.Path(), err)
	}
	defer func() { _ = lock.Unlock() }()
	return work()
}
