// Package skill reads skills: folders with a SKILL.md, in the Agent Skills
// format, the original Triggerfish's or OpenClaw's.
package skill

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"triggerfish/config"
	"triggerfish/messages"
)

const (
	maxNameRunes        = 60 // four bytes each still fit a folder's name
	maxDescriptionRunes = 1024
	maxFieldRunes       = 200
)

// Manifest is what a SKILL.md says. All but Body is printable text on one line.
type Manifest struct {
	messages.Skill
	Description, Version, Author, Category string
	Tags                                   []string
	Needs                                  Needs
	Body                                   string
}

// Needs is what a machine must have for a skill to be offered.
type Needs struct {
	Bins    []string // all of these programs
	AnyBins []string // one of these
	Env     []string
	OS      []string // as Go names them
}

// Parse reads a SKILL.md wherever its meaning is clear. A limit that is stated
// but cannot be read is an error. The folder's name serves if it gives none.
func Parse(folder string, data []byte) (Manifest, error) {
	if len(data) > MaxManifestBytes {
		return Manifest{}, fmt.Errorf("SKILL.md is larger than %d KiB: move the details to other files of the skill", MaxManifestBytes>>10)
	}
	text, err := Text(data)
	if err != nil {
		return Manifest{}, fmt.Errorf("SKILL.md is %w: save it as UTF-8", err)
	}
	header, body := split(text)
	front := readHeader(header)
	metadata := child(front, "metadata")
	field := func(key string) *yaml.Node {
		return cmp.Or(child(front, key), child(child(metadata, "triggerfish"), key), child(metadata, key))
	}
	m := Manifest{
		Description: line(cmp.Or(strings.TrimSpace(scalar(field("description"))), firstProse(body)), maxDescriptionRunes),
		Version:     line(scalar(field("version")), maxFieldRunes),
		Author:      line(scalar(cmp.Or(child(field("author"), "name"), field("author"))), maxFieldRunes),
		Category:    line(scalar(field("category")), maxFieldRunes),
		Tags:        lenientList(field("tags")),
		Needs:       readNeeds(cmp.Or(child(metadata, "openclaw"), child(metadata, "clawdbot"))),
		Body:        strings.TrimSpace(body),
	}
	if header == "" { // limits at the top of a file without front matter must not pass for prose
		header, _, _ = strings.Cut(body, "```")
	}
	if m.Skill, err = readLimits(front, header); err != nil {
		return Manifest{}, err
	}
	if m.Name = cmp.Or(SafeName(scalar(child(front, "name"))), SafeName(folder)); m.Name == "" {
		return Manifest{}, errors.New("SKILL.md gives no name: add a line such as `name: my-skill` to its front matter")
	}
	if m.Body == "" && m.Description == "" {
		return Manifest{}, errors.New("SKILL.md has no instructions: write them below the front matter")
	}
	return m, nil
}

// Text decodes a file in UTF-8 or UTF-16, with "\n" for line ends.
func Text(data []byte) (string, error) {
	text, _, err := config.DecodeText(data)
	if err != nil || strings.ContainsRune(text, 0) {
		return "", errors.New("not text")
	}
	return text, nil
}

// SafeName makes a name fit to be one folder's: lower-case letters and digits,
// joined by single marks. It is empty if nothing is left.
func SafeName(name string) string {
	var safe []rune
	var mark rune
	for _, r := range strings.ToLower(name) {
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			if mark != 0 && len(safe) > 0 {
				safe = append(safe, mark)
			}
			safe, mark = append(safe, r), 0
		case mark == 0 && (r == '_' || r == '.'):
			mark = r
		default:
			mark = '-'
		}
	}
	return strings.TrimRight(string(safe[:min(len(safe), maxNameRunes)]), "-_.")
}

// line makes text one printable line of a bounded length.
func line(text string, maxRunes int) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	if len(text) <= maxRunes {
		return text
	}
	runes := []rune(text)
	return string(runes[:min(len(runes), maxRunes)])
}

// firstProse is the first line that is no heading, or else the first heading.
func firstProse(body string) (heading string) {
	for text := range strings.Lines(body) {
		words := strings.Trim(text, "#>*-=` \t\n")
		if words != "" && !strings.HasPrefix(text, "#") {
			return words
		}
		heading = cmp.Or(heading, words)
	}
	return heading
}

var systemNames = map[string]string{"win32": "windows", "macos": "darwin", "mac": "darwin", "osx": "darwin"}

func readNeeds(claw *yaml.Node) Needs {
	requires := child(claw, "requires")
	needs := Needs{
		Bins:    lenientList(child(requires, "bins")),
		AnyBins: lenientList(child(requires, "anybins")),
		Env:     lenientList(child(requires, "env")),
	}
	for _, system := range lenientList(child(claw, "os")) {
		system = strings.ToLower(system)
		needs.OS = append(needs.OS, cmp.Or(systemNames[system], system))
	}
	return needs
}
