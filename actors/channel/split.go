package channel

import (
	"regexp"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

const (
	// firstWindow is how many bytes are tried first, so a shorter text costs one call of fits.
	firstWindow = 8 << 10
	// maxInfo bounds the info string that is repeated when a fence is reopened.
	maxInfo = 200
)

// Split cuts Markdown into parts that each fit: between paragraphs where it can,
// else between lines, words or characters. A code block that is cut is closed
// and reopened. Only white space at a cut is dropped, and no part is blank. A nil
// fits is no limit; a character that fits nowhere becomes a part of its own.
func Split(markdown string, fits func(string) bool) []string {
	parts := []string{}
	if strings.TrimSpace(markdown) == "" {
		return parts
	}
	if fits == nil || len(markdown) <= firstWindow && fits(markdown) {
		return append(parts, markdown)
	}
	fenced := splitter{text: markdown, fences: findFences(markdown), fits: fits}
	bare := splitter{text: markdown, fits: fits}
	window := min(firstWindow, len(markdown)/2+1)
	for start := fenced.skipSpace(0); start < len(markdown); {
		next := fenced.longest(start, window)
		if next.end == 0 { // there is no room for fences
			next = bare.longest(start, 1)
		}
		if next.end == 0 {
			next = bare.cut(start, 1)
		}
		if next.text != "" {
			parts = append(parts, next.text)
		}
		start, window = fenced.skipSpace(next.end), next.end-start
	}
	return parts
}

type splitter struct {
	text   string
	fences []fence
	fits   func(string) bool
}

// piece is a part, and the offset at which the next begins. Its text is empty
// if it covers only white space.
type piece struct {
	text string
	end  int
}

// longest doubles a window and then bisects it, to within an eighth. It returns
// only a piece that fits has passed, since a shorter text may render longer.
func (s splitter) longest(start, window int) (best piece) {
	var refused piece
	low, high := 0, 0
	for {
		if p := s.cut(start, window); p != refused && (p == best || p.text == "" || s.fits(p.text)) {
			best, low = p, window
		} else {
			refused, high = p, window
		}
		switch {
		case best.end == len(s.text), high > 0 && high-low <= max(1, low/8):
			return best
		case high == 0:
			window *= 2
		default:
			window = (low + high) / 2
		}
	}
}

// cut makes the piece that ends at the best place within a window.
func (s splitter) cut(start, window int) piece {
	end := start + boundary(s.text[start:], window)
	if f := s.fenceAround(end); f != nil { // leave no empty block on either side
		switch {
		case end >= f.codeEnd:
			end = f.end
		case end <= f.code && start < f.start:
			end = f.start
		case end <= f.code:
			end = f.code + boundary(s.text[f.code:f.codeEnd], window)
			if end == f.codeEnd {
				end = f.end
			}
		}
	}
	text, first, last := s.text[start:end], s.fenceAround(start), s.fenceAround(end)
	if strings.TrimSpace(text) == "" {
		return piece{end: end}
	}
	if first != nil && start < first.codeEnd {
		// Out of its list, the block's own closing fence may be indented too far to count.
		if end > first.closer {
			text = s.text[start:first.closer] + strings.TrimLeft(s.text[first.closer:end], " \t")
		}
		if start >= first.body {
			text = first.marker + first.info + "\n" + text
		}
	}
	switch last {
	case nil:
		return piece{strings.TrimRightFunc(text, unicode.IsSpace), end}
	case first:
		return piece{strings.TrimSuffix(text, "\n") + "\n" + last.marker, end}
	}
	return piece{strings.TrimSuffix(text, "\n") + "\n" + strings.Repeat(" ", last.indent) + last.marker, end}
}

// boundary is the best length, up to window, at which to cut text. It is at least one rune.
func boundary(text string, window int) int {
	if len(text) <= window {
		return len(text)
	}
	head := text[:window]
	for _, gap := range []string{"\n\n", "\n\r\n", "\n"} {
		if at := strings.LastIndex(head, gap); at >= window/2 {
			return at + len(gap)
		}
	}
	for at := window; at > 0; {
		// A word that is moved to the start of a line must not become a fence.
		at = strings.LastIndexAny(head[:at], " \t\n")
		if at > 0 && (head[at] == '\n' || !strings.HasPrefix(text[at+1:], "```") && !strings.HasPrefix(text[at+1:], "~~~")) {
			return at + 1
		}
	}
	length := 0
	for clusters := uniseg.NewGraphemes(text[:min(len(text), window+utf8.UTFMax)]); clusters.Next(); {
		if _, end := clusters.Positions(); end <= window {
			length = end
		}
	}
	if length > 0 {
		return length
	}
	for { // one cluster is larger than the window
		_, size := utf8.DecodeRuneInString(text[length:])
		if length > 0 && length+size > window {
			return length
		}
		length += size
	}
}

// skipSpace is where the next part begins. White space counts only in code.
func (s splitter) skipSpace(at int) int {
	if f := s.fenceAround(at); f != nil && at < f.codeEnd {
		return at
	}
	return len(s.text) - len(strings.TrimLeftFunc(s.text[at:], unicode.IsSpace))
}

// fence is a fenced code block that is not blank, by its offsets.
type fence struct {
	start, body   int // of the opening line, and of the next
	code, codeEnd int // of the body without the white space around it
	closer, end   int // of the closing line
	indent        int
	marker, info  string
}

// fenceAround finds the block that a cut at this offset would divide.
func (s splitter) fenceAround(at int) *fence {
	i := sort.Search(len(s.fences), func(i int) bool { return s.fences[i].end > at })
	if i < len(s.fences) && s.fences[i].start < at {
		return &s.fences[i]
	}
	return nil
}

var fenceLine = regexp.MustCompile("^([ \t]*(?:[-+*] +|[0-9]+[.)] +)?)(```+|~~~+)(.*)")

func findFences(text string) (fences []fence) {
	var open *fence
	finish := func(closer, end int) {
		body := text[open.body:closer]
		open.code = closer - len(strings.TrimLeftFunc(body, unicode.IsSpace))
		open.codeEnd = open.body + len(strings.TrimRightFunc(body, unicode.IsSpace))
		if open.closer, open.end = closer, end; open.code < open.codeEnd && open.indent+len(open.marker) <= maxInfo {
			fences = append(fences, *open)
		}
		open = nil
	}
	end := 0
	for line := range strings.Lines(text) {
		start := end
		end += len(line)
		match := fenceLine.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		prefix, marker, info := match[1], match[2], strings.TrimRight(match[3], " \t\r")
		switch {
		case open == nil && (marker[0] == '~' || !strings.Contains(info, "`")):
			open = &fence{start: start, body: end, indent: len(prefix), marker: marker}
			if len(info) <= maxInfo {
				open.info = info
			}
		case open != nil && strings.HasPrefix(marker, open.marker) && info == "" && strings.TrimSpace(prefix) == "" && len(prefix) < open.indent+4:
			finish(start, end)
		}
	}
	if open != nil {
		finish(end, end)
	}
	return fences
}
