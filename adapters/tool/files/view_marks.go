package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"triggerfish/messages"
)

const (
	marksPerCommit = 200
	// clockTick is how far a file's times may lag behind the clock.
	clockTick = 10 * time.Millisecond
)

// exposure guards messages.Exposed, and counts the running commands that write each path in it.
var exposure struct {
	sync.Mutex
	writers map[string]int
}

// stamp changes whenever a file does, and no command can set it.
type stamp struct {
	inode   uint64
	changed int64 // in nanoseconds; 0 for a folder, whose mark is for its name alone
}

// exposed reports whether an untrusted command may have written at path, unmarked as yet.
func (f *Files) exposed(path string) (bool, error) {
	roots, _, err := messages.Exposed.Get(f.store, "")
	return slices.ContainsFunc(roots, func(root string) bool { return keyOf(path).within(keyOf(root)) }), err
}

// takeMarks makes the view untrusted if a marked file is in it.
func (v *View) takeMarks() error {
	if v.Untrusted {
		return nil
	}
	exposed, _, err := messages.Exposed.Get(v.files.store, "")
	for _, path := range v.Read {
		if v.Untrusted || err != nil {
			break
		}
		k := keyOf(path)
		v.Untrusted = slices.ContainsFunc(exposed, func(root string) bool { return k.within(keyOf(root)) || keyOf(root).within(k) })
		err = messages.UntrustedFiles.Scan(v.files.store, messages.Range{Prefix: string(k)}, func(marked string, _ bool) bool {
			if key(marked).within(k) {
				_, err := os.Lstat(marked)
				v.Untrusted = v.Untrusted || !errors.Is(err, fs.ErrNotExist)
			}
			return !v.Untrusted
		})
	}
	return err
}

// Watch runs a command, which must be wholly gone when run returns, and marks
// what it wrote if it was untrusted. Marks that came into view meanwhile count.
func (v *View) Watch(ctx context.Context, run func() error) error {
	ctx = context.WithoutCancel(ctx) // a stopped command has written too
	if err := v.takeMarks(); err != nil {
		return err
	}
	if v.Untrusted {
		return v.watchUntrusted(ctx, run)
	}
	began := time.Now().Add(-clockTick).UnixNano()
	failure := run()
	if err := v.takeMarks(); err != nil || !v.Untrusted {
		return errors.Join(failure, err)
	}
	for _, root := range v.Write {
		_, err := v.files.markChanged(ctx, root, func(_ string, now stamp) bool { return now.changed >= began })
		failure = errors.Join(failure, err)
	}
	return failure
}

// watchUntrusted marks all that may be written, and afterwards only what was.
// What a crash left exposed is marked file by file, since nobody knows what changed.
func (v *View) watchUntrusted(ctx context.Context, run func() error) error {
	abandoned, err := v.files.expose(ctx, v.Write)
	if err != nil {
		return err
	}
	before := map[string]stamp{}
	var newest int64
	for _, root := range v.Write {
		if !slices.Contains(abandoned, root) {
			stamps(root, func(path string, now stamp) { before[path], newest = now, max(newest, now.changed) })
		}
	}
	// A second change within one tick would leave the stamp as it is.
	tick := clockTick
	if newest%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	time.Sleep(min(tick, time.Until(time.Unix(0, newest).Add(tick))))
	failure := run()
	var settled []string
	for _, root := range v.Write {
		whole, err := v.files.markChanged(ctx, root, func(path string, now stamp) bool {
			old, known := before[path]
			return !known || old != now
		})
		if failure = errors.Join(failure, err); whole && err == nil {
			settled = append(settled, root)
		}
	}
	return errors.Join(failure, v.files.cover(ctx, v.Write, settled))
}

// expose records that a command is about to write roots. It returns those that
// were exposed already, though no running command writes them.
func (f *Files) expose(ctx context.Context, roots []string) (abandoned []string, err error) {
	exposure.Lock()
	defer exposure.Unlock()
	exposed, _, err := messages.Exposed.Get(f.store, "")
	if err != nil {
		return nil, err
	}
	if err := f.store.Save(ctx, messages.Exposed.Put("", slices.Compact(slices.Sorted(slices.Values(slices.Concat(exposed, roots)))))); err != nil {
		return nil, err
	}
	abandoned = slices.DeleteFunc(exposed, func(root string) bool { return exposure.writers[root] > 0 })
	if exposure.writers == nil {
		exposure.writers = map[string]int{}
	}
	for _, root := range roots {
		exposure.writers[root]++
	}
	return abandoned, nil
}

// cover ends a command's exposure of roots. Those that are not settled stay exposed.
func (f *Files) cover(ctx context.Context, roots, settled []string) error {
	exposure.Lock()
	defer exposure.Unlock()
	for _, root := range roots {
		if exposure.writers[root]--; exposure.writers[root] == 0 {
			delete(exposure.writers, root)
		}
	}
	exposed, _, err := messages.Exposed.Get(f.store, "")
	if err != nil {
		return err
	}
	return f.store.Save(ctx, messages.Exposed.Put("", slices.DeleteFunc(exposed, func(root string) bool {
		return exposure.writers[root] == 0 && slices.Contains(settled, root)
	})))
}

// markChanged marks what changed under root, and reports whether it saw all of it.
func (f *Files) markChanged(ctx context.Context, root string, changed func(string, stamp) bool) (whole bool, err error) {
	var marks []messages.Write
	whole = stamps(root, func(path string, now stamp) {
		if changed(path, now) {
			marks = append(marks, mark(path))
		}
	})
	for batch := range slices.Chunk(marks, marksPerCommit) {
		if err := f.store.Save(ctx, batch...); err != nil {
			return false, err
		}
	}
	return whole, nil
}

// stamps visits a file, or what is in a folder, and reports whether it could read it all.
func stamps(root string, visit func(string, stamp)) (whole bool) {
	whole = true
	_ = filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
		var now stamp
		if err == nil {
			now, err = stampOf(path)
		}
		switch {
		case err != nil:
			whole = whole && errors.Is(err, fs.ErrNotExist)
		case !e.IsDir():
			visit(path, now)
		case path != root:
			visit(path, stamp{inode: now.inode})
		}
		return nil
	})
	return whole
}
