// Package tui is the chat's face on a terminal. Finished output goes to the
// terminal's own scrollback, and only the lines under it are redrawn. It knows
// nothing of the daemon, and takes text that is already printable.
package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"triggerfish/messages"
)

// maxLinesAhead is how many entered lines may wait to be read. Past it, Enter does nothing.
const maxLinesAhead = 256

// Tone says what kind of thing a note is.
type Tone int

// The tones.
const (
	Aside    Tone = iota // a tool call, or a remark
	Said                 // the owner's words
	Answer               // a whole answer, in Markdown
	Notice               // a message that answers nothing, in Markdown
	Question             // an approval, in Markdown
	Rise                 // of the label
	Blocked              // by the gate
	Failure
)

// State is what holds at the moment.
type State struct {
	Label  messages.Label
	Model  string
	Away   bool     // the daemon is
	Busy   bool     // a message awaits its answer
	Asking bool     // an approval awaits the owner's
	Tool   string   // that is running
	Queued []string // messages whose turn has not come
}

// Line is something that the person entered.
type Line struct {
	Text string
	// Begun is when its first key was pressed. It is zero for pasted or recalled text.
	Begun time.Time
}

// Screen is a running terminal program.
type Screen struct {
	program *tea.Program
	lines   chan Line
	stops   chan struct{}
	ended   chan error
}

// Open takes over the terminal. History is the owner's earlier messages, oldest first.
func Open(history []string, width, height int) *Screen {
	s := &Screen{lines: make(chan Line, maxLinesAhead), stops: make(chan struct{}, 1), ended: make(chan error, 1)}
	m := &model{lines: s.lines, stops: s.stops, editor: newEditor(history)}
	m.resize(width, height)
	s.program = tea.NewProgram(m, tea.WithoutSignalHandler())
	go func() {
		_, err := s.program.Run()
		close(s.lines)
		s.ended <- err
	}()
	return s
}

// change is a step for the model to take, on the program's goroutine.
type change func(*model)

func (s *Screen) do(step change) { s.program.Send(step) }

// Lines gives what is entered, and is closed when the person leaves.
func (s *Screen) Lines() <-chan Line { return s.lines }

// Stops tells that the person wants the turn stopped.
func (s *Screen) Stops() <-chan struct{} { return s.stops }

// Say adds a fragment of Markdown to the answer under way.
func (s *Screen) Say(text string) { s.do(func(m *model) { m.say(text) }) }

// EndAnswer finishes the answer under way.
func (s *Screen) EndAnswer() { s.do((*model).endAnswer) }

// Note prints something whole, above the answer under way.
func (s *Screen) Note(tone Tone, text string) { s.do(func(m *model) { m.note(tone, text) }) }

// Show brings the lines around the input up to date.
func (s *Screen) Show(state State) { s.do(func(m *model) { m.show(state) }) }

// GiveBack returns a message that was not sent to the input.
func (s *Screen) GiveBack(text string) { s.do(func(m *model) { m.editor.giveBack(text) }) }

// Close prints what is left, and leaves the terminal as it was found.
func (s *Screen) Close() error {
	s.do((*model).leave)
	return <-s.ended
}
