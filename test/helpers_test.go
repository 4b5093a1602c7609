package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triggerfish/test/harness"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantPrinted(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("missing %q in:\n%s", part, got)
		}
	}
}

func wantUnsaid(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(got, part) {
			t.Errorf("found %q in:\n%s", part, got)
		}
	}
}

func inRepository(path string) string { return filepath.Join(harness.Root(), path) }

func shippedFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(inRepository(path))
	check(t, err)
	return string(text)
}
