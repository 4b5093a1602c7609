package tui

import (
	"cmp"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
)

// frameTime is how often a growing answer is drawn, however fast it comes.
const frameTime = 50 * time.Millisecond

type (
	ticked  struct{}
	printed struct{}
)

type model struct {
	lines chan<- Line
	stops chan<- struct{}

	width, height int
	state         State
	busySince     time.Time
	editor        editor

	stream stream
	tail   []string // the stream's unfinished end, as last drawn

	unprinted []string
	inSteps   bool // the last thing printed was a step of a turn: those stand close together

	printing, ticking, stopping, leaving bool
}

func (*model) Init() tea.Cmd { return nil }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case change:
		msg(m)
	case tea.WindowSizeMsg:
		m.resize(msg.Width, msg.Height)
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case tea.PasteMsg:
		m.editor.insert(msg.Content)
	case printed:
		m.printing = false
	case ticked:
		m.ticking = false
		m.drawTail()
	}
	return m, tea.Batch(cmd, m.print(), m.tick())
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	empty := m.editor.empty()
	switch name := key.String(); {
	case name == "enter":
		if len(m.lines) < cap(m.lines) {
			if line, entered := m.editor.enter(); entered {
				m.lines <- line
			}
		}
	case name == "tab" && m.state.Asking && !empty && len(m.editor.matches()) == 0:
		m.editor.setAside()
	case name == "ctrl+c" && !empty:
		m.editor.take()
	case name == "esc", name == "ctrl+c" && m.state.Busy && !m.stopping:
		m.stopping = m.state.Busy
		select {
		case m.stops <- struct{}{}:
		default: // one is on its way
		}
	case name == "ctrl+c", name == "ctrl+d" && empty:
		m.leave()
	case name == "ctrl+l":
		return tea.ClearScreen
	case name == "ctrl+z":
		return tea.Suspend
	default:
		m.editor.press(key)
	}
	return nil
}

func (m *model) resize(width, height int) {
	// A terminal that does not know its size says zero. The last column stays
	// free, since terminals differ in what a full line does.
	m.width, m.height = max(cmp.Or(width, 80)-1, 10), max(cmp.Or(height, 24), 4)
	m.editor.area.SetWidth(m.width)
	m.drawTail()
}

func (m *model) show(state State) {
	if !m.state.Busy || len(state.Queued) < len(m.state.Queued) {
		m.busySince, m.stopping = time.Now(), false
	}
	if m.state = state; !state.Asking {
		m.editor.bringBack()
	}
}

func (m *model) say(text string) {
	parts := m.stream.add(text)
	for _, part := range parts {
		m.queue(part.lines(m.width))
	}
	if len(parts) > 0 || m.tail == nil {
		m.drawTail()
	}
}

func (m *model) endAnswer() {
	m.queue(m.stream.rest().lines(m.width))
	m.stream, m.tail = stream{}, nil
}

func (m *model) drawTail() {
	end := m.stream.rest()
	end.markdown = strings.TrimRight(end.markdown, "#>*- \n") // marks whose words have yet to come
	m.tail = end.lines(m.width)
}

func (m *model) queue(lines []string) {
	if len(lines) > 0 {
		m.unprinted, m.inSteps = append(m.unprinted, lines...), false
	}
}

func (m *model) note(tone Tone, text string) {
	isStep := tone == Aside || tone == Rise || tone == Blocked
	if !isStep || !m.inSteps {
		m.queue([]string{""})
	}
	m.queue(noteLines(tone, text, m.width))
	m.inSteps = isStep
}

func (m *model) leave() {
	m.endAnswer()
	m.leaving = true
}

// printRoom is the rows that the view leaves free. Bubble Tea garbles a print
// that does not fit on the screen beside the view.
func (m *model) printRoom() int { return m.height / 4 }

// print sends lines to the scrollback one batch at a time, which keeps their order.
func (m *model) print() tea.Cmd {
	switch {
	case m.printing:
		return nil
	case len(m.unprinted) == 0 && m.leaving:
		return tea.Quit
	case len(m.unprinted) == 0:
		return nil
	}
	n := min(len(m.unprinted), m.printRoom())
	batch := cmp.Or(strings.Join(m.unprinted[:n], "\n"), " ") // an empty print is dropped
	m.unprinted, m.printing = m.unprinted[n:], true
	return tea.Sequence(tea.Println(batch), func() tea.Msg { return printed{} })
}

func (m *model) tick() tea.Cmd {
	if m.ticking || !m.state.Busy || m.state.Asking && m.tail == nil {
		return nil
	}
	m.ticking = true
	return tea.Tick(frameTime, func(time.Time) tea.Msg { return ticked{} })
}
