package channel

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func atMostBytes(limit int) func(string) bool { return func(s string) bool { return len(s) <= limit } }

func TestSplitCutsAtTheBestPlace(t *testing.T) {
	const family = "👩\u200d👩\u200d👧"
	for _, c := range []struct {
		text  string
		limit int
		want  []string
	}{
		{" \n\t", 9, []string{}},
		{"one two three\n\nfour\nfive six", 22, []string{"one two three", "four\nfive six"}},
		{"one two three\r\nfour five six", 22, []string{"one two three", "four five six"}},
		{"one two three four", 15, []string{"one two three", "four"}},
		{family + family + family, 45, []string{family + family, family}},
		{"```go\nfirst()\n  second()\n```\nend", 26, []string{"```go\nfirst()\n```", "```go\n  second()\n```\nend"}},
		{"~~~~md\n~~~\ninner\n~~~\n~~~~", 22, []string{"~~~~md\n~~~\ninner\n~~~~", "~~~~md\n~~~\n~~~~"}},
		{"- ```\n  aaaaaaaa\n  bbbbbbbb\n  ```", 24, []string{"- ```\n  aaaaaaaa\n  ```", "```\n  bbbbbbbb\n```"}},
		{"```\n0123456789\n```", 13, []string{"```\n01234\n```", "```\n56789\n```"}},
		{"aé b", 0, []string{"a", "é", "b"}},
	} {
		if got := Split(c.text, atMostBytes(c.limit)); got == nil || !slices.Equal(got, c.want) {
			t.Errorf("%q in %d\n got %q\nwant %q", c.text, c.limit, got, c.want)
		}
	}
}

func TestSplitAsksLittle(t *testing.T) {
	for _, unit := range []string{"word ", "x", "line\n", "```go\ncode\n```\n\n", "\u0301"} {
		for _, size := range []int{100, 1 << 20} {
			text, calls, asked := strings.Repeat(unit, size/len(unit)), 0, 0
			parts := Split(text, func(s string) bool {
				calls, asked = calls+1, asked+len(s)
				return len(s) <= 4096
			})
			if len(parts) == 1 && calls != 1 || asked > 10*size || len(parts) > 1+size/3000 {
				t.Errorf("%d bytes of %q: %d parts, %d calls on %d bytes", size, unit, len(parts), calls, asked)
			}
		}
	}
	if parts := Split(strings.Repeat("a ", 1<<19), nil); len(parts) != 1 {
		t.Errorf("%d parts with no limit", len(parts))
	}
}

// checkSplit holds that parts fit, and hold the text's characters in order.
func checkSplit(t rapid.TB, text string, fits func(string) bool) []string {
	parts := Split(text, fits)
	rest := []rune(strings.Join(strings.FieldsFunc(text, unicode.IsSpace), ""))
	for _, part := range parts {
		if strings.TrimSpace(part) == "" || !utf8.ValidString(part) || !fits(part) && utf8.RuneCountInString(part) > 1 {
			t.Fatalf("bad part %q in %q", part, parts)
		}
		for _, r := range part {
			if len(rest) > 0 && rest[0] == r {
				rest = rest[1:]
			}
		}
	}
	if len(rest) > 0 {
		t.Fatalf("%q is missing from %q", string(rest), parts)
	}
	return parts
}

func TestSplitLosesNothingWhateverFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bits := rapid.SampledFrom([]string{"a", "word", " ", "    ", "\n", "\r\n", "\n\n", "\n```", "\n````", "\n~~~", "\n- ```", "\n  ```", "😀", "e\u0301"})
		text := strings.Join(rapid.SliceOfN(bits, 0, 80).Draw(t, "text"), "")
		limit, odd := rapid.IntRange(0, 60).Draw(t, "limit"), rapid.IntRange(1, 20).Draw(t, "odd")
		checkSplit(t, text, func(s string) bool { return len(s) <= limit && len(s)%odd != 3 })
	})
}

func TestSplitKeepsCodeAsCode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		marker := rapid.SampledFrom([]string{"````", "~~~"}).Draw(t, "marker")
		code := "x" + rapid.StringMatching(`[a-c \n😀]{0,200}`).Draw(t, "code") + "\n```y"
		var got string
		for _, part := range checkSplit(t, marker+"go\n"+code+"\n"+marker, atMostBytes(rapid.IntRange(20, 90).Draw(t, "limit"))) {
			inner, opened := strings.CutPrefix(part, marker+"go\n")
			inner, closed := strings.CutSuffix(inner, "\n"+marker)
			if got += inner; !opened || !closed || strings.TrimSpace(inner) == "" {
				t.Fatalf("%q is no code block", part)
			}
		}
		if squeeze := strings.NewReplacer(" ", "", "\n", "").Replace; squeeze(got) != squeeze(code) {
			t.Fatalf("the code became %q", got)
		}
	})
}

func FuzzSplit(f *testing.F) {
	f.Add("intro\n\n1. ```go\n   a 😀 b\n   ```\n~~~\nopen", uint8(18))
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		checkSplit(t, strings.ToValidUTF8(text, "?"), atMostBytes(int(limit)))
	})
}

func BenchmarkSplit(b *testing.B) {
	text := strings.Repeat("Some words in a paragraph.\n\n```go\n"+strings.Repeat("x", 5000)+"\n```\n\n", 210)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Split(text, atMostBytes(4096))
	}
}
