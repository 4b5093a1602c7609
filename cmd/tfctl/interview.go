package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"triggerfish/messages"
)

var (
	errNoAnswer = errors.New("no answer was given")
	errSkipped  = errors.New("the step was skipped")
)

// interview asks questions. A silent one takes each default.
type interview struct {
	in     *bufio.Reader
	out    io.Writer
	silent bool
}

func newInterview(cmd *cobra.Command, silent bool) *interview {
	return &interview{in: bufio.NewReader(cmd.InOrStdin()), out: cmd.OutOrStdout(), silent: silent}
}

// ask returns the answer, or the fallback for an empty one.
func (i *interview) ask(question, fallback string) (string, error) {
	var line string
	if !i.silent {
		if fallback != "" {
			question += " [" + fallback + "]"
		}
		fmt.Fprint(i.out, question, ": ")
		if line, _ = i.in.ReadString('\n'); line == "" {
			fmt.Fprintln(i.out)
			return "", errNoAnswer
		}
	}
	answer := cmp.Or(strings.TrimSpace(line), fallback)
	if answer == "" {
		return "", errNoAnswer
	}
	return answer, nil
}

// askSecret keeps the answer off the screen.
func (i *interview) askSecret(question string) (string, error) {
	if i.silent || !interactive() {
		return i.ask(question, "")
	}
	// In raw mode Ctrl-C is a key, so it cannot leave the terminal without echo.
	cooked, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(os.Stdin.Fd()), cooked) }()
	keyboard := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, i.out}, "")
	secret, _ := keyboard.ReadPassword(question + " (not shown): ")
	if secret = strings.TrimSpace(secret); secret == "" {
		return "", errNoAnswer
	}
	return secret, nil
}

// askLevel asks until the answer is a level.
func (i *interview) askLevel(question string, fallback messages.Level) (messages.Level, error) {
	for {
		answer, err := i.ask(question, fallback.String())
		if err != nil {
			return 0, err
		}
		if level, err := messages.ParseLevel(answer); err == nil {
			return level, nil
		}
		fmt.Fprintln(i.out, "Type one of the four words.")
	}
}

func isYes(answer string) bool { return slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) }
func isNo(answer string) bool  { return slices.Contains([]string{"n", "no"}, strings.ToLower(answer)) }

// pick returns the index of one option, given by number or by name.
func (i *interview) pick(question string, options []string) (int, error) {
	if i.silent || len(options) == 1 {
		return 0, nil
	}
	fmt.Fprintln(i.out, question)
	n, err := i.menu(options, func() (string, error) { return i.ask("Your choice", "1") })
	if err != nil {
		return 0, fmt.Errorf("%w: pass --yes to take the first", err)
	}
	return n, nil
}

// askOrSkip gives errSkipped for an empty answer.
func (i *interview) askOrSkip(question string) (string, error) {
	answer, err := i.ask(question+" (Enter skips)", "")
	if err != nil {
		return "", errSkipped
	}
	return answer, nil
}

// pickOrSkip returns one option, or errSkipped for an empty answer.
func (i *interview) pickOrSkip(options []string) (string, error) {
	n, err := i.menu(options, func() (string, error) { return i.askOrSkip("Your choice") })
	return options[n], err
}

// menu lists the options, and asks until an answer names one.
func (i *interview) menu(options []string, ask func() (string, error)) (int, error) {
	for n, option := range options {
		fmt.Fprintf(i.out, "%3d. %s\n", n+1, excerpt(option))
	}
	for {
		answer, err := ask()
		if err != nil {
			return 0, err
		}
		if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(options) {
			return n - 1, nil
		}
		if n := slices.IndexFunc(options, func(option string) bool {
			name, _, _ := strings.Cut(option, " ")
			return strings.EqualFold(name, answer)
		}); n >= 0 {
			return n, nil
		}
		fmt.Fprintf(i.out, "Give a number from 1 to %d.\n", len(options))
	}
}
