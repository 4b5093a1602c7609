package tui

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// Only an answer's unfinished end is drawn again and again, so these bounds on
// it keep the cost linear.
const (
	longBlock  = 512      // past this, a list or a listing is cut between lines
	longLine   = 2 << 10  // prose is cut between words
	longestEnd = 32 << 10 // anything is cut, a table or a line of code too
)

// part is a piece of an answer that can be rendered alone.
type part struct {
	markdown string
	joined   bool // it goes on with the block before it
}

func (p part) lines(width int) []string {
	switch {
	case strings.TrimSpace(p.markdown) == "":
		return nil
	case p.joined:
		return markdownLines(p.markdown, margin, width)
	}
	return append([]string{""}, markdownLines(p.markdown, margin, width)...)
}

// stream cuts growing Markdown into parts that later text will not change.
type stream struct {
	end    []byte
	line   int    // where the last line of end begins
	joined bool   // as in part
	blank  bool   // the line before the last is empty
	fence  string // that opened the listing which is under way
	listed bool   // that listing has a line
	nested bool   // and is inside a list
	parts  []part
}

func (s *stream) rest() part { return part{string(s.end), s.joined} }

// add takes a fragment, and returns the parts that it finished.
func (s *stream) add(text string) []part {
	s.parts = nil
	for _, r := range text {
		if len(s.end) == s.line && s.fence == "" && r != ' ' && r != '\t' && r != '\n' {
			s.beginLine(r)
		}
		s.end = utf8.AppendRune(s.end, r)
		switch {
		case r == '\n':
			s.endLine()
		case len(s.end) > longestEnd, r == ' ' && s.fence == "" && len(s.end)-s.line > longLine:
			s.cut(len(s.end), true)
		}
	}
	return s.parts
}

// beginLine looks at a line that is not indented, and so belongs to no list item above it.
func (s *stream) beginLine(first rune) {
	if s.blank || s.line > longBlock && strings.ContainsRune("-*+0123456789", first) || s.line > longLine && first != '|' {
		s.cut(s.line, !s.blank)
	}
}

func (s *stream) endLine() {
	line := s.end[s.line:]
	words := string(bytes.TrimSpace(line))
	switch {
	case s.fence == "":
		s.fence, s.listed, s.nested = fenceOf(words), false, line[0] == ' '
	case strings.HasPrefix(words, s.fence) && strings.Trim(words, s.fence[:1]) == "":
		s.fence = ""
	case words != "":
		if s.listed && !s.nested && s.line > longBlock {
			s.cut(s.line, true)
		}
		s.listed = true
	}
	s.line, s.blank = len(s.end), words == ""
}

func fenceOf(line string) string {
	for _, mark := range []string{"`", "~"} {
		info := strings.TrimLeft(line, mark)
		if fence := line[:len(line)-len(info)]; len(fence) >= 3 && len(fence) < longBlock && !strings.Contains(info, "`") {
			return fence
		}
	}
	return ""
}

// cut finishes the text before at. A listing that is under way is opened again.
func (s *stream) cut(at int, joined bool) {
	s.parts = append(s.parts, part{string(s.end[:at]), s.joined})
	var reopened []byte
	if s.fence != "" {
		reopened = []byte(s.fence + "\n")
	}
	s.end, s.line, s.joined, s.blank = append(reopened, s.end[at:]...), len(reopened), joined, false
}
