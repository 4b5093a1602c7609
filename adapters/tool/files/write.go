package files

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"triggerfish/messages"
)

// tempPrefix begins the name of a file that is being written. Its folder may be
// of a lower level than its content, so such a name is closed.
const tempPrefix = ".triggerfish-writing-"

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (f *Files) planWrite(_ context.Context, caller messages.Caller, args writeArgs) (messages.Plan, error) {
	if _, name := filepath.Split(args.Path); args.Path != "" && (name == "" || name == "." || name == "..") {
		return messages.Plan{}, fmt.Errorf("%q names a folder: add a file's name, and the folders on its way are made", args.Path)
	}
	places, err := f.locate(caller, args.Path)
	if err != nil {
		return messages.Plan{}, err
	}
	p := places[0]
	return p.plan(p.writing(), func(ctx context.Context) (messages.Result, error) {
		if err := f.write(ctx, p, args.Content); err != nil {
			return messages.Result{}, err
		}
		// The words are the same whether or not a file was there, which a lower session may not know.
		return messages.Result{Text: fmt.Sprintf("Wrote %d bytes to %s (%s).", len(args.Content), p.given, p.Level)}, nil
	}), nil
}

// write replaces the whole file, and so its mark too.
func (f *Files) write(ctx context.Context, p place, content string) error {
	dir, err := openFolder(filepath.Dir(p.path), func(parent *os.Root, path string) error {
		return f.makeFolder(ctx, p, parent, path)
	})
	if err != nil {
		return err
	}
	defer release(dir)
	lock := lockOf(p.path)
	lock.Lock()
	defer lock.Unlock()
	if err := f.save(ctx, p, dir, []byte(content)); err != nil || p.caller.Label.Untrusted {
		return err
	}
	if marked, err := f.marked(p.path); !marked {
		return err
	}
	return f.store.Save(ctx, unmark(p.path))
}

// makeFolder makes a folder on the way to p. A name that the session chose is its data too.
func (f *Files) makeFolder(ctx context.Context, p place, parent *os.Root, path string) error {
	if !p.atlas.isLayout(path) && filepath.Base(path) != spillFolder {
		if c := p.atlas.classify(path); !max(p.caller.Label.Level, p.via).FlowsTo(c.Level) || c.readOnly != "" {
			return errors.New("it needs a new folder in a place that this session may not write to; choose a folder that exists")
		}
		if err := f.markFor(ctx, p.caller, path); err != nil {
			return err
		}
	}
	if err := parent.Mkdir(filepath.Base(path), 0o700); err != nil {
		return err
	}
	return syncFolder(parent)
}

func (f *Files) markFor(ctx context.Context, caller messages.Caller, path string) error {
	if !caller.Label.Untrusted {
		return nil
	}
	return f.store.Save(ctx, mark(path))
}

// save puts content at p, all or nothing. The mark goes first, so that no crash
// leaves untrusted words unmarked. The caller holds the path's lock.
func (f *Files) save(ctx context.Context, p place, dir *os.Root, content []byte) error {
	name, mode := filepath.Base(p.path), fs.FileMode(0o600)
	switch old, err := statFile(dir, name); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case old.Mode()&0o200 == 0:
		return errors.New("it is read-only; write a copy under another name")
	default:
		mode = old.Mode().Perm()
	}
	if err := f.markFor(ctx, p.caller, p.path); err != nil {
		return err
	}
	temp := tempPrefix + rand.Text()
	file, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err == nil {
		err = dir.Rename(temp, name)
	}
	if err != nil {
		return errors.Join(err, dir.Remove(temp))
	}
	return syncFolder(dir)
}

func syncFolder(dir *os.Root) error {
	if runtime.GOOS == "windows" {
		return nil // which cannot sync a folder
	}
	file, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer release(file)
	return file.Sync()
}
