package tui

import (
	"regexp"
	"strings"
	"sync"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"triggerfish/adapters/channel/markup"
	"triggerfish/messages"
)

// The colours are mid-tones that read on light and on dark, so the terminal is
// never asked for its own, and the scrollback survives a change of theme.
var (
	faint = lipgloss.NewStyle().Faint(true)
	bold  = lipgloss.NewStyle().Bold(true)
	blue  = lipgloss.NewStyle().Foreground(lipgloss.ANSIColor(32))
	amber = lipgloss.NewStyle().Foreground(lipgloss.ANSIColor(166))
	red   = lipgloss.NewStyle().Foreground(lipgloss.Red)
)

// margin keeps a model's words out of the first column, where the chat's own marks stand.
const margin = "  "

func plate(text string, background lipgloss.ANSIColor) string {
	return bold.Foreground(lipgloss.ANSIColor(231)).Background(background).Render(" " + text + " ")
}

func badge(label messages.Label) string {
	colours := [...]lipgloss.ANSIColor{messages.Public: 28, messages.Internal: 25, messages.Confidential: 130, messages.Restricted: 124}
	if label.Untrusted {
		return plate(label.Level.String(), colours[label.Level]) + plate("untrusted", 90)
	}
	return plate(label.Level.String(), colours[label.Level])
}

func noteLines(tone Tone, text string, width int) []string {
	switch tone {
	case Answer:
		return markdownLines(text, margin, width)
	case Notice:
		return markdownLines(text, blue.Render("┃ "), width)
	case Question:
		return markdownLines(text, amber.Render("┃ "), width)
	case Said:
		return hang(blue.Bold(true).Render("› "), text, bold, width)
	case Rise:
		return hang("", text, amber, width)
	case Blocked:
		return hang(plate("BLOCKED", 124)+" ", strings.TrimPrefix(text, "✗ "), red, width)
	case Failure:
		return hang("", text, red, width)
	default:
		return hang("", text, faint, width)
	}
}

// hang wraps plain text after a mark, and indents all lines but the first.
func hang(mark, text string, style lipgloss.Style, width int) []string {
	indent := max(ansi.StringWidth(mark), len(margin))
	lines := strings.Split(ansi.Wrap(strings.ReplaceAll(text, "\t", "    "), max(width-indent, 1), ""), "\n")
	for i, line := range lines {
		lines[i], mark = mark+style.Render(line), strings.Repeat(" ", indent)
	}
	return lines
}

// lead matches what stands before a rendered line's words: a quote's bar, indentation and a list's marker.
var lead = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((?:` + markup.TerminalQuote + `)?)( {0,24}(?:• |\d{1,9}\. )?)`)
})

func markdownLines(markdown, gutter string, width int) (lines []string) {
	for line := range strings.SplitSeq(markup.Terminal(markdown), "\n") {
		found := lead().FindStringSubmatch(line)
		bar, marker, words := found[1], found[2], line[len(found[0]):]
		room := max(width-ansi.StringWidth(gutter+found[0]), 4)
		if strings.HasPrefix(words, markup.TerminalCode+margin) { // a listing keeps every space
			words = strings.ReplaceAll(ansi.Hardwrap(words, room, true), "\n", ansi.ResetStyle+"\n"+markup.TerminalCode)
		} else if ansi.StringWidth(words) > room {
			words = ansi.Hardwrap(lipgloss.Wrap(words, room, ""), room, true) // Wrap can overshoot after a hyphen
		}
		for part := range strings.SplitSeq(words, "\n") {
			lines = append(lines, strings.TrimRight(gutter+bar+marker+part, " "))
			marker = strings.Repeat(" ", ansi.StringWidth(marker))
		}
	}
	return lines
}
