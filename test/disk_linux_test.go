package test

import (
	"os"
	"testing"
)

func TestADataDirectoryThatCannotBeWrittenIsNamed(t *testing.T) {
	t.Parallel()
	a := modelAccount(t)
	a.want(0, "ask", "kept")
	a.want(0, "backup", "b")
	a.want(0, "stop")
	refused := func(spoil func(), args ...string) {
		t.Helper()
		cmd := a.tfctl(args...) // which first gives the account all its files
		spoil()
		said, _ := cmd.CombinedOutput()
		wantPrinted(t, string(said), "permission denied", string(a.Dir), "this user")
	}
	for _, folder := range []string{a.Dir.Join("data"), a.Dir.Store()} {
		refused(func() { check(t, os.Chmod(folder, 0o500)) }, "start")
		refused(func() {}, "restore", "--yes", "b")
		check(t, os.Chmod(folder, 0o700))
	}
	if a.as != nil { // as after `sudo tfctl start`
		for _, path := range []string{string(a.Dir), a.Dir.File(), a.Dir.Join("data"), a.Dir.Join("logs"), a.Dir.Join("data", "store", "MANIFEST"), a.Dir.AuditKey()} {
			refused(func() { check(t, os.Chown(path, 0, 0)) }, "start")
		}
	}
	a.want(0, "start")
	wantPrinted(t, a.want(0, "sessions", "history"), "kept")
}
