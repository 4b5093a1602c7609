package files

import (
	"context"
	"errors"
	"os"
	"slices"

	"triggerfish/config"
	"triggerfish/messages"
)

// Relocate has the marks follow their files when the data directory or the home
// folder is no longer where it was, as after a move or a restore. The old marks
// stay, since the old files may have too.
func Relocate(ctx context.Context, store Store, dir config.Dir) error {
	home, _ := os.UserHomeDir() // a service account may have none
	places := []string{string(keyOf(follow("", string(dir)).path)), string(keyOf(follow("", home).path))}
	before, known, err := messages.Places.Get(store, "")
	if err != nil || slices.Equal(before, places) {
		return err
	}
	var writes []messages.Write
	if known {
		if writes, err = movedMarks(store, before, places); err != nil {
			return err
		}
	}
	for batch := range slices.Chunk(append(writes, messages.Places.Put("", places)), marksPerCommit) {
		if err := store.Save(ctx, batch...); err != nil {
			return err
		}
	}
	return nil
}

func movedMarks(store Store, from, to []string) (writes []messages.Write, err error) {
	moved := func(path string) (string, bool) {
		i := slices.IndexFunc(from, func(old string) bool { return keyOf(path).within(key(old)) })
		if i < 0 {
			return "", false
		}
		return to[i] + string(keyOf(path))[len(from[i]):], from[i] != to[i]
	}
	exposed, _, err := messages.Exposed.Get(store, "")
	for _, root := range exposed {
		if now, ok := moved(root); ok {
			exposed = append(exposed, now)
		}
	}
	writes = append(writes, messages.Exposed.Put("", exposed))
	err = errors.Join(err, messages.UntrustedFiles.Scan(store, messages.Range{}, func(path string, _ bool) bool {
		if now, ok := moved(path); ok {
			writes = append(writes, mark(now))
		}
		return true
	}))
	return writes, err
}
