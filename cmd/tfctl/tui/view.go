package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

const (
	maxQueuedShown  = 3
	maxMatchesShown = 6
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// View is the unfinished answer, what is going on, the input and the status line.
func (m *model) View() tea.View {
	if m.leaving {
		return tea.NewView("")
	}
	above := slices.Concat(m.tail, []string{""}, m.activity())
	lines := slices.Concat(above, strings.Split(m.editor.area.View(), "\n"), m.menu(), []string{m.statusLine()})
	cursor := m.editor.area.Cursor()
	cursor.Y += len(above)

	room := m.height - m.printRoom()
	top := min(max(len(lines)-room, 0), cursor.Y)
	lines, cursor.Y = lines[top:min(top+room, len(lines))], cursor.Y-top
	for i, line := range lines {
		lines[i] = ansi.Truncate(line, m.width, "…")
	}
	view := tea.NewView(strings.Join(lines, "\n"))
	view.Cursor = cursor
	return view
}

func (m *model) activity() (lines []string) {
	switch state := m.state; {
	case state.Away:
		lines = append(lines, red.Render("● The daemon is not running.")+faint.Render(" Waiting for it; a message starts it."))
	case state.Asking:
		how := "Type y or n, then Enter."
		if m.editor.area.Length() > len("yes") {
			how = "Tab sets your draft aside, so that you can answer."
		}
		lines = append(lines, amber.Bold(true).Render("? Run the call above? ")+how)
	case state.Busy:
		took := time.Since(m.busySince)
		doing := "Thinking"
		switch {
		case m.stopping:
			doing = "Stopping"
		case state.Tool != "":
			doing = "Running " + state.Tool
		case m.tail != nil:
			doing = "Writing"
		}
		mark := spinner[int(took/(2*frameTime))%len(spinner)]
		lines = append(lines, blue.Render(string(mark))+" "+doing+faint.Render(fmt.Sprintf(" · %v · Esc stops", took.Truncate(time.Second))))
	}
	for i, text := range m.state.Queued {
		if i == maxQueuedShown {
			return append(lines, faint.Render(fmt.Sprintf("  and %d more", len(m.state.Queued)-i)))
		}
		lines = append(lines, faint.Render("  next: "+text))
	}
	return lines
}

func (m *model) menu() (lines []string) {
	matches := m.editor.matches()
	first := max(m.editor.choice+1-maxMatchesShown, 0)
	for i := first; i < min(first+maxMatchesShown, len(matches)); i++ {
		name := fmt.Sprintf("%-23s", strings.TrimSpace(matches[i].text)+matches[i].usage)
		if i == m.editor.choice {
			lines = append(lines, blue.Bold(true).Render("▸ "+name)+matches[i].help)
		} else {
			lines = append(lines, "  "+name+faint.Render(matches[i].help))
		}
	}
	return lines
}

func (m *model) statusLine() string {
	if !m.state.Label.Level.Valid() {
		return ""
	}
	line := badge(m.state.Label) + " " + faint.Render(m.state.Model)
	if hint := " · / commands · Ctrl-J new line · Ctrl-D leaves"; ansi.StringWidth(line+hint) <= m.width {
		line += faint.Render(hint)
	}
	return line
}
