package store

import (
	"fmt"
	"time"
)

// reserve is the room that Badger may need to flush and compact.
const reserve = 64 << 20

// disk refuses writes before the disk fills, because Badger writes through
// memory maps, and a full disk would kill the process.
type disk struct {
	dir     string
	free    func(dir string) (int64, error)
	credit  int64 // bytes that may be written before looking again
	checked time.Time
}

func (d *disk) admit(bytes int64) error {
	if d.credit -= bytes; bytes == 0 || d.credit > 0 && time.Since(d.checked) < 100*time.Millisecond {
		return nil
	}
	free, err := d.free(d.dir)
	if err != nil {
		return fmt.Errorf("cannot tell how much room %s has: %w", d.dir, err)
	}
	d.checked, d.credit = time.Now(), (free-reserve-bytes)/2
	if d.credit <= 0 {
		return fmt.Errorf("the disk that holds %s is full: %d MiB are free and the store needs %d. Free some room; nothing already accepted is lost",
			d.dir, free>>20, (reserve+bytes)>>20)
	}
	return nil
}
