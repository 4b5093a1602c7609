//go:build real && linux

package service

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestSystemdReadsTheUnitAsItWasMeant(t *testing.T) {
	for _, folder := range []string{"plain 100%h", awkward} {
		home := t.TempDir()
		program := filepath.Join(home, folder, "triggerfishd")
		if err := os.Mkdir(filepath.Dir(program), 0o700); err != nil || os.WriteFile(program, nil, 0o700) != nil {
			t.Fatal("cannot make the program", err)
		}
		for _, unit := range []systemd{systemUnit("/" + awkward), userUnit("/"+awkward, home)} {
			unit.path = filepath.Join(home, unit.unit())
			text, err := unit.text(Daemon{Program: program})
			if err != nil || unit.write(text) != nil {
				t.Fatal("cannot write the unit", err)
			}
			verify := func(logLevel string) string {
				cmd := exec.Command("systemd-analyze", unit.scope, "--man=no", "verify", unit.path)
				cmd.Env = []string{"HOME=" + home, "XDG_RUNTIME_DIR=" + home, "SYSTEMD_LOG_LEVEL=" + logLevel}
				said, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("%v: %s\n%s", err, said, text)
				}
				return string(said)
			}
			if said := verify("info"); strings.Contains(said, unit.name) {
				t.Errorf("systemd warns: %s\n%s", said, text)
			}
			dump := verify("debug")
			for _, want := range []string{"Environment: TRIGGERFISH_DATA_DIR=/" + awkward + "\n", "Restart: on-failure\n", "KillMode: mixed\n"} {
				if !strings.Contains(dump, want) {
					t.Errorf("systemd did not read %q from:\n%s", want, text)
				}
			}
		}
	}
}
