package store

import (
	"fmt"
	"os"
)

// reserve is the room that Badger may need to flush and compact.
const reserve = 64 << 20

// Room is the free bytes on a folder's disk, and how many the store needs to take a write.
func Room(dir string) (free, needed int64, err error) {
	free, err = freeBytes(dir)
	return free, reserve, err
}

// disk refuses writes before the disk fills, because Badger writes through
// memory maps, and a full disk would kill the process.
type disk struct {
	dir    string
	free   func(dir string) (int64, error)
	credit int64 // bytes that may be written before looking again
}

func (d *disk) admit(bytes int64) error {
	if d.credit -= bytes; bytes == 0 || d.credit > 0 {
		return nil
	}
	free, err := d.free(d.dir)
	if err != nil {
		return fmt.Errorf("cannot tell how much room %s has: %w", d.dir, err)
	}
	d.credit = (free - reserve - bytes) / 2
	if d.credit <= 0 {
		return fmt.Errorf("the disk that holds %s is full: %d MiB are free and the store needs %d. Free some room; nothing already accepted is lost",
			d.dir, free>>20, (reserve+bytes)>>20)
	}
	return nil
}

// FreeBytes is the room left on the store's disk.
func (s *Store) FreeBytes() (int64, error) { return s.disk.free(s.disk.dir) }

// Bytes is the room that the store takes on its disk.
func (s *Store) Bytes() (total int64, err error) {
	files, err := os.ReadDir(s.disk.dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil { // else it has just been compacted away
			total += roomTaken(info)
		}
	}
	return total, err
}

// room is one look at the disk, for those who write apart from the writer.
func room(dir string, bytes int64) error { return (&disk{dir: dir, free: freeBytes}).admit(bytes) }

// Room fails while the disk is too full to write to.
func (s *Store) Room() error { return room(s.disk.dir, 1) }
