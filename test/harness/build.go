// Package harness runs the built triggerfishd and tfctl in throwaway homes.
// Homes share nothing, so tests may run in parallel, and every wait has a
// deadline.
package harness

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// ProductFolders are the top-level folders whose code goes into the programs.
var ProductFolders = []string{"actors", "adapters", "cmd", "config", "messages", "runtime"}

// Set by Main, before any test runs.
var root, programs string

// Main builds the programs and runs the tests. It returns TestMain's exit code.
func Main(m *testing.M) int {
	err := build()
	defer os.RemoveAll(programs)
	if err != nil {
		fmt.Fprintln(os.Stderr, "cannot build the programs:", err)
		return 1
	}
	return m.Run()
}

// Root is the folder of the module.
func Root() string { return root }

// Program is the path of the built triggerfishd or tfctl.
func Program(name string) string {
	noteSources()
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(programs, name)
}

// build links into a folder that lasts, so that Go skips what is up to date.
// The tests run hard links to the result, which another run cannot replace.
func build() error {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return fmt.Errorf("go env: %w", err)
	}
	root = filepath.Dir(strings.TrimSpace(string(module)))

	kept, cgo := filepath.Join(root, "bin", "test"), "0"
	if raceDetector {
		kept, cgo = kept+"-race", "1"
	}
	cmd := exec.Command("go", "build", "-tags=stdjson", fmt.Sprint("-race=", raceDetector), "-ldflags=-s -w", "-o", kept+"/", "./cmd/...")
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "CGO_ENABLED="+cgo)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	built, err := os.ReadDir(kept)
	if err != nil {
		return err
	}
	if programs, err = os.MkdirTemp(filepath.Dir(kept), "running-"); err != nil {
		return err
	}
	for _, file := range built {
		if err := os.Link(filepath.Join(kept, file.Name()), filepath.Join(programs, file.Name())); err != nil {
			return err
		}
	}
	return nil
}

// noteSources makes `go test` drop its cached result when the programs' sources
// change. It watches the files that a test looks at, though not TestMain's.
var noteSources = sync.OnceFunc(func() {
	for _, name := range append([]string{"go.mod", "go.sum"}, ProductFolders...) {
		_ = filepath.WalkDir(filepath.Join(root, name), func(string, fs.DirEntry, error) error { return nil })
	}
})
