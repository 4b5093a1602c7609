// Package files gives the agent its file tools. It works out where a path
// leads and what level that place has, and declares both to the gate; then it
// touches exactly the place that was declared.
package files

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"

	"triggerfish/config"
	"triggerfish/messages"
)

// Store keeps the marks of files that an untrusted session wrote.
type Store interface {
	messages.Reader
	// Save returns once the writes are synced.
	Save(ctx context.Context, writes ...messages.Write) error
}

// Files is the file system as one config classifies it.
type Files struct {
	cfg   *config.Config
	store Store
	home  string
}

// New checks the listed paths. It touches nothing on disk.
func New(cfg *config.Config, store Store) (*Files, error) {
	for _, rule := range cfg.Filesystem.Paths {
		if !filepath.IsAbs(rule.Pattern) || !doublestar.ValidatePattern(filepath.ToSlash(rule.Pattern)) {
			return nil, fmt.Errorf("filesystem.paths: %q is not a pattern: begin it with / or ~/, and close each [ and {", rule.Pattern)
		}
	}
	home, _ := os.UserHomeDir() // a service account may have none
	return &Files{cfg: cfg, store: store, home: home}, nil
}

// Tools returns the five file tools.
func (f *Files) Tools() []messages.Tool {
	return []messages.Tool{
		messages.NewTool("read_file", "Read a text file. Relative paths are in your workspace. offset and limit count lines.", messages.Stranger, f.planRead),
		messages.NewTool("list_directory", "List a folder.", messages.Stranger, f.planList),
		messages.NewTool("write_file", "Create or replace a file. A relative path is saved at the session's level.", messages.Owner, f.planWrite),
		messages.NewTool("edit_file", "Replace the one occurrence of old_text. For a file of a lower level, write a copy instead.", messages.Owner, f.planEdit),
		messages.NewTool("search_files", "Find files under path by name (glob) or, with content_search, by literal text.", messages.Stranger, f.planSearch),
	}
}
