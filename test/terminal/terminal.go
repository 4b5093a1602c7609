// Package terminal runs a program in a pseudo-terminal, and shows a test what a
// person would see there.
package terminal

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"triggerfish/test/harness"
)

// What keys send.
const (
	Enter     = "\r"
	Tab       = "\t"
	Esc       = "\x1b"
	Backspace = "\x7f"
	Up        = "\x1b[A"
	Down      = "\x1b[B"
	Right     = "\x1b[C"
	Left      = "\x1b[D"
	CtrlC     = "\x03"
	CtrlD     = "\x04"
	CtrlJ     = "\n"
	CtrlU     = "\x15"
)

const columns, rows = 100, 30

// Terminal is a running program with its screen and keyboard.
type Terminal struct {
	t      testing.TB
	cmd    *exec.Cmd
	device *os.File
	ended  chan struct{}

	mu     sync.Mutex
	screen *vt.Emulator
	raw    strings.Builder
}

// Start runs cmd on a screen of 100 columns and 30 rows, until the test ends.
// TERM is xterm-256color unless cmd.Env says otherwise.
func Start(t testing.TB, cmd *exec.Cmd) *Terminal {
	t.Helper()
	cmd.Env = append([]string{"TERM=xterm-256color"}, cmd.Environ()...)
	device, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: columns, Rows: rows})
	if err != nil {
		t.Fatalf("cannot start %s in a terminal: %v", cmd.Path, err)
	}
	term := &Terminal{t: t, cmd: cmd, device: device, ended: make(chan struct{}), screen: vt.NewEmulator(columns, rows)}
	go func() { // the screen's answers to queries
		_, _ = io.Copy(device, term.screen)
		_, _ = io.Copy(io.Discard, term.screen)
	}()
	go func() {
		defer close(term.ended)
		_, _ = io.Copy(display{term}, device) // until the program lets go of the terminal
		_ = cmd.Wait()
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-term.ended
		_ = device.Close()
		if answers, ok := term.screen.InputPipe().(io.Closer); ok {
			_ = answers.Close()
		}
	})
	return term
}

type display struct{ *Terminal }

func (d display) Write(output []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.raw.Write(output)
	return d.screen.Write(output)
}

// Type presses keys.
func (term *Terminal) Type(keys string) {
	term.t.Helper()
	if _, err := term.device.WriteString(keys); err != nil {
		term.t.Fatalf("cannot type %q: %v\n%s", keys, err, term.Text())
	}
}

// Paste sends text as a terminal sends the clipboard.
func (term *Terminal) Paste(text string) {
	term.t.Helper()
	term.Type("\x1b[200~" + text + "\x1b[201~")
}

// Resize changes the size of the window.
func (term *Terminal) Resize(width, height uint16) {
	term.t.Helper()
	term.mu.Lock()
	defer term.mu.Unlock()
	term.screen.Resize(int(width), int(height))
	if err := pty.Setsize(term.device, &pty.Winsize{Cols: width, Rows: height}); err != nil {
		term.t.Fatal(err)
	}
}

// Text is the scrollback, followed by the screen.
func (term *Terminal) Text() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	var text strings.Builder
	for _, line := range term.screen.Scrollback().Lines() {
		text.WriteString(line.String() + "\n")
	}
	return text.String() + term.screen.String()
}

// Raw is every byte that the program has written.
func (term *Terminal) Raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.raw.String()
}

// Await waits until text is on the screen or in the scrollback.
func (term *Terminal) Await(text string) {
	term.t.Helper()
	term.await(text, true)
}

// AwaitGone waits until text is in neither.
func (term *Terminal) AwaitGone(text string) {
	term.t.Helper()
	term.await(text, false)
}

func (term *Terminal) await(text string, shown bool) {
	term.t.Helper()
	for deadline := time.Now().Add(harness.Patience); strings.Contains(term.Text(), text) != shown; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			term.t.Fatalf("waited for %q to be shown=%v. The terminal has:\n%s", text, shown, term.Text())
		}
	}
}

// Wait waits for the program to end, and returns its exit code.
func (term *Terminal) Wait() int {
	term.t.Helper()
	select {
	case <-term.ended:
	case <-time.After(harness.Patience):
		term.t.Fatalf("the program did not end. The terminal has:\n%s", term.Text())
	}
	return term.cmd.ProcessState.ExitCode()
}
