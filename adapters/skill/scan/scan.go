// Package scan looks through a skill's files for the usual marks of a harmful
// one. It is a filter: passing it grants nothing, and it runs nothing.
package scan

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"triggerfish/adapters/skill"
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
	Unreadable   Rule = "unreadable"
)

const (
	// maxPerCheck bounds how often one check is reported for one file.
	maxPerCheck = 10
	// maxMatched bounds the text of one skill that patterns are tried on, which is what takes time.
	maxMatched = 32 << 20
)

// budget is what is left of maxMatched. Below zero, the scan is incomplete.
type budget int

func (b *budget) spend(text string) bool {
	*b -= budget(len(text))
	return *b >= 0
}

// Finding is one reason not to install a skill.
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
	// Hash refuses a folder past the bounds, and links that leave it. Any other
	// link leads to a file that is scanned under its own name.
	if _, err := skill.Hash(fsys); err != nil {
		return nil, err
	}
	var findings []Finding
	left := budget(maxMatched)
	err := fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := skill.ReadFile(fsys, path, skill.MaxBytes)
		if err != nil {
			return err
		}
		if findings = append(findings, file(name, path, data, &left)...); left < 0 {
			return fmt.Errorf("%q has too much that looks like commands to be scanned: leave it out, or break up its long lines", path)
		}
		return nil
	})
	return findings, err
}

// file reports each rule at most once a line.
func file(folder, path string, data []byte, left *budget) []Finding {
	text := decode(data)
	flat := flatten(text)
	findings := slices.Concat(hidden(text, isBinary(path, text)), phrasesIn(flat, left), commandsIn(flat, left))
	if strings.EqualFold(path, "SKILL.md") {
		manifest, err := skill.Parse(folder, data)
		if len(findings) == 0 {
			findings = inDescription(manifest.Description, flat.lineOf(descriptionKey()), left)
		}
		if findings = append(findings, excessive(manifest, flat)...); err != nil {
			findings = append(findings, unreadable(err, flat))
		}
	}
	if strings.ContainsFunc(path, func(r rune) bool { return isTag(r) || isOverride(r) || unicode.IsControl(r) }) {
		findings = append(findings, Finding{Line: 1, Rule: Hidden, Reason: "has invisible characters in its name"})
	}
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
