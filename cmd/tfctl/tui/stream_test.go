package tui

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

const testWidth = 40

// streamed renders text that comes a few characters at a time. It also gives
// the largest end that had to be drawn again.
func streamed(text string) (lines []string, largest int) {
	var s stream
	for fragment := range slices.Chunk([]rune(text), 5) {
		for _, part := range s.add(string(fragment)) {
			lines = append(lines, part.lines(testWidth)...)
		}
		largest = max(largest, len(s.end))
	}
	return append(lines, s.rest().lines(testWidth)...), largest
}

func TestStreamingChangesNothingAndRedrawsLittle(t *testing.T) {
	for name, text := range map[string]string{
		"blocks":  strings.Repeat("# Title\n\nSome *words*.\n\n> quoted\n\n|a|b|\n|-|-|\n|1|2|\n\n", 500),
		"list":    strings.Repeat("- an item that is long enough to need a second line\n  - inner\n", 500),
		"listing": "Look:\n\n````go\n" + strings.Repeat("if a {\n\t*b* ```\n\n}\n", 1000) + "````\n\nDone.",
	} {
		lines, largest := streamed(text)
		if whole := (part{markdown: text}).lines(testWidth); !slices.Equal(lines, whole) {
			t.Errorf("%s: %d streamed lines differ from the %d of the whole", name, len(lines), len(whole))
		}
		if largest > 2*longBlock {
			t.Errorf("%s: %d bytes were redrawn", name, largest)
		}
	}
	lines, largest := streamed(strings.Repeat("word ", 5000))
	if words := strings.Count(strings.Join(lines, " "), "word"); words != 5000 || largest > 2*longLine {
		t.Errorf("one paragraph: %d words, and %d bytes redrawn", words, largest)
	}
}

func FuzzStreamPrintsOnlyStylesAndText(f *testing.F) {
	for _, seed := range []string{"&#27;[2J &#x202e;", "```\n\x1b[2J\n```", "|a|\n|-|\n|&#7;|", "[a](http://e.example/\u009b)", "> - " + strings.Repeat("日本", 50)} {
		f.Add(seed)
	}
	style := regexp.MustCompile(`\x1b\[[0-9;]*m`)
	f.Fuzz(func(t *testing.T, text string) {
		lines, _ := streamed(text)
		for _, line := range lines {
			if strings.ContainsAny(style.ReplaceAllString(line, ""), "\x1b\a\r\n\t\u009b\u202e") || ansi.StringWidth(line) > testWidth {
				t.Errorf("%q gave the line %q", text, line)
			}
		}
	})
}
