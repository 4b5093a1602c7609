package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"triggerfish/adapters/store"
	"triggerfish/config"
	"triggerfish/messages"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// words is a store that is one text.
type words string

func (w words) Dump(_ context.Context, out io.Writer, copyFiles func() error) error {
	if err := copyFiles(); err != nil {
		return err
	}
	_, err := io.WriteString(out, string(w))
	return err
}

func loadWords(dir string, dump io.Reader) error {
	text, err := io.ReadAll(dump)
	if err != nil {
		return err
	}
	return config.WriteFile(filepath.Join(dir, "words"), text)
}

func dirWith(t testing.TB, text string, names ...string) config.Dir {
	dir := config.Dir(t.TempDir())
	for _, name := range names {
		check(t, config.WriteFile(dir.Join(name), []byte(text)))
	}
	return dir
}

func packed(t testing.TB, dir config.Dir, store Store) []byte {
	written, err := Write(t.Context(), dir, store, messages.BackupOrder{Path: filepath.Join(t.TempDir(), "b")})
	check(t, err)
	data, err := os.ReadFile(written.Path)
	check(t, err)
	return data
}

func listing(t testing.TB, folder string) (all string) {
	check(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			info, _ := entry.Info()
			text, _ := os.ReadFile(path)
			target, _ := os.Readlink(path)
			all += fmt.Sprintln(path[len(folder):], info.Mode(), target, string(text))
		}
		return err
	}))
	return all
}

func TestFilesComeBackAsTheyWere(t *testing.T) {
	dir := dirWith(t, "text", "workspaces/a/run.sh", "workspaces/a/caf\xe9\n", "workspaces/a/"+strings.Repeat("long/", 60)+"f", "logs/log", "mine.yaml")
	check(t, os.Chmod(dir.Join("workspaces/a/run.sh"), 0o550))
	check(t, os.Symlink("../../nowhere", dir.Join("workspaces/a/link")))
	check(t, os.Symlink("mine.yaml", dir.File()))
	dump := strings.Repeat("x", 3*partBytes)
	into := dirWith(t, "")
	aside, err := Restore(t.Context(), into, bytes.NewReader(packed(t, dir, words(dump))), loadWords)
	check(t, err)
	if got, want := listing(t, into.Join("workspaces")), listing(t, dir.Join("workspaces")); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	if !strings.Contains(listing(t, into.Store()), dump) || !exists(into.File()) || exists(into.Join("logs")) || aside != "" || Interrupted(into) {
		t.Errorf("set aside %q, and restored %.500s", aside, listing(t, string(into)))
	}
}

func TestALinkSwappedInIsNotFollowed(t *testing.T) {
	dir := dirWith(t, "text", "workspaces/low/f", "workspaces/high/f")
	root, err := os.OpenRoot(dir.Join("workspaces"))
	check(t, err)
	defer root.Close()
	var out bytes.Buffer
	p := &packer{ctx: t.Context(), tar: tar.NewWriter(&out)}
	folder, _ := root.Lstat("low")
	file, _ := root.Lstat("low/f")
	for name, target := range map[string]string{"inside": "high", "outside": string(dir), "file": "high/f"} {
		check(t, root.Symlink(target, name))
		if a, b := p.addFolder(root, name, name, folder), p.addFile(root, name, name, file); a != errSwapped || b != errSwapped || out.Len() > 0 { //nolint:errorlint // never wrapped
			t.Errorf("%s: %v; %v", name, a, b)
		}
	}
}

func TestAKillAtAnyStepLeavesTheOldData(t *testing.T) {
	data := packed(t, dirWith(t, "new", "triggerfish.yaml", "TRIGGER.md", "workspaces/new"), words("new"))
	for done := range swap("", "") {
		dir := dirWith(t, "old", "triggerfish.yaml", "SPINE.md", "workspaces/old", "data/store/old")
		before := listing(t, string(dir))
		check(t, unpack(t.Context(), dir.Join(unpacked), bytes.NewReader(data), loadWords))
		for _, step := range swap(dir, dir.Join("aside"))[:done] {
			check(t, step())
		}
		if check(t, Undo(dir)); listing(t, string(dir)) != before {
			t.Errorf("after %d steps:\n%s", done, listing(t, string(dir)))
		}
	}
}

func TestEveryCutAndFlipIsNoticed(t *testing.T) {
	data := packed(t, dirWith(t, "text", "SPINE.md", "skills/a/SKILL.md"), words("dump"))
	content := func(file []byte) []byte {
		unzipped, err := gzip.NewReader(bytes.NewReader(file))
		check(t, err)
		all, _ := io.ReadAll(unzipped)
		return all
	}
	for i := range data {
		if _, err := Check(t.Context(), bytes.NewReader(data[:i])); err == nil {
			t.Errorf("a cut at %d passed", i)
		}
		flipped := slices.Clone(data)
		flipped[i] ^= 1
		if _, err := Check(t.Context(), bytes.NewReader(flipped)); err == nil && !bytes.Equal(content(flipped), content(data)) {
			t.Errorf("a flip at %d passed", i)
		}
	}
}

func zipped(plain []byte) *bytes.Reader {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Name = signature
	_, _ = w.Write(plain)
	_ = w.Close()
	return bytes.NewReader(out.Bytes())
}

func tarOf(t testing.TB, manifest string, entries ...tar.Header) []byte {
	var out bytes.Buffer
	p := &packer{tar: tar.NewWriter(&out)}
	check(t, p.add(manifestName, []byte(manifest)))
	for _, entry := range entries {
		check(t, p.tar.WriteHeader(&entry))
	}
	check(t, p.add(partPrefix+"1", nil))
	check(t, p.add(sumName, []byte("wrong")))
	return out.Bytes()
}

func TestAnAlteredOrNewerBackupIsRefused(t *testing.T) {
	const now = `{"format":1}`
	skills := tar.Header{Name: "skills", Typeflag: tar.TypeDir}
	for _, c := range []struct {
		want string
		tar  []byte
	}{
		{"newer", tarOf(t, `{"format":2}`)},
		{"newer", tarOf(t, fmt.Sprintf(`{"format":1,"store_format":%d}`, messages.StoreFormat+1))},
		{"checksum", tarOf(t, now, skills)},
		{"no place", tarOf(t, now, tar.Header{Name: "../out"})},
		{"no place", tarOf(t, now, tar.Header{Name: "data/gateway.token"})},
		{"no place", tarOf(t, now, skills, tar.Header{Name: "skills/../skills/a"})},
		{"no place", tarOf(t, now, tar.Header{Name: "skills", Typeflag: tar.TypeSymlink, Linkname: ".."})},
		{"no place", tarOf(t, now, skills, tar.Header{Name: "skills/a", Typeflag: tar.TypeLink, Linkname: "secrets.key"})},
		{"no place", tarOf(t, now, skills, tar.Header{Name: "skills/a", Typeflag: tar.TypeSymlink, Linkname: ".."}, tar.Header{Name: "skills/a/f"})},
	} {
		dir := dirWith(t, "old", "SPINE.md")
		before := listing(t, string(dir))
		if _, err := Restore(t.Context(), dir, zipped(c.tar), loadWords); !strings.Contains(fmt.Sprint(err), c.want) || listing(t, string(dir)) != before {
			t.Errorf("got %v, want %q and no change", err, c.want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(tarOf(f, `{"format":1}`, tar.Header{Name: "skills", Typeflag: tar.TypeDir}, tar.Header{Name: "skills/a"}))
	f.Fuzz(func(t *testing.T, plain []byte) {
		if _, err := Check(t.Context(), zipped(plain)); err == nil {
			t.Error("it passed without its checksum")
		}
	})
}

func BenchmarkHundredThousandEntries(b *testing.B) {
	dir := dirWith(b, "")
	kept, err := store.Open(dir.Store())
	check(b, err)
	defer kept.Close()
	for i := range uint64(100_000) {
		var text []byte
		for word := range uint64(50) {
			text = fmt.Appendf(text, "%09x ", (i*50+word)*2654435761%(1<<36))
		}
		kept.Later(messages.Write{Key: "entry/" + messages.Ordinal(i), Value: text})
	}
	check(b, kept.Save(b.Context()))
	data := packed(b, dir, kept)
	b.Run("backup", func(b *testing.B) {
		for b.Loop() {
			_, err := Write(b.Context(), dir, kept, messages.BackupOrder{Path: dir.Join("b"), Replace: true})
			check(b, err)
		}
	})
	b.Run("restore", func(b *testing.B) {
		for b.Loop() {
			_, err := Check(b.Context(), bytes.NewReader(data))
			check(b, err)
			_, err = Restore(b.Context(), dirWith(b, ""), bytes.NewReader(data), store.Load)
			check(b, err)
		}
	})
}
