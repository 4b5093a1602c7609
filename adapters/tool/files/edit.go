package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"triggerfish/messages"
)

const maxEditBytes = 64 << 20

type editArgs struct {
	Path    string `json:"path"`
	OldText string `json:"old_text"`
	NewText string `json:"new_text"`
}

func (f *Files) planEdit(_ context.Context, caller messages.Caller, args editArgs) (messages.Plan, error) {
	if args.OldText == "" {
		return messages.Plan{}, errors.New("old_text is empty: quote the text to replace, or use write_file")
	}
	places, err := f.locate(caller, args.Path)
	if err != nil {
		return messages.Plan{}, err
	}
	p := nearest(places)
	access := p.writing()
	access.Reads = p.reading().Reads
	return p.plan(access, func(ctx context.Context) (messages.Result, error) {
		marked, err := f.edit(ctx, p, args)
		return messages.Result{Text: fmt.Sprintf("Edited %s.", p.given), Label: messages.Label{Untrusted: marked}}, err
	}), nil
}

func (f *Files) edit(ctx context.Context, p place, args editArgs) (marked bool, err error) {
	dir, err := openFolder(filepath.Dir(p.path), nil)
	if err != nil {
		return false, err
	}
	defer release(dir)
	lock := lockOf(p.path)
	lock.Lock()
	defer lock.Unlock()
	file, marked, err := f.openFile(p.atlas, dir, p.path)
	if err != nil {
		return false, err
	}
	content, err := io.ReadAll(io.LimitReader(file, maxEditBytes+1))
	release(file)
	if err != nil {
		return marked, err
	}
	if len(content) > maxEditBytes {
		return marked, fmt.Errorf("it is over %d MiB, too large to edit; read it in pages and write the part you need to a new file", maxEditBytes>>20)
	}
	if content, err = edited(content, args.OldText, args.NewText); err != nil {
		return marked, err
	}
	return marked, f.save(ctx, p, dir, content)
}

// edited replaces one passage, and leaves every other byte as it was.
func edited(content []byte, before, after string) ([]byte, error) {
	codec := encoding.Nop
	switch {
	case bytes.HasPrefix(content, []byte{0xff, 0xfe}):
		codec = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(content, []byte{0xfe, 0xff}):
		codec = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	text, err := codec.NewDecoder().Bytes(content)
	switch {
	case err != nil:
		return nil, err
	case isBinary(text):
		return nil, errBinary
	case !utf8.Valid(text) && utf8.RuneCountInString(before+after) != len(before+after):
		return nil, errors.New("it is not in UTF-8, so only plain ASCII can be edited in it; convert it to UTF-8 first")
	}
	changed, err := replaceOnce(string(text), withLF(before), withLF(after))
	if err != nil {
		return nil, err
	}
	return codec.NewEncoder().Bytes([]byte(changed))
}

// replaceOnce matches whatever the line ends, and writes those that most of the text has.
func replaceOnce(text, before, after string) (string, error) {
	plain := withLF(text)
	at := strings.Index(plain, before)
	switch {
	case at < 0:
		return "", errors.New("old_text is not in the file; read it again and quote it exactly")
	case strings.Contains(plain[at+1:], before):
		return "", errors.New("old_text is in the file more than once; quote more of the text around it")
	}
	if crlf := len(text) - len(plain); 2*crlf > strings.Count(plain, "\n") {
		after = strings.ReplaceAll(after, "\n", "\r\n")
	}
	start := skip(text, at)
	end := start + skip(text[start:], len(before))
	return text[:start] + after + text[end:], nil
}

// skip is the length in text of its first n bytes, a CRLF counting as one.
func skip(text string, n int) int {
	i := 0
	for range n {
		if strings.HasPrefix(text[i:], "\r\n") {
			i++
		}
		i++
	}
	return i
}
