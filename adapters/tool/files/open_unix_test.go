//go:build unix

package files

import (
	"errors"
	"syscall"
	"testing"

	"triggerfish/messages"
)

func TestAPipeNeverBlocks(t *testing.T) {
	w := newWorld(t)
	w.check(syscall.Mkfifo(w.at("shared/pipe"), 0o600))
	for tool, args := range map[string]object{"read_file": {}, "write_file": {"content": ""}, "search_files": {"pattern": "x", "content_search": true}} {
		args["path"] = "~/shared/pipe"
		if _, err := w.plan(owner(messages.Public), tool, args).Run(t.Context()); !errors.Is(err, errSpecial) {
			t.Errorf("%s: %v", tool, err)
		}
	}
}
