// Package document reads the owner's instruction files, such as SPINE.md, so
// that an edit applies at once and an unchanged file costs one stat.
package document

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"triggerfish/config"
)

// Shelf remembers what it has read. The zero Shelf is ready, and safe for
// concurrent use.
type Shelf struct{ copies sync.Map }

type copyOf struct {
	info fs.FileInfo
	text string
}

// Read gives a file's text, which is empty if there is no such file.
func (s *Shelf) Read(path string) (string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if known, ok := s.copies.Load(path); ok && err == nil {
		if c := known.(copyOf); os.SameFile(c.info, info) && c.info.ModTime().Equal(info.ModTime()) && c.info.Size() == info.Size() {
			return c.text, nil
		}
	}
	text, readErr := config.ReadText(path)
	if err := cmp.Or(err, readErr); err != nil {
		return "", fmt.Errorf("cannot read the agent's instructions: %w", err)
	}
	text = strings.TrimSpace(text)
	s.copies.Store(path, copyOf{info, text})
	return text, nil
}
