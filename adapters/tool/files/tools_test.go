package files

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"triggerfish/messages"
)

func TestPages(t *testing.T) {
	for _, c := range []struct {
		file         string
		first, limit int
		want         string
	}{
		{"a\nb", 1, 0, "a\nb"},
		{"\ufeffa\r\nb", 1, 0, "a\nb"},
		{"\xff\xfea\x00\r\x00\n\x00b\x00", 1, 0, "a\nb"},
		{"a\nb\nc\n", 2, 1, "b\n\n[Lines 2 to 2. There is more: continue with offset=3.]"},
		{"a" + strings.Repeat("é", pageBytes/2), 2, 0, "é"},
		{"a" + strings.Repeat("é", 5000) + "\xffb", 1, 0, "a" + strings.Repeat("é", 5000) + "\ufffdb" + notUTF8},
		{"M\xfcller\nb", 1, 1, "M\ufffdller\n" + notUTF8 + "\n[Lines 1 to 1. There is more: continue with offset=2.]"},
		{"a\ufffd", 1, 0, "a\ufffd"},
		{"", 1, 0, "[The file is empty.]"},
		{"a\n", 5, 0, "offset 5 is past the last line, which is 1"},
		{"a\x00", 1, 0, errBinary.Error()},
	} {
		got, err := page(t.Context(), strings.NewReader(c.file), readArgs{Offset: c.first, Limit: c.limit}, pageBytes)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%.20q from %d: got %.80q, want %q", c.file, c.first, got, c.want)
		}
	}
}

func TestFollowingTheNotesReadsAWholeFileInLittleRoom(t *testing.T) {
	w, caller := newWorld(t), owner(messages.Internal)
	caller.Room = 2048
	text := "a\n" + strings.Repeat("é\xff", 20_000) + "\n" + strings.Repeat("b\n", 2000) + "the end"
	w.put("notes/long", text)
	var read strings.Builder
	for offset, skip, more := 1, 0, true; more; {
		got := w.run(caller, "read_file", object{"path": "~/notes/long", "offset": offset, "skip": skip}).Text
		if len(got) > caller.Room || read.Len() > 2*len(text) {
			t.Fatalf("a page of %d bytes, after %d", len(got), read.Len())
		}
		body, notes, _ := strings.Cut(got, "\n[")
		read.WriteString(body)
		_, notes, more = strings.Cut(notes, "continue with ")
		skip = 0
		_, _ = fmt.Sscanf(notes, "offset=%d and skip=%d", &offset, &skip)
	}
	if want := strings.ToValidUTF8(text, "\ufffd"); read.String() != want {
		t.Errorf("read %d bytes, want %d", read.Len(), len(want))
	}
}

func TestEdits(t *testing.T) {
	const refused = ""
	for _, c := range [][4]string{
		{"\ufeffa\r\nb\r\nc\r\n", "a\nb", "x\ny", "\ufeffx\r\ny\r\nc\r\n"},
		{"a\nb\r\nc\nd\n", "\nc", "\nx", "a\nb\nx\nd\n"},
		{"\xff\xfea\x00b\x00", "b", "é", "\xff\xfea\x00\xe9\x00"},
		{"caf\xe9 a1", "a1", "b", "caf\xe9 b"},
		{"caf\xe9 a1", "a1", "é", refused},
		{"aaa", "aa", "b", refused},
		{"a", "b", "c", refused},
		{"a\x00", "a", "b", refused},
	} {
		if got, err := edited([]byte(c[0]), c[1], c[2]); string(got) != c[3] || (err != nil) != (c[3] == refused) {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
}

func TestWriteKeepsTheModeAndMakesNoLowerFolder(t *testing.T) {
	w := newWorld(t)
	w.put("shared/run", "old")
	w.check(os.Chmod(w.at("shared/run"), 0o750))
	before, err := os.Stat(w.at("shared/run"))
	w.check(err)
	w.run(owner(messages.Public), "write_file", object{"path": "~/shared/run", "content": "new"})
	if after, err := os.Stat(w.at("shared/run")); err != nil || after.Mode() != before.Mode() {
		t.Errorf("the mode changed: %v, %v", after, err)
	}
	if _, err := w.plan(owner(messages.Restricted), "write_file", object{"path": "~/shared/the-secret/a.key", "content": ""}).Run(t.Context()); err == nil {
		t.Error("a RESTRICTED session named a PUBLIC folder")
	}
}

func TestWriteRefusesTheNameOfAFolder(t *testing.T) {
	w := newWorld(t)
	for _, path := range []string{"reports/", "reports/.", "reports/2026/.."} {
		_, err := w.tools["write_file"].Plan(t.Context(), owner(messages.Public), `{"path":"`+path+`","content":""}`)
		if err == nil || !strings.Contains(err.Error(), "names a folder") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestListingsDoNotChangeWithWhatTheyHide(t *testing.T) {
	w := newWorld(t)
	w.put("shared/a.txt", "one\nthe Word\n")
	w.put(workspace+"public/a.txt", "word")
	look := func(level messages.Level) (all string) {
		for _, path := range []string{".", "~/shared"} {
			all += w.run(owner(messages.Public), "list_directory", object{"path": path, "level": level}).Text
			all += w.run(owner(messages.Public), "search_files", object{"path": path, "level": level, "pattern": "*.{txt,key}"}).Text
			all += w.run(owner(messages.Public), "search_files", object{"path": path, "level": level, "pattern": "word", "content_search": true}).Text
		}
		return all
	}
	before := look(messages.Internal)
	w.put("shared/b.key", "word")
	w.put(workspace+"confidential/c.txt", "word")
	if after := look(messages.Internal); after != before || !strings.Contains(after, "~/shared/a.txt:2: the Word") {
		t.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	if all := look(messages.Restricted); strings.Count(all, "b.key") != 3 || strings.Count(all, "c.txt") != 3 {
		t.Errorf("level shows too little:\n%s", all)
	}
	if got := w.plan(owner(messages.Public), "list_directory", object{"path": ".", "level": "internal"}).Access.Reads.Level; got != messages.Internal {
		t.Errorf("level raises to %s", got)
	}
}

func TestTrustMarks(t *testing.T) {
	w := newWorld(t)
	clean, tainted := owner(messages.Public), owner(messages.Public)
	tainted.Label.Untrusted = true
	expect := func(want bool) {
		t.Helper()
		for tool, args := range map[string]object{
			"read_file": {"path": "a"}, "list_directory": {"path": "."}, "edit_file": {"path": "a", "old_text": "x", "new_text": "x"},
			"search_files": {"path": ".", "pattern": "x", "content_search": true},
		} {
			if got := w.run(clean, tool, args).Label.Untrusted; got != want {
				t.Errorf("%s: untrusted is %v", tool, got)
			}
		}
	}
	w.run(tainted, "write_file", object{"path": "a", "content": "x"})
	expect(true)
	w.run(clean, "write_file", object{"path": "a", "content": "x"})
	expect(false)
}

func TestSpill(t *testing.T) {
	w := newWorld(t)
	caller := owner(messages.Confidential)
	caller.Label.Untrusted = true
	folder := workspace + "confidential/" + spillFolder
	for i := range maxSpills {
		w.put(fmt.Sprintf("%s/20000101-000000.%d.txt", folder, i), "")
	}
	path, err := w.Spill(t.Context(), caller, "long")
	w.check(err)
	if got := w.run(owner(messages.Restricted), "read_file", object{"path": path}); got.Text != "long" || !got.Label.Untrusted {
		t.Errorf("read back %+v", got)
	}
	if kept, err := os.ReadDir(w.at(folder)); len(kept) != maxSpills {
		t.Errorf("%d are kept (%v)", len(kept), err)
	}
	caller.Role = messages.Guest
	if _, err := w.Spill(t.Context(), caller, "long"); err == nil {
		t.Error("a guest wrote to the workspace")
	}
}

func BenchmarkTools(b *testing.B) {
	const line = "The quick brown fox jumps over the lazy dog.\n"
	for _, size := range []int{50, 500} {
		w := newWorld(b)
		w.put("notes/long", strings.Repeat(line, size*100))
		for i := range size {
			w.put(fmt.Sprintf("shared/%d.txt", i), strings.Repeat(line, 100))
		}
		for tool, args := range map[string]object{
			"read_file": {"path": "~/notes/long", "offset": size * 100}, "list_directory": {"path": "~/shared"},
			"search_files": {"path": "~/shared", "pattern": "cat", "content_search": true},
		} {
			b.Run(fmt.Sprintf("%s/%d", tool, size), func(b *testing.B) {
				for b.Loop() {
					w.run(owner(messages.Public), tool, args)
				}
			})
		}
	}
}
