package files

import (
	"strings"
	"testing"

	"triggerfish/messages"
)

func (w *world) found(pattern string, content bool) string {
	w.t.Helper()
	return w.run(owner(messages.Restricted), "search_files", object{"path": "~/notes", "pattern": pattern, "content_search": content}).Text
}

func TestSearchGoesOnPastNULsInText(t *testing.T) {
	w := newWorld(t)
	w.put("notes/a.log", "ERROR one\n\x00\x00ERROR two\n")
	w.put("notes/b.log", strings.Repeat("fine\n", 20_000)+strings.Repeat("\x00", maxSearchLine+1)+"\nERROR three")
	w.put("notes/c.png", "\x89PNG\r\n\x1a\n\x00\x00\x00\rERROR")
	const want = "~/notes/a.log:1: ERROR one\n~/notes/a.log:2: ERROR two\n~/notes/b.log:20002: ERROR three"
	if got := w.found("error", true); got != want {
		t.Errorf("got %.300q", got)
	}
}

func TestSearchFindsWhatAPersonWouldType(t *testing.T) {
	w := newWorld(t)
	typed := map[string]string{
		"Invoice [final].txt": "Invoice [final].txt", "[draft": "a [draft] b", "a{1,2}": "a{1,2}.md",
		"résumé": "Re\u0301sume\u0301.txt", "cafe\u0301": "café", "οδος": "ΟΔΟΣ",
	}
	for _, name := range typed {
		w.put("notes/"+name, strings.Repeat("e\u0301", 1000)+" "+name+"!")
	}
	for pattern, name := range typed {
		if got := w.found(pattern, false); got != "~/notes/"+name {
			t.Errorf("the name %q: got %q", pattern, got)
		}
		if got := w.found(pattern, true); !strings.HasPrefix(got, "~/notes/"+name+":1: ") || !strings.HasSuffix(got, "!") {
			t.Errorf("the text %q: got %q", pattern, got)
		}
	}
	if got := w.found("*.m[cd]", false); got != "~/notes/a{1,2}.md" {
		t.Errorf("a glob: got %q", got)
	}
}
