package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"triggerfish/messages"
)

// pageBytes bounds the text of one result, but for a closing note.
const pageBytes = 32_000

var errBinary = errors.New("it is a binary file, and only text can be read or edited; convert it to text first")

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitzero"`
	Limit  int    `json:"limit,omitzero"`
}

// Read plans a call that reveals a file. If the gate allows it, use gets the
// file's bytes and returns the text of the result.
func (f *Files) Read(caller messages.Caller, path string, use func(context.Context, io.Reader) (string, error)) (messages.Plan, error) {
	places, err := f.locate(caller, path)
	if err != nil {
		return messages.Plan{}, err
	}
	p := nearest(places)
	return p.plan(p.reading(), func(ctx context.Context) (messages.Result, error) {
		dir, err := openFolder(filepath.Dir(p.path), nil)
		if err != nil {
			return messages.Result{}, err
		}
		defer release(dir)
		file, marked, err := f.snapshot(p.atlas, dir, p.path)
		if err != nil {
			return messages.Result{}, err
		}
		defer release(file)
		text, err := use(ctx, file)
		return messages.Result{Text: text, Label: messages.Label{Untrusted: marked}}, err
	}), nil
}

func (f *Files) planRead(_ context.Context, caller messages.Caller, args readArgs) (messages.Plan, error) {
	if args.Offset < 0 || args.Limit < 0 {
		return messages.Plan{}, errors.New("offset and limit cannot be negative; the first line is 1")
	}
	return f.Read(caller, args.Path, func(ctx context.Context, file io.Reader) (string, error) {
		return page(ctx, file, max(args.Offset, 1), args.Limit)
	})
}

// decoded gives a file's text as UTF-8 without a byte order mark.
func decoded(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(sparing{unicode.UTF8.NewDecoder()}))
}

// sparing copies valid UTF-8, and leaves only the rest to a decoder that goes byte by byte.
type sparing struct{ transform.Transformer }

func (s sparing) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if len(src) <= len(dst) && utf8.Valid(src) {
		return copy(dst, src), len(src), nil
	}
	return s.Transformer.Transform(dst, src, atEOF)
}

func isBinary(text []byte) bool { return bytes.IndexByte(text, 0) >= 0 }

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// page returns the lines from first on, as many as limit and a page allow.
func page(ctx context.Context, file io.Reader, first, limit int) (string, error) {
	lines := bufio.NewScanner(decoded(file))
	lines.Split(splitLines)
	var out strings.Builder
	n := 0
	for lines.Scan() {
		line := lines.Bytes()
		switch n++; {
		case ctx.Err() != nil:
			return "", ctx.Err()
		case n < first:
		case out.Len()+len(line) > pageBytes || limit > 0 && n-first == limit:
			return fmt.Sprintf("%s\n[Lines %d to %d. There is more: continue with offset=%d.]", withLF(out.String()), first, n-1, n), nil
		case isBinary(line):
			return "", errBinary
		default:
			out.Write(line)
		}
	}
	switch {
	case lines.Err() != nil:
		return "", lines.Err()
	case n == 0:
		return "[The file is empty.]", nil
	case n < first:
		return "", fmt.Errorf("offset %d is past the last line, which is %d", first, n)
	}
	return withLF(out.String()), nil
}

// splitLines keeps line ends, and counts a line that is longer than a page as several.
func splitLines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexByte(data[:min(len(data), pageBytes)], '\n') + 1
	switch {
	case end > 0:
	case len(data) > pageBytes:
		end = runeStart(data, pageBytes)
	case atEOF && len(data) > 0:
		end = len(data)
	default:
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// runeStart moves i back to where a character begins.
func runeStart(text []byte, i int) int {
	for range utf8.UTFMax - 1 {
		if i > 0 && i < len(text) && !utf8.RuneStart(text[i]) {
			i--
		}
	}
	return i
}
