package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"triggerfish/cmd/tfctl/tui"
)

// face is the chat's keyboard and screen: a tui.Screen or a console.
type face interface {
	page
	Lines() <-chan tui.Line
	Stops() <-chan struct{}
	Show(state tui.State)
	GiveBack(unsent string)
	Close() error
}

// console is the plain face, for pipes and for terminals that want no styles.
type console struct {
	plainPage
	keyboard bool
	lines    chan tui.Line
	failure  chan error // of reading
	prompted bool
}

func newConsole(in io.Reader, out io.Writer, keyboard bool) *console {
	c := &console{plainPage: plainPage{answers: out, notes: out}, keyboard: keyboard, lines: make(chan tui.Line), failure: make(chan error, 1)}
	if !keyboard { // looking for a byte order mark would hold a short line back
		in = asUTF8(in)
	}
	go c.read(bufio.NewReader(in))
	return c
}

func (c *console) read(in *bufio.Reader) {
	defer close(c.lines)
	for {
		line, err := in.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			c.failure <- fmt.Errorf("cannot read stdin: %w", err)
			return
		}
		if line != "" {
			c.lines <- tui.Line{Text: strings.TrimRight(line, "\r\n"), Begun: time.Now()}
		}
		if err != nil {
			return
		}
	}
}

func (c *console) Lines() <-chan tui.Line { return c.lines }

// Stops has nothing to tell: here Ctrl-C is a signal.
func (*console) Stops() <-chan struct{} { return nil }

func (c *console) Note(tone tui.Tone, text string) {
	if c.prompted && tone != tui.Said {
		fmt.Fprintln(c.notes)
	}
	c.prompted = false
	c.plainPage.Note(tone, text)
}

func (c *console) Show(state tui.State) {
	if c.keyboard && !c.prompted && !state.Busy {
		fmt.Fprintf(c.notes, "[%s] › ", state.Label)
	}
	c.prompted = c.keyboard && !state.Busy
}

func (c *console) GiveBack(unsent string) {
	if c.keyboard {
		c.Note(tui.Aside, "Not sent: "+printable(unsent))
	}
}

func (c *console) Close() error {
	if c.prompted || c.midLine {
		fmt.Fprintln(c.notes)
	}
	select {
	case err := <-c.failure:
		return err
	default:
		return nil
	}
}
