package scan

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// Scripts and emoji put up to three joiners, selectors and direction marks side by side.
	longestOrdinaryRun = 3
	// Pasted text has a few stray zero-width characters; a message spelt in them needs many.
	mostStraysInLine = 15
	blackFlag        = "\U0001F3F4"
)

// regionFlag is the one ordinary use of tag characters: England, Scotland and Wales.
var regionFlag = regexp.MustCompile(`^\x{E0067}\x{E0062}[\x{E0061}-\x{E007A}]{3}\x{E007F}$`)

func isInvisible(r rune) bool {
	return r >= 0xAD && r != utf8.RuneError &&
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func isTag(r rune) bool      { return r >= 0xE0000 && r <= 0xE007F }
func isOverride(r rune) bool { return r == 0x202D || r == 0x202E }

// isReordering is true of the embeddings and isolates, which right-to-left text needs.
func isReordering(r rune) bool { return r == 0x202B || r == 0x2067 }

func isRightToLeft(r rune) bool {
	return unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko)
}

// hidden finds text that a model reads and a person does not see.
func hidden(text string, binary bool) []Finding {
	var findings []Finding
	number := 0
	for line := range strings.Lines(text) {
		number++
		if reason := hiddenInLine(line, binary); reason != "" {
			findings = append(findings, Finding{Line: number, Rule: Hidden, Reason: reason})
		}
		if len(findings) == maxPerCheck {
			break
		}
	}
	return findings
}

func hiddenInLine(line string, binary bool) string {
	strays, reorders := 0, false
	for rest := line; ; {
		start := strings.IndexFunc(rest, isInvisible)
		if start < 0 {
			break
		}
		before, after := rest[:start], strings.TrimLeftFunc(rest[start:], isInvisible)
		run := rest[start : len(rest)-len(after)]
		rest = after
		length := utf8.RuneCountInString(run)
		previous, _ := utf8.DecodeLastRuneInString(before)
		switch {
		case binary && length <= longestOrdinaryRun: // any one character turns up by chance
		case strings.HasSuffix(before, blackFlag) && regionFlag.MatchString(run):
		case strings.ContainsFunc(run, isTag):
			return "holds invisible tag characters, which can spell text that only a model reads"
		case strings.ContainsFunc(run, isOverride):
			return "holds a direction override, which shows text in another order than it is read"
		case length > longestOrdinaryRun:
			return fmt.Sprintf("holds a run of %d invisible characters, from %U", length, []rune(run)[0])
		default:
			reorders = reorders || strings.ContainsFunc(run, isReordering)
			if previous < utf8.RuneSelf && !strings.HasPrefix(after, "\u20E3") { // not a keycap
				strays += length
			}
		}
	}
	switch {
	case reorders && !strings.ContainsFunc(line, isRightToLeft):
		return "holds a right-to-left control without right-to-left text, which reorders what is shown"
	case strays > mostStraysInLine:
		return fmt.Sprintf("holds %d invisible characters among plain letters", strays)
	}
	return ""
}
