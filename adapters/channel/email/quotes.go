package email

import (
	"slices"
	"strings"
)

// Mail programs mark quotes by convention only, and in the user's language, so
// these go by shape where they can.
var (
	// "---------- Forwarded message ---------", or Outlook's rule.
	divider = lazily(`(?i)^(-{2,} ?\pL[\pL ']+ ?-{2,}|_{10,}|\* \* \*|begin forwarded message:)\s*$`)
	// A divider that needs no fields below it.
	forwarded = lazily(`(?i)^(-{2,} ?(forwarded|original) message|begin forwarded message:)`)
	field     = lazily(`^\**[\pL-]{1,20} ?[:：]`)
	fromField = lazily(`(?i)^\**(from|von|de|da|van|od|fra|från|от|差出人|发件人) ?[:：]`)
	// "On 2 Jan 2027, Ann <ann@example.com> wrote:"
	attribution = lazily(`(?s)(\d{4}.*\d:\d\d|\d:\d\d.*\d{4}|\d/\d+/\d|@|wrote).*[:：]\s*$`)
)

// separate splits a body into the sender's words and the ones they quote. A
// quote whose heading isOurs is left out: the conversation already holds it.
func separate(body string, isOurs func(heading string) bool) (text, quoted string) {
	var own, others []string
	lines := strings.Split(body, "\n")
	ours := false
	for i, line := range lines {
		if from, found := enclosure(lines[i:]); found {
			if from == "" || !isOurs(from) {
				others = append(others, lines[i:]...)
			}
			break
		}
		if !strings.HasPrefix(line, ">") {
			own = append(own, line)
			continue
		}
		if i > 0 && !strings.HasPrefix(lines[i-1], ">") {
			var heading string
			if own, heading = cutAttribution(own); heading != "" {
				if ours = isOurs(heading); !ours {
					others = append(others, heading)
				}
			}
		}
		if !ours {
			others = append(others, line)
		}
	}
	return strings.TrimSpace(strings.Join(own, "\n")), strings.TrimSpace(strings.Join(others, "\n"))
}

// enclosure reports whether the lines begin another mail that runs to the end,
// and gives its From line if it has one.
func enclosure(lines []string) (from string, found bool) {
	divided := divider().MatchString(lines[0])
	if !divided && !fromField().MatchString(lines[0]) {
		return "", false
	}
	head := slices.DeleteFunc(slices.Clone(lines[:min(len(lines), 8)]), isBlank)
	if divided {
		head = head[1:]
	}
	if len(head) < 3 || !field().MatchString(head[0]) || !field().MatchString(head[1]) || !field().MatchString(head[2]) {
		return "", forwarded().MatchString(lines[0])
	}
	if i := slices.IndexFunc(head, fromField().MatchString); i >= 0 {
		from = head[i]
	}
	return from, true
}

// cutAttribution takes the line that introduces a quote, which may have been
// wrapped, off the end of the lines above it.
func cutAttribution(lines []string) (rest []string, heading string) {
	end := len(lines)
	for end > 0 && isBlank(lines[end-1]) {
		end--
	}
	if end == 0 || !attribution().MatchString(lines[end-1]) {
		return lines[:end], ""
	}
	start := end - 1
	if start > 0 && !hasTime().MatchString(lines[start]) && hasTime().MatchString(lines[start-1]) && strings.Contains(lines[start-1], "<") {
		start--
	}
	heading = strings.Join(lines[start:end], " ")
	for start > 0 && isBlank(lines[start-1]) {
		start--
	}
	return lines[:start], heading
}

var hasTime = lazily(`\d:\d\d`)

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }
