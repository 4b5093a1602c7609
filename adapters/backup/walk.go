package backup

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"triggerfish/config"
)

const (
	namesAtOnce = 256
	// swapTries is how often a name that is replaced as it is opened is tried.
	swapTries = 10
)

var errSwapped = errors.New("it was replaced as it was opened")

// addHeld follows a link only where it is one of the held names itself: those
// are the owner's layout, and no command can change them.
func (p *packer) addHeld(dir config.Dir) error {
	for _, name := range held {
		path, err := filepath.EvalSymlinks(dir.Join(name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		parent, err := os.OpenRoot(filepath.Dir(path))
		if err != nil {
			return err
		}
		if err := cmp.Or(p.addTree(parent, filepath.Base(path), name), parent.Close()); err != nil {
			return err
		}
	}
	return nil
}

// addTree adds what parent holds as base, under name.
func (p *packer) addTree(parent *os.Root, base, name string) error {
	if strings.Count(name, "/") > maxDepth {
		p.note(name, fmt.Sprintf("is more than %d folders deep, and was left out", maxDepth))
		return nil
	}
	for range swapTries {
		named, err := parent.Lstat(base)
		switch {
		case err != nil:
			err = unread(name, err)
		case named.IsDir():
			err = p.addFolder(parent, base, name, named)
		case named.Mode().IsRegular():
			err = p.addFile(parent, base, name, named)
		case named.Mode()&fs.ModeSymlink != 0:
			err = p.addLink(parent, base, name, named)
		default:
			p.note(name, "is a pipe, socket or device, and was left out")
		}
		if !errors.Is(err, errSwapped) {
			return cmp.Or(err, p.ctx.Err())
		}
	}
	p.note(name, "kept being replaced, and was left out")
	return nil
}

// unread is nothing for what has been deleted meanwhile.
func unread(name string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("cannot read %s: %w. Make it readable by this user, or remove it", name, err)
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}

// unopened tells a fault from a link that was swapped in and leads out of parent.
func unopened(name string, err error) error {
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	if !fromSystem || errno == syscall.ENOTDIR || errno == syscall.ELOOP || errno == syscall.EINVAL {
		return errSwapped
	}
	return unread(name, err)
}

func (p *packer) addFolder(parent *os.Root, base, name string, named fs.FileInfo) error {
	// With the dot, a pipe put here this instant fails the call instead of hanging it.
	folder, err := parent.OpenRoot(base + "/.")
	if err != nil {
		return unopened(name, err)
	}
	defer folder.Close()
	list, err := folder.Open(".")
	if err != nil {
		return unread(name, err)
	}
	defer list.Close()
	// A Root alone would follow a link that stays inside it.
	if opened, err := list.Stat(); err != nil || !os.SameFile(named, opened) {
		return errSwapped
	}
	if err := p.tar.WriteHeader(header(tar.TypeDir, name, named)); err != nil {
		return err
	}
	seen := map[string]bool{} // a name that is replaced meanwhile may be listed twice
	for {
		children, err := list.Readdirnames(namesAtOnce)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return unread(name, err)
		}
		for _, child := range children {
			if seen[child] {
				continue
			}
			seen[child] = true
			if err := p.addTree(folder, child, name+"/"+child); err != nil {
				return err
			}
		}
	}
}

func (p *packer) addFile(parent *os.Root, base, name string, named fs.FileInfo) error {
	file, err := parent.OpenFile(base, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return unopened(name, err)
	}
	defer file.Close()
	opened, err := file.Stat()
	if err != nil || !os.SameFile(named, opened) || !opened.Mode().IsRegular() {
		return errSwapped
	}
	head := header(tar.TypeReg, name, opened)
	head.Size = opened.Size()
	if err := p.tar.WriteHeader(head); err != nil {
		return err
	}
	// The size is promised, so a file that shrinks is filled up.
	for content, left := io.MultiReader(file, zeros{}), head.Size; left > 0; left -= partBytes {
		if _, err := io.CopyN(p.tar, content, min(left, partBytes)); err != nil || p.ctx.Err() != nil {
			return cmp.Or(err, p.ctx.Err())
		}
	}
	if after, err := file.Stat(); err != nil || after.Size() != head.Size || !after.ModTime().Equal(opened.ModTime()) {
		p.note(name, "changed while it was copied")
	}
	p.report.Files++
	return nil
}

func (p *packer) addLink(parent *os.Root, base, name string, named fs.FileInfo) (err error) {
	head := header(tar.TypeSymlink, name, named)
	if head.Linkname, err = parent.Readlink(base); err != nil {
		return unopened(name, err)
	}
	if strings.Count(name, "/") <= 2 { // a whole skill, identity or workspace
		p.note(name, "is a link: what it leads to is not in the backup")
	}
	return p.tar.WriteHeader(head)
}

func header(kind byte, name string, info fs.FileInfo) *tar.Header {
	return &tar.Header{Typeflag: kind, Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX}
}

func (p *packer) note(name, what string) {
	if len(p.report.Notes) < maxNotes {
		p.report.Notes = append(p.report.Notes, fmt.Sprintf("%q %s", name, what))
	} else {
		p.report.MoreNotes++
	}
}

type zeros struct{}

func (zeros) Read(into []byte) (int, error) {
	clear(into)
	return len(into), nil
}
