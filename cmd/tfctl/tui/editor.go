package tui

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"triggerfish/messages"
)

const (
	inputRows = 8
	// Text past maxUnfolded bytes or inputRows lines is folded into a token.
	maxUnfolded = 2000
	// maxTypedRows is the text area's own limit.
	maxTypedRows = 10_000
)

// editor is the input, with its history and completion.
type editor struct {
	area  textarea.Model
	begun time.Time
	folds []string // tokens, each followed by the text that it stands for
	aside string   // a draft that made way for an approval

	history  []string
	recalled int    // how far back in history the input is
	draft    string // what the input held before that
	choice   int    // among the matches
}

func newEditor(history []string) editor {
	area := textarea.New()
	area.ShowLineNumbers, area.DynamicHeight = false, true
	area.MinHeight, area.MaxHeight, area.MaxContentHeight, area.MaxWidth = 1, inputRows, maxTypedRows, 0
	area.KeyMap.InsertNewline.SetKeys("ctrl+j", "alt+enter", "shift+enter")
	area.SetStyles(textarea.Styles{
		Focused: textarea.StyleState{Prompt: blue.Bold(true), Selection: bold.Reverse(true)},
		Cursor:  textarea.CursorStyle{Shape: tea.CursorBar, Blink: true},
	})
	area.SetPromptFunc(len(margin), func(at textarea.PromptInfo) string {
		if at.LineNumber == 0 {
			return "› "
		}
		return margin
	})
	area.SetVirtualCursor(false)
	area.Focus()
	return editor{area: area, history: slices.Compact(history)}
}

func (e *editor) empty() bool { return e.area.Value() == "" }

func (e *editor) text() string { return strings.NewReplacer(e.folds...).Replace(e.area.Value()) }

func (e *editor) press(key tea.KeyPressMsg) {
	matches, row := e.matches(), e.area.LineInfo()
	switch name := key.String(); {
	case name == "tab" && len(matches) > 0:
		e.set(matches[e.choice].text)
	case name == "up" && len(matches) > 0:
		e.choice = (e.choice + len(matches) - 1) % len(matches)
	case name == "down" && len(matches) > 0:
		e.choice = (e.choice + 1) % len(matches)
	case name == "up" && e.area.Line() == 0 && row.RowOffset == 0:
		e.recall(e.recalled + 1)
	case name == "down" && e.area.Line() == e.area.LineCount()-1 && row.RowOffset >= row.Height-1:
		e.recall(e.recalled - 1)
	default:
		if e.empty() {
			e.begun, e.recalled = time.Now(), 0
		}
		e.area, _ = e.area.Update(key) // its commands only reach the system's clipboard
		e.choice = 0
	}
}

// insert adds text that was not typed. What the text area would alter or be
// slow with is folded, and so is sent exactly.
func (e *editor) insert(text string) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	altered := strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) })
	if altered || lines > inputRows || len(text) > maxUnfolded {
		token := fmt.Sprintf("[text %d: %d lines]", len(e.folds)/2+1, lines)
		if lines == 1 {
			token = fmt.Sprintf("[text %d: %d bytes]", len(e.folds)/2+1, len(text))
		}
		e.folds, text = append(e.folds, token, text), token
	}
	e.area, _ = e.area.Update(tea.PasteMsg{Content: text})
	e.begun, e.choice = time.Time{}, 0
}

func (e *editor) set(text string) {
	e.area.Reset()
	e.folds = nil
	e.insert(text)
}

func (e *editor) recall(back int) {
	if back < 0 || back > len(e.history) {
		return
	}
	if e.recalled == 0 {
		e.draft = e.text()
	}
	if e.recalled = back; back == 0 {
		e.set(e.draft)
	} else {
		e.set(e.history[len(e.history)-back])
	}
}

// enter takes the input, unless it is half a command: that is completed instead.
func (e *editor) enter() (line Line, entered bool) {
	if matches := e.matches(); len(matches) > 0 && !strings.EqualFold(strings.TrimSpace(matches[e.choice].text), e.area.Value()) {
		e.set(matches[e.choice].text)
		return line, false
	}
	line.Begun = e.begun
	line.Text = e.take()
	return line, strings.TrimSpace(line.Text) != ""
}

// take empties the input into the history.
func (e *editor) take() string {
	text := strings.TrimRight(e.text(), "\n")
	if strings.TrimSpace(text) != "" {
		e.history = slices.Compact(append(e.history, text))
	}
	e.recalled = 0
	e.set("")
	return text
}

func (e *editor) giveBack(text string) {
	if !e.empty() {
		e.insert("\n")
	}
	e.insert(text)
}

func (e *editor) setAside() {
	e.aside = strings.TrimPrefix(e.aside+"\n"+e.text(), "\n")
	e.set("")
}

func (e *editor) bringBack() {
	if e.aside != "" {
		e.giveBack(e.aside)
		e.aside = ""
	}
}

// match is a way to finish the input.
type match struct{ text, usage, help string }

func (e *editor) matches() (found []match) {
	typed := strings.ToLower(e.area.Value())
	if !strings.HasPrefix(typed, "/") || e.recalled > 0 {
		return nil
	}
	for _, command := range append(slices.Clip(messages.SlashCommands), messages.SlashCommand{Name: "quit", Help: "leave the chat"}) {
		name := "/" + command.Name
		switch {
		case strings.HasPrefix(name, typed) && command.Usage == "":
			found = append(found, match{name, "", command.Help})
		case strings.HasPrefix(name, typed):
			found = append(found, match{name + " ", command.Usage, command.Help})
		case command.Usage == " LEVEL" && strings.HasPrefix(typed, name+" "):
			for _, level := range messages.Levels {
				if text := name + " " + level.String(); strings.HasPrefix(strings.ToLower(text), typed) {
					found = append(found, match{text: text})
				}
			}
		}
	}
	return found
}
