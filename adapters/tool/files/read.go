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

// noteBytes is the room that the notes after a page may need.
const noteBytes = 400

const notUTF8 = "\n[The file is not valid UTF-8: it may be in an older encoding, such as Windows-1252. " +
	"Each \ufffd stands for bytes that could not be read; convert the file to UTF-8 to see them.]"

var errBinary = errors.New("it is a binary file, and only text can be read or edited; convert it to text first")

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitzero"`
	Limit  int    `json:"limit,omitzero"`
	Skip   int    `json:"skip,omitzero"` // bytes of the first line; a note tells the model when to pass it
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
	if args.Offset < 0 || args.Limit < 0 || args.Skip < 0 {
		return messages.Plan{}, errors.New("offset, limit and skip cannot be negative; the first line is 1")
	}
	size := pageBytes
	if caller.Room > 0 { // a page that is cut afterwards loses the note on how to go on
		size = min(size, caller.Room-noteBytes)
	}
	return f.Read(caller, args.Path, func(ctx context.Context, file io.Reader) (string, error) {
		return page(ctx, file, args, size)
	})
}

// decoded drops a byte order mark, and turns UTF-16 that has one into UTF-8. Other bytes come as they are.
func decoded(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

func isBinary(text []byte) bool { return bytes.IndexByte(text, 0) >= 0 }

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// page returns the lines that args name, as many as fit in size bytes, or else the beginning of one.
func page(ctx context.Context, file io.Reader, args readArgs, size int) (string, error) {
	lines := bufio.NewScanner(decoded(file))
	lines.Split(splitLines)
	var out strings.Builder
	n, first, warning := 0, max(args.Offset, 1), ""
	for lines.Scan() {
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		if n++; n < first {
			continue
		}
		line, from := bytes.ToValidUTF8(lines.Bytes(), []byte("\ufffd")), 0
		if n == first {
			from = runeStart(line, min(args.Skip, len(line)))
		}
		if n > first && (out.Len()+len(line) > size || n-first == args.Limit) {
			return fmt.Sprintf("%s%s\n[Lines %d to %d. There is more: continue with offset=%d.]", withLF(out.String()), warning, first, n-1, n), nil
		}
		if isBinary(line) {
			return "", errBinary
		}
		if !utf8.Valid(lines.Bytes()) {
			warning = notUTF8
		}
		if len(line)-from > size {
			end := runeStart(line, from+size)
			return fmt.Sprintf("%s%s\n[Part of line %d. There is more: continue with offset=%d and skip=%d.]", line[from:end], warning, n, n, end), nil
		}
		out.Write(line[from:])
	}
	switch {
	case lines.Err() != nil:
		return "", lines.Err()
	case n == 0:
		return "[The file is empty.]", nil
	case n < first:
		return "", fmt.Errorf("offset %d is past the last line, which is %d", first, n)
	}
	return withLF(out.String()) + warning, nil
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
