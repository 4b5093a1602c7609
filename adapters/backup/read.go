package backup

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"triggerfish/messages"
)

const maxManifestBytes = 64 << 10

// archive reads a backup from start to end: files, then the dump, then finish.
type archive struct {
	Manifest
	ctx      context.Context
	unzipped io.Reader
	sum      hash.Hash
	tar      *tar.Reader
	at       *tar.Header
}

func damaged(cause error) error {
	return fmt.Errorf("the backup is damaged or cut short (%s). Copy it again, or use another", cause.Error())
}

func open(ctx context.Context, file io.ReaderAt) (*archive, error) {
	if !Is(file) {
		return nil, errors.New("it is not a file that `tfctl backup` wrote, or its start is damaged")
	}
	unzipped, err := gzip.NewReader(bufio.NewReader(io.NewSectionReader(file, 0, math.MaxInt64)))
	if err != nil {
		return nil, damaged(err)
	}
	a := &archive{ctx: ctx, unzipped: unzipped, sum: sha256.New()}
	a.tar = tar.NewReader(io.TeeReader(unzipped, a.sum))
	if err := a.next(); err != nil {
		return nil, err
	}
	manifest, err := io.ReadAll(io.LimitReader(a.tar, maxManifestBytes))
	switch {
	case err != nil || a.at.Name != manifestName || json.Unmarshal(manifest, &a.Manifest) != nil || a.Format < 1:
		return nil, damaged(errors.New("it has no manifest"))
	case a.Format > format || a.StoreFormat > messages.StoreFormat:
		return nil, fmt.Errorf("the backup is from a newer Triggerfish, %q. Install that version", a.Version)
	}
	return a, a.next()
}

func (a *archive) next() (err error) {
	if a.at, err = a.tar.Next(); err != nil {
		return damaged(err)
	}
	return a.ctx.Err()
}

// files visits each file, link and folder, and leaves each folder after its
// content. A name must be held, or lie in a folder that has just been visited,
// so that none climbs out or leads through a link.
func (a *archive) files(visit, leave func(*tar.Header) error) error {
	var inside []*tar.Header
	for {
		name, kind := a.at.Name, a.at.Typeflag
		for ; len(inside) > 0 && inside[len(inside)-1].Name != path.Dir(name); inside = inside[:len(inside)-1] {
			if err := leave(inside[len(inside)-1]); err != nil {
				return err
			}
		}
		if strings.HasPrefix(name, partPrefix) {
			return nil
		}
		_, unfit := filepath.Localize(strings.ToValidUTF8(name, "_"))
		placed := len(inside) > 0 || slices.Contains(held, name) && kind != tar.TypeSymlink
		if unfit != nil || !placed || len(inside) > maxDepth || kind != tar.TypeReg && kind != tar.TypeDir && kind != tar.TypeSymlink {
			return fmt.Errorf("the backup holds %q, which has no place in a data directory here: it is damaged, or was altered", name)
		}
		if kind == tar.TypeDir {
			inside = append(inside, a.at)
		}
		if err := visit(a.at); err != nil {
			return err
		}
		if err := a.next(); err != nil {
			return err
		}
	}
}

// Read gives the store's dump, across its parts.
func (a *archive) Read(into []byte) (int, error) {
	for a.at != nil && strings.HasPrefix(a.at.Name, partPrefix) {
		switch n, err := a.tar.Read(into); {
		case err != nil && !errors.Is(err, io.EOF):
			return n, damaged(err)
		case n > 0 || err == nil:
			return n, nil
		}
		if err := a.next(); err != nil {
			return 0, err
		}
	}
	return 0, io.EOF
}

// finish checks our checksum, and then gzip's.
func (a *archive) finish() error {
	want := hex.EncodeToString(a.sum.Sum(nil))
	got, err := io.ReadAll(io.LimitReader(a.tar, int64(len(want))))
	if err != nil || a.at == nil || a.at.Name != sumName || string(got) != want {
		return damaged(errors.New("its checksum does not match"))
	}
	if _, err := io.Copy(io.Discard, a.unzipped); err != nil {
		return damaged(err)
	}
	return nil
}

// Check reads a whole backup, and writes nothing.
func Check(ctx context.Context, file io.ReaderAt) (Manifest, error) {
	a, err := open(ctx, file)
	if err != nil {
		return Manifest{}, err
	}
	skip := func(*tar.Header) error { return nil }
	if err := a.files(skip, skip); err != nil {
		return Manifest{}, err
	}
	if _, err := io.Copy(io.Discard, a); err != nil {
		return Manifest{}, err
	}
	return a.Manifest, a.finish()
}
