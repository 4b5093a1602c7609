package test

import (
	"bufio"
	"os"
	"runtime"
	"strings"
	"testing"

	"triggerfish/test/harness"
)

// demoHome has no config, and a temporary folder that must be empty afterwards.
func demoHome(t *testing.T) *harness.Home {
	home, temp := harness.New(t, ""), t.TempDir()
	home.Env = append(home.Env, "TMPDIR="+temp, "TMP="+temp)
	t.Cleanup(func() {
		for _, dir := range []string{temp, string(home.Dir)} {
			if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
				t.Errorf("the demo left %v in %s (%v)", left, dir, err)
			}
		}
	})
	return home
}

func TestDemoStopsEveryAttempt(t *testing.T) {
	t.Parallel()
	out := demoHome(t).MustCtl("demo")
	said := strings.Join(strings.Fields(out), " ")
	for _, want := range []string{"scripted stand-in", "now CONFIDENTIAL", "write-down blocked", "closed to the agent", "web_fetch", "that memory is PUBLIC", "a member of the team is PUBLIC", "the job is PUBLIC", "✓ Wrote", "/why", "attempts were stopped"} {
		if !strings.Contains(said, want) {
			t.Errorf("the demo did not say %q:\n%s", want, out)
		}
	}
	if strings.Contains(out, "\x1b") {
		t.Errorf("piped output has escape sequences: %q", out)
	}
}

func TestDemoClearsUpWhenInterrupted(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt")
	}
	t.Parallel()
	demo := demoHome(t).Command(harness.Deadline(t), "tfctl", "demo")
	out, err := demo.StdoutPipe()
	if err == nil {
		err = demo.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "1. ") {
			_ = demo.Process.Signal(os.Interrupt) // on a busy machine it may have finished
		}
	}
	if err := demo.Wait(); demo.ProcessState.ExitCode() > 1 {
		t.Fatal(err)
	}
}
