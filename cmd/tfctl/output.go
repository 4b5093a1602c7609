package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"triggerfish/config"
	"triggerfish/messages"
)

// steering is the characters that change how a terminal shows others, and that
// JSON leaves as they are: DEL, the C1 controls and the direction overrides.
const steering = `\x{7f}-\x{9f}\x{202a}-\x{202e}\x{2066}-\x{2069}`

// An escape sequence that is cut short still loses its ESC, and is then just text.
var unprintable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]P^_][^\a\x1b\n]*(?:\a|\x1b\\)|[\x00-\x08\x0b-\x1f` + steering + `]`)
})

// printable removes whatever a terminal would obey, but for newlines and tabs.
func printable(text string) string {
	return unprintable().ReplaceAllLiteralString(strings.ToValidUTF8(text, "\ufffd"), "")
}

// excerpt is the printable start of a text, on one line.
func excerpt(text string) string {
	const width = 160
	line := strings.Join(strings.Fields(printable(text)), " ")
	if short := fmt.Sprintf("%.*s", width, line); short != line {
		return short + "…"
	}
	return line
}

func localTime(t time.Time) string { return t.Local().Format(time.DateTime) }

// newTable aligns tab-separated rows under a heading, when it is flushed.
func newTable(out io.Writer, heading string) *tabwriter.Writer {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, heading)
	return table
}

// report makes a command that fetches a value, and prints it as JSON or in
// words. Whatever describe writes is made printable.
func report[T any](cmd *cobra.Command, fetch func(*cobra.Command, config.Dir, []string) (T, error), describe func(io.Writer, T)) *cobra.Command {
	asJSON := jsonFlag(cmd)
	cmd.RunE = inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
		value, err := fetch(cmd, dir, args)
		if err != nil {
			return err
		}
		if *asJSON {
			return writeJSON(cmd.OutOrStdout(), value)
		}
		var words strings.Builder
		describe(&words, value)
		_, err = io.WriteString(cmd.OutOrStdout(), printable(words.String()))
		return err
	})
	return cmd
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

// writeJSON prints a value exactly, and still nothing that a terminal obeys.
func writeJSON(out io.Writer, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, regexp.MustCompile(`[`+steering+`]`).ReplaceAllStringFunc(string(data), func(char string) string {
		return fmt.Sprintf(`\u%04x`, []rune(char)[0])
	}))
	return err
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// interactive reports whether a person can be asked.
func interactive() bool { return isTerminal(os.Stdin) && isTerminal(os.Stdout) }

// ink is an ANSI text attribute.
type ink string

const (
	inkBold   ink = "1"
	inkFaint  ink = "2"
	inkRed    ink = "31"
	inkGreen  ink = "32"
	inkYellow ink = "33"
	inkCyan   ink = "36"
)

// painter colours text if it is true.
type painter bool

func painterFor(file *os.File) painter {
	return painter(isTerminal(file) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

func (p painter) paint(with ink, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + string(with) + "m" + text + "\x1b[0m"
}

func (p painter) label(label messages.Label) string {
	inks := map[messages.Level]ink{
		messages.Public: inkGreen, messages.Internal: inkCyan, messages.Confidential: inkYellow, messages.Restricted: inkRed,
	}
	return p.paint(inks[label.Level], label.String())
}
