package files

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func FuzzFollowAgreesWithTheSystem(f *testing.F) {
	root, _ := filepath.EvalSymlinks(f.TempDir())
	err := errors.Join(os.MkdirAll(filepath.Join(root, "a", "b"), 0o700),
		os.Symlink(filepath.Join("a", "b"), filepath.Join(root, "l")), os.Symlink("o", filepath.Join(root, "o")))
	if err != nil {
		f.Fatal(err)
	}
	for _, path := range []string{"l/../b", "a//./b/", "o/a", "new/../l/x"} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		if !filepath.IsLocal(path) {
			return
		}
		got := follow(root, path)
		if want, err := filepath.EvalSymlinks(root + separator + path); err == nil && (got.lost || got.path != want) {
			t.Errorf("it leads to %s, not %+v", want, got)
		}
		if _, err := os.Readlink(got.path); err == nil || !keyOf(got.path).within(keyOf(root)) {
			t.Errorf("it ends at %s", got.path)
		}
	})
}

func FuzzEditChangesOnlyThePassage(f *testing.F) {
	f.Add("one\r\ntwo\r\nthree\n", "e\ntw", "x\ny")
	f.Add("aaa", "aa", "")
	f.Fuzz(func(t *testing.T, text, before, after string) {
		if before == "" || strings.Contains(withLF(text)+before+after, "\r") {
			return // a stray CR may join a new line end
		}
		got, err := replaceOnce(text, before, after)
		if err == nil && withLF(got) != strings.Replace(withLF(text), before, after, 1) {
			t.Errorf("it became %q", got)
		}
	})
}
