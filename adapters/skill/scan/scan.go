// Package scan looks through a skill's files for the usual marks of a harmful
// one. It is a filter: passing it grants nothing, and it runs nothing.
package scan

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// Rule names a kind of finding.
type Rule string

// The rules, as docs/scanner.md describes them.
const (
	Injection    Rule = "injected-instructions"
	Hidden       Rule = "hidden-characters"
	DecodeAndRun Rule = "decode-and-run"
	PipeToShell  Rule = "pipe-to-shell"
	Permissions  Rule = "excessive-permissions"
	Ceiling      Rule = "invalid-ceiling"
)

// maxPerCheck bounds how often one check is reported for one file.
const maxPerCheck = 10

// Finding is one reason not to install a skill. Reason quotes nothing raw from it.
type Finding struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Rule   Rule   `json:"rule"`
	Reason string `json:"reason"`
}

// String is safe to print, whatever the file is called.
func (f Finding) String() string {
	return fmt.Sprintf("%s:%d: %s", printable(f.File), f.Line, f.Reason)
}

func printable(name string) string {
	quoted := strconv.Quote(name)
	return quoted[1 : len(quoted)-1]
}

// Folder scans every file of the skill at the root of fsys, whose folder is
// called name. Any finding blocks an install, and so does an error.
func Folder(fsys fs.FS, name string) ([]Finding, error) {
	var findings []Finding
	room := int64(64 << 20)
	err := fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := readFile(fsys, path, room)
		if err != nil {
			return err
		}
		room -= int64(len(data))
		findings = append(findings, file(path, data)...)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot scan %s: %w", name, err)
	}
	return findings, nil
}

func readFile(fsys fs.FS, path string, room int64) ([]byte, error) {
	file, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, room))
}

// file applies the rules that hold for any file, and reports each once a line.
func file(path string, data []byte) []Finding {
	text := decode(data)
	flat := flatten(text)
	findings := slices.Concat(hidden(text, isBinary(path, text)), phrasesIn(flat), commandsIn(flat))
	for i := range findings {
		findings[i].File = path
	}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Rule, b.Rule))
	})
	return slices.CompactFunc(findings, func(a, b Finding) bool { return a.Line == b.Line && a.Rule == b.Rule })
}

func containsAny(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
