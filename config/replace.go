package config

import (
	"errors"
	"fmt"
)

// Replace writes a whole new config, and keeps a backup of any old one.
func Replace(dir Dir, data []byte) error {
	return dir.Locked("config", func() error {
		before, err := readConfig(dir)
		if err == nil {
			err = backUp(dir, before)
		}
		if err != nil && !errors.Is(err, ErrNoConfig) {
			return fmt.Errorf("%s is unchanged, as no backup could be made: %w. Move it away and try again", dir.File(), err)
		}
		return WriteFile(dir.File(), data)
	})
}
