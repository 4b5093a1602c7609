package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"triggerfish/messages"
)

// console is the chat's keyboard and screen: a line editor on a terminal, and
// plain lines otherwise.
type console struct {
	io.Writer
	painter painter
	piped   *bufio.Reader
	editor  *term.Terminal
	cooked  *term.State
}

type typedLine struct {
	text string
	err  error
}

func newConsole(cmd *cobra.Command) *console {
	c := &console{Writer: cmd.OutOrStdout(), painter: painterFor(os.Stdout)}
	var err error
	if c.cooked, err = term.GetState(int(os.Stdin.Fd())); err != nil || !interactive() {
		c.piped = bufio.NewReader(asUTF8(cmd.InOrStdin()))
		return c
	}
	c.editor = newEditor()
	c.editor.SetBracketedPasteMode(true)
	c.Writer = c.editor // which writes above the line being typed
	return c
}

func newEditor() *term.Terminal {
	return term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout}, "")
}

func (c *console) setLabel(label messages.Label) {
	if c.editor != nil {
		c.editor.SetPrompt("[" + c.painter.label(label) + "] › ")
	}
}

// nextLine asks for one line, without waiting for it.
func (c *console) nextLine() <-chan typedLine {
	read := c.readPiped
	if c.editor != nil {
		read = c.readEdited
	}
	result := make(chan typedLine, 1)
	go func() {
		text, err := read()
		result <- typedLine{text, err}
	}()
	return result
}

func (c *console) readPiped() (string, error) {
	line, err := c.piped.ReadString('\n')
	if line != "" && errors.Is(err, io.EOF) {
		err = nil
	}
	return strings.TrimRight(line, "\r\n"), err
}

// readEdited leaves the terminal raw only while it reads, so that during a
// turn Ctrl-C is a signal. Pasted lines make one message.
func (c *console) readEdited() (string, error) {
	keyboard := int(os.Stdin.Fd())
	if _, err := term.MakeRaw(keyboard); err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(keyboard, c.cooked) }()
	if width, height, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 {
		_ = c.editor.SetSize(width, height)
	}
	var lines []string
	for {
		line, err := c.editor.ReadLine()
		lines = append(lines, line)
		if !errors.Is(err, term.ErrPasteIndicator) {
			return strings.TrimRight(strings.Join(lines, "\n"), "\n"), err
		}
	}
}

// restore leaves the terminal as it was found.
func (c *console) restore() {
	if c.editor != nil {
		c.editor.SetBracketedPasteMode(false)
		_ = term.Restore(int(os.Stdin.Fd()), c.cooked)
		_, _ = os.Stdout.WriteString("\n")
	}
}
