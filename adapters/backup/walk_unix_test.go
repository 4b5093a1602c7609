//go:build unix

package backup

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"triggerfish/messages"
)

func TestAPipeIsLeftOutAndNamed(t *testing.T) {
	dir := dirWith(t, "text", "workspaces/f")
	check(t, syscall.Mkfifo(dir.Join("workspaces/pipe"), 0o600))
	written, err := Write(t.Context(), dir, words("dump"), messages.BackupOrder{Path: dir.Join("b")})
	if err != nil || written.Files != 1 || !strings.Contains(fmt.Sprint(written.Notes), "workspaces/pipe") {
		t.Fatalf("%+v, %v", written, err)
	}
}
