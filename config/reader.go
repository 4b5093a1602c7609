package config

import (
	"fmt"
	"slices"
	"strings"
)

// separator joins keys where they must be one string. It cannot be a dot,
// which paths, hosts and model names contain.
const separator = "\x00"

const maxProblemsShown = 20

// keyPath leads from the top of the file to a value.
type keyPath []string

func (p keyPath) with(keys ...string) keyPath { return slices.Concat(p, keys) }
func (p keyPath) String() string              { return strings.Join(p, ".") }
func (p keyPath) id() string                  { return strings.Join(p, separator) }

// overlaps reports whether one of the paths lies on the way to the other.
func (p keyPath) overlaps(other keyPath) bool {
	n := min(len(p), len(other))
	return slices.Equal(p[:n], other[:n])
}

// problem is one thing to say about one place in the file.
type problem struct {
	file string
	line int
	at   keyPath
	text string
}

func (p problem) Error() string {
	place := p.file
	if p.line > 0 {
		place += fmt.Sprintf(", line %d", p.line)
	}
	if len(p.at) > 0 {
		place += ": " + p.at.String()
	}
	return place + ": " + p.text
}

type problems []problem

func (all problems) Error() string {
	var lines []string
	for _, p := range all[:min(len(all), maxProblemsShown)] {
		lines = append(lines, p.Error())
	}
	if more := len(all) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(lines, "\n")
}

// reader gathers what one reading of the file finds.
type reader struct {
	file   string
	source SecretSource   // nil leaves references unread
	lines  map[string]int // by keyPath.id
	unread []keyPath      // references whose value is not known

	problems problems
	warnings []string
	secrets  []string
}

// fail reports a fault, unless it lies in a secret that has not been read.
func (r *reader) fail(at keyPath, format string, args ...any) {
	if !r.isUnread(at) {
		r.problems = append(r.problems, r.locate(at, fmt.Sprintf(format, args...)))
	}
}

func (r *reader) isUnread(at keyPath) bool {
	return slices.ContainsFunc(r.unread, func(p keyPath) bool { return slices.Equal(p, at) })
}

func (r *reader) warn(at keyPath, text string) {
	r.warnings = append(r.warnings, r.locate(at, text).Error())
}

// locate gives a remark the line of its key, or of the nearest key above that
// the file has.
func (r *reader) locate(at keyPath, text string) problem {
	p := problem{file: r.file, at: at, text: text}
	for n := len(at); n > 0 && p.line == 0; n-- {
		p.line = r.lines[at[:n].id()]
	}
	for _, secret := range r.secrets {
		p.text = strings.ReplaceAll(p.text, fmt.Sprintf("%q", secret), hidden)
	}
	return p
}
