//go:build real

package test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"triggerfish/test/fakemodel"
	"triggerfish/test/harness"
)

// inOwnMounts reports whether the test may mount. If not, it has run the test again where it may.
func inOwnMounts(t *testing.T) bool {
	const marker = "TEST_HAS_OWN_MOUNTS"
	if os.Getenv(marker) != "" {
		return true
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), marker+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if said, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	return false
}

func TestAReallyFullDisk(t *testing.T) {
	t.Parallel()
	if !inOwnMounts(t) {
		return
	}
	asked, release := make(chan struct{}, 10), make(chan struct{})
	model := fakemodel.Start(t, func(r fakemodel.Request) fakemodel.Reply {
		if r.LastUser() == "slow" {
			asked <- struct{}{}
			<-release
			return fakemodel.Say("at last" + strings.Repeat(".", 20_000))
		}
		return obedient(r)
	})
	home := harness.New(t, "")
	check(t, syscall.Mount("tmpfs", string(home.Dir), "tmpfs", 0, "size=96m"))
	t.Cleanup(func() { check(t, syscall.Unmount(string(home.Dir), syscall.MNT_DETACH)) })
	home.Configure(harness.ModelConfig(model.URL))
	filler := home.Dir.Join("filler")
	fill := func() {
		if err := os.WriteFile(filler, make([]byte, 96<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("filling the disk: %v", err)
		}
	}
	chat, slow := home.Start().Chat("main"), home.Chat("slow")
	chat.Ask("before")
	home.MustCtl("backup", "good")
	slow.Send("slow")
	<-asked
	fill()
	close(release)
	wantTurn(t, chat.Ask("during"), "error", "PUBLIC", "is full")
	wantPrinted(t, home.MustCtl("status"), "down", "is full")
	config := home.Read(home.Dir.File())
	wantCtlFailure(t, home, "no space left", "config", "set", "logging.level", "debug")
	wantCtlFailure(t, home, "no space left", "config", "set-secret", "a", "b")
	wantCtlFailure(t, home, "no space left", "backup", home.Dir.Join("backups", "b"))
	if left, _ := filepath.Glob(home.Dir.Join("backups", "*")); len(left) > 0 || home.Read(home.Dir.File()) != config {
		t.Errorf("failed writes changed the config, or left %v", left)
	}
	home.MustCtl("backup", "rescue") // on another disk

	check(t, os.Remove(filler))
	wantTurn(t, slow.Finish(), "response", "PUBLIC", "at last")
	wantTurn(t, chat.Ask("after"), "response", "PUBLIC", "heard: after")
	if status := home.MustCtl("status"); strings.Contains(status, "is full") {
		t.Errorf("with room again:\n%s", status)
	}

	fill()
	wantPrinted(t, home.Metrics(), `triggerfish_healthy{part="disk"} 0`) // though nothing has been refused yet
	wantPrinted(t, home.MustCtl("status"), "is full")
	home.Stop()
	wantCtlFailure(t, home, "is full", "run")
	fill() // the page that the address had
	wantCtlFailure(t, home, "no space left", "start")
	wantCtlFailure(t, home, "no space left", "restore", "--yes", "good")
	check(t, os.Remove(filler))
	wantPrinted(t, home.Start().MustCtl("sessions", "history"), "heard: before", "heard: after")
	home.MustCtl("audit", "verify")
	home.Stop()
	home.MustCtl("restore", "--yes", "rescue") // into a mount point
	wantPrinted(t, home.Start().MustCtl("sessions", "history"), "heard: before")
	home.Stop()

	check(t, syscall.Mount("", string(home.Dir), "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
	wantCtlFailure(t, home, "read-only file system", "start")
}
