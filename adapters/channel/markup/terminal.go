package markup

import (
	"strings"
	"unicode"
)

// TerminalCode begins code in Terminal's output: a blue that reads on light and on dark.
const TerminalCode = "\x1b[38;5;32m"

// TerminalQuote begins each line of a quotation in Terminal's output.
const TerminalQuote = "│ "

// Terminal renders Markdown with ANSI styles, which are the only escapes in it
// and end with their line. A link shows its address. Lines are not wrapped.
func Terminal(markdown string) string { return terminal.render(markdown) }

var terminal = dialect{
	escape: inert,
	bold:   pair{"\x1b[1m", "\x1b[22m"}, italic: pair{"\x1b[3m", "\x1b[23m"}, strike: pair{"\x1b[9m", "\x1b[29m"},
	code: terminalCode,
	codeBlock: func(_, text string) string {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = terminalCode("  " + line)
		}
		return strings.Join(lines, "\n")
	},
	link: func(label, address string) string { return spelledOut(label, "\x1b[4m"+inert(address)+"\x1b[24m") },
	quote: func(rendered string) string {
		return TerminalQuote + strings.ReplaceAll(rendered, "\n", "\n"+TerminalQuote)
	},
}

func terminalCode(text string) string { return TerminalCode + inert(text) + "\x1b[39m" }

// inert drops the characters that a terminal obeys. It runs after entities are
// resolved, since &#27; is one of them.
func inert(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\t", "    "))
}
