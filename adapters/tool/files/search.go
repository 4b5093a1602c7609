package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"triggerfish/messages"
)

const (
	searchTime      = 20 * time.Second
	maxPatternBytes = 1000
	maxSearchLine   = 16 << 20
	excerptBytes    = 240
	sniffBytes      = 4096
)

// clutter are folders that are searched only when the path names them.
var clutter = [...]string{".git", "node_modules", spillFolder}

// unglob makes a glob that matches just the text.
var unglob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

type searchArgs struct {
	Path    string         `json:"path"`
	Pattern string         `json:"pattern"`
	Content bool           `json:"content_search,omitzero"`
	Level   messages.Level `json:"level,omitzero" jsonschema:"raise the session to see more"`
}

// search is one walk through a tree. It follows no link.
type search struct {
	*report
	searchArgs          // Pattern is folded
	globs      []string // a name is found if it matches any
	deadline   time.Time
	buffer     []byte
}

func (f *Files) planSearch(_ context.Context, caller messages.Caller, args searchArgs) (messages.Plan, error) {
	if args.Pattern == "" || len(args.Pattern) > maxPatternBytes || strings.Contains(args.Pattern, "\n") {
		return messages.Plan{}, fmt.Errorf("pattern must be one line of 1 to %d bytes", maxPatternBytes)
	}
	args.Pattern = string(fold([]byte(args.Pattern)))
	// Brackets and braces are common in names, so a glob counts as plain text too.
	s := &search{searchArgs: args, globs: []string{"**/*" + unglob.Replace(args.Pattern) + "*"}}
	switch {
	case args.Content || !strings.ContainsAny(args.Pattern, "*?[{"):
	case doublestar.ValidatePattern(args.Pattern) && strings.Count(args.Pattern, "{") <= 3:
		s.globs = append(s.globs, "**/"+strings.TrimPrefix(args.Pattern, "./"))
	case strings.Contains(args.Pattern, "*"):
		return messages.Plan{}, errors.New("pattern is not a glob such as *.md: close each [ and {, and use at most three {")
	}
	return f.planReport(caller, args.Path, args.Level, func(ctx context.Context, r *report, p place) error {
		if s.report != r {
			s.report, s.deadline, s.buffer = r, time.Now().Add(searchTime), make([]byte, 64<<10)
		}
		return cmp.Or(s.start(ctx, p), ctx.Err())
	})
}

// fold removes differences of letter case, and of how an accent is encoded.
func fold(text []byte) []byte {
	lower := bytes.ToLower(norm.NFC.Bytes(text))
	if finalSigma := []byte("ς"); bytes.Contains(lower, finalSigma) {
		return bytes.ReplaceAll(lower, finalSigma, []byte("σ"))
	}
	return lower
}

func (s *search) matches(name string) bool {
	name = string(fold([]byte(name)))
	return slices.ContainsFunc(s.globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}

func isWrongKind(err error) bool { return errors.Is(err, errNotFolder) }

func (s *search) start(ctx context.Context, p place) error {
	dir, err := openFolder(p.path, nil)
	if isWrongKind(err) && s.Content {
		if dir, err = openFolder(filepath.Dir(p.path), nil); err != nil {
			return err
		}
		defer release(dir)
		if s.covered("") {
			return nil
		}
		return s.grep(ctx, dir, entry{class: p.class, path: p.path}, "")
	}
	if err != nil {
		return err
	}
	defer release(dir)
	return s.walk(ctx, dir, p.path, "")
}

func (s *search) over(ctx context.Context) bool {
	if s.note == "" && time.Now().After(s.deadline) {
		s.note = fmt.Sprintf("Stopped after %s. Search a deeper path.", searchTime)
	}
	return s.note != "" || ctx.Err() != nil
}

// walk searches dir, which is at folder on disk and at under in the search.
func (s *search) walk(ctx context.Context, dir *os.Root, folder, under string) error {
	entries, err := s.entries(dir, folder)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if s.over(ctx) {
			break
		}
		if err := s.visit(ctx, dir, e, path.Join(under, e.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) visit(ctx context.Context, dir *os.Root, e entry, name string) error {
	switch {
	case s.Content && e.Type().IsRegular() && !s.covered(name):
		if s.grep(ctx, dir, e, name) != nil {
			return s.addName(e, s.spell(name)+": could not be searched")
		}
	case !s.Content && s.matches(name) && !s.covered(name):
		if err := s.addName(e, s.spell(name)); err != nil {
			return err
		}
	}
	if !e.IsDir() || slices.Contains(clutter[:], e.Name()) {
		return nil
	}
	sub, err := enter(dir, e.Name())
	if err != nil {
		return s.addName(e, s.spell(name)+": could not be opened")
	}
	defer release(sub)
	// The folder's name is part of each result from inside it.
	before := s.text.Len()
	if err := s.walk(ctx, sub, e.path, name); err != nil || s.text.Len() == before {
		return err
	}
	marked, err := s.files.marked(e.path)
	s.untrusted = s.untrusted || marked
	return err
}

// spell gives a path that read_file takes.
func (s *search) spell(name string) string {
	return printable(path.Join(filepath.ToSlash(s.Path), name))
}

func (s *search) grep(ctx context.Context, dir *os.Root, e entry, name string) error {
	file, marked, err := s.files.snapshot(s.atlas, dir, e.path)
	if err != nil {
		return err
	}
	defer release(file)
	return s.scan(ctx, file, func(line int, excerpt []byte) {
		s.add(fmt.Sprintf("%s:%d: %s", s.spell(name), line, excerpt), marked || e.Untrusted)
	})
}

// scan tests many lines at once, and looks at single ones only where it will find something.
func (s *search) scan(ctx context.Context, file io.Reader, found func(line int, excerpt []byte)) error {
	text := bufio.NewReaderSize(decoded(file), sniffBytes)
	if head, err := text.Peek(sniffBytes); err != nil && !errors.Is(err, io.EOF) {
		return err
	} else if beginsAsBinary(head) {
		return nil
	}
	blocks := bufio.NewScanner(filled{text})
	blocks.Buffer(s.buffer, maxSearchLine)
	blocks.Split(splitBlocks)
	needle, n := []byte(s.Pattern), 1
	for !s.over(ctx) && blocks.Scan() {
		if !bytes.Contains(fold(blocks.Bytes()), needle) {
			n += bytes.Count(blocks.Bytes(), []byte{'\n'})
			continue
		}
		for line := range bytes.Lines(blocks.Bytes()) {
			if s.note == "" && bytes.Contains(fold(line), needle) {
				found(n, excerpt(line, needle))
			}
			n += bytes.Count(line, []byte{'\n'})
		}
	}
	return blocks.Err()
}

// beginsAsBinary wants more than a NUL, since a crash or a rotation leaves runs of those in a log.
func beginsAsBinary(head []byte) bool {
	return isBinary(head) && slices.ContainsFunc(head, func(b byte) bool { return b > 0 && b < '\a' || b > '\r' && b < '\x1b' })
}

// excerpt is the part of a line around the needle.
func excerpt(line, needle []byte) []byte {
	// Beforehand, since these would shift the folded line against the one that is quoted.
	line = norm.NFC.Bytes(bytes.ToValidUTF8(bytes.ReplaceAll(line, []byte{0}, nil), []byte("\ufffd")))
	from := runeStart(line, min(max(0, bytes.Index(fold(line), needle)-excerptBytes/3), len(line)))
	return bytes.TrimSpace(line[from:runeStart(line, min(from+excerptBytes, len(line)))])
}

// splitBlocks takes all the whole lines that are at hand. A run of NULs, which
// may be longer than any line, is taken as it comes.
func splitBlocks(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.LastIndexByte(data, '\n') + 1
	switch {
	case atEOF:
		end = len(data)
	case end == 0:
		end = bytes.LastIndexByte(data, 0) + 1
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// filled reads as much as is asked for. A Scanner looks through its whole
// buffer after each read, which small reads would make quadratic on a long line.
type filled struct{ io.Reader }

func (f filled) Read(p []byte) (int, error) {
	n, err := io.ReadFull(f.Reader, p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}
