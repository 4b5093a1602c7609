package files

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"triggerfish/messages"
)

const (
	spillFolder = ".tool-results"
	maxSpills   = 100 // in each workspace folder
)

// ErrNoWorkspace says that the caller has nowhere to keep a result: the
// workspace is the owner's alone.
var ErrNoWorkspace = errors.New("this conversation has no workspace")

// Spill saves a result that is too long for the conversation, under the label
// of the caller, which must already have risen to the result's. It returns a
// path for read_file.
func (f *Files) Spill(ctx context.Context, caller messages.Caller, text string) (path string, err error) {
	path = spillFolder + "/" + time.Now().UTC().Format("20060102-150405.000000-") + rand.Text()[:6] + ".txt"
	places, err := f.locate(caller, path)
	if err != nil {
		return "", err
	}
	// No gate stands before this write, so it goes to the workspace folder itself or nowhere.
	p := places[0]
	home := filepath.Join(p.atlas.workspace[caller.Label.Level], path)
	if caller.Role != messages.Owner || p.path != home || p.Level != caller.Label.Level {
		return "", ErrNoWorkspace
	}
	if err := f.write(ctx, p, text); err != nil {
		return "", err
	}
	return path, f.dropOldSpills(ctx, filepath.Dir(p.path))
}

func (f *Files) dropOldSpills(ctx context.Context, folder string) error {
	dir, err := openFolder(folder, nil)
	if err != nil {
		return err
	}
	defer release(dir)
	names, err := fs.Glob(dir.FS(), "????????-??????.*.txt") // oldest first
	if err != nil || len(names) <= maxSpills {
		return err
	}
	var marks []messages.Write
	for _, name := range names[:len(names)-maxSpills] {
		if dir.Remove(name) == nil {
			marks = append(marks, unmark(filepath.Join(folder, name)))
		}
	}
	return f.store.Save(ctx, marks...)
}
