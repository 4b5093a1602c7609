package scan

import (
	"bytes"
	"path"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// decode reads UTF-8, or UTF-16 with a byte order mark. Bytes that are neither become U+FFFD.
func decode(data []byte) string {
	data, _, _ = transform.Bytes(encoding.BOMOverride(encoding.UTF8.NewDecoder()), data) // replaces, never fails
	text := strings.ReplaceAll(string(data), "\x00", "")                                 // as shells do; it also reads UTF-16 that has no mark
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// isBinary goes by the share of undecodable bytes, so that a stray one excuses nothing.
func isBinary(name, text string) bool {
	return !strings.EqualFold(path.Ext(name), ".md") && strings.Count(text, "\uFFFD") > len(text)/50
}

// flatText is a file as the patterns see it: in lower case and plain letters, with
// single spaces, nothing invisible, and each continued command on one line.
type flatText struct {
	text   string
	starts []int // where each of the file's lines begins in text
}

func (f flatText) lineAt(offset int) int { return sort.SearchInts(f.starts, offset+1) }

func flatten(text string) flatText {
	out := make([]byte, 0, len(text)+1)
	var starts []int
	for line := range strings.Lines(text) {
		start := len(out)
		starts = append(starts, start)
		out = appendPlain(out, line)
		out = endLine(out, start)
	}
	return flatText{string(out), starts}
}

func appendPlain(out []byte, line string) []byte {
	for i, r := range line {
		switch {
		case r > ' ' && r < unicode.MaxASCII:
			out = append(out, byte(unicode.ToLower(r)))
		case unicode.IsSpace(r):
			if len(out) > 0 && out[len(out)-1] > ' ' {
				out = append(out, ' ')
			}
		case r == utf8.RuneError:
			out = append(out, '?')
		case r < ' ' || isInvisible(r):
		case r == '‘' || r == '’':
			out = append(out, '\'')
		case r == '“' || r == '”':
			out = append(out, '"')
		default:
			if parts := norm.NFKD.PropertiesString(line[i:]).Decomposition(); len(parts) > 0 && parts[0] < utf8.RuneSelf {
				r = rune(parts[0]) // a wide, bold or accented letter
			}
			out = utf8.AppendRune(out, unicode.ToLower(r))
		}
	}
	return out
}

// endLine closes the line that begins at start, unless a shell would read on.
func endLine(out []byte, start int) []byte {
	line := bytes.TrimSuffix(out[start:], []byte(" "))
	out = out[:start+len(line)]
	ends := func(suffix string) bool { return bytes.HasSuffix(line, []byte(suffix)) }
	switch {
	case ends(`\`), ends(" ^"), ends(" `"):
		return out[:len(out)-1]
	case ends("|") && line[0] == '|':
		blankCellBorders(line)
	case ends("|"), ends("&&"), ends("("):
		return append(out, ' ')
	}
	return append(out, '\n')
}

// blankCellBorders keeps the borders in a Markdown table's row from reading as pipes.
func blankCellBorders(row []byte) {
	inCode := false
	for i, c := range row {
		switch {
		case c == '`':
			inCode = !inCode
		case c == '|' && !inCode && (i == 0 || row[i-1] != '\\'):
			row[i] = '\n'
		}
	}
}
