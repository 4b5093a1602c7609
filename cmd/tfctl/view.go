package main

import (
	"fmt"
	"io"
	"strings"

	"triggerfish/cmd/tfctl/tui"
	"triggerfish/messages"
)

// page is where a conversation is written. It is given only printable text.
type page interface {
	Say(fragment string)
	EndAnswer()
	Note(tone tui.Tone, text string)
}

// turnView puts a conversation's frames into words, for any page.
type turnView struct {
	page page

	streaming string          // the id of the message whose answer is under way
	streamed  strings.Builder // of that answer
}

func (v *turnView) show(frame messages.Frame) {
	// A command's reply or a notice may come in the middle of an answer, which then goes on.
	interjects := v.streamed.Len() > 0 && frame.ID != v.streaming
	tone, text := v.remark(frame)
	switch {
	case frame.Type == messages.FrameChunk:
		v.streaming = frame.ID
		v.streamed.WriteString(frame.Text)
		v.page.Say(printable(frame.Text))
	case frame.Type == messages.FrameResponse && !interjects:
		rest, continues := strings.CutPrefix(frame.Text, v.streamed.String())
		if !continues {
			v.endAnswer()
		}
		v.page.Say(printable(rest))
		v.endAnswer()
	case text != "":
		if !interjects {
			v.endAnswer()
		}
		v.note(tone, text)
	}
}

// remark is what to note about a frame, if anything.
func (v *turnView) remark(frame messages.Frame) (tui.Tone, string) {
	switch kind := frame.Type; {
	case kind == messages.FrameResponse:
		return tui.Answer, frame.Text
	case kind == messages.FrameReset && v.streamed.Len() > 0:
		return tui.Aside, "(the model broke off; starting again)"
	case kind == messages.FrameToolCall:
		return tui.Aside, "→ " + excerpt(frame.Name+" "+string(frame.Args))
	case kind == messages.FrameToolResult && frame.Blocked:
		return tui.Blocked, "✗ " + frame.Result
	case kind == messages.FrameToolResult && frame.Failed:
		return tui.Aside, "✗ " + excerpt(frame.Result)
	case kind == messages.FrameTaintChanged && frame.Cause != "":
		return tui.Rise, fmt.Sprintf("▲ now %s: %s", frame.Label(), excerpt(frame.Cause))
	case kind == messages.FrameNotification:
		return tui.Notice, "While you were away:\n" + frame.Message
	case kind == messages.FrameError:
		return tui.Failure, "error: " + frame.Message
	case kind == messages.FrameCancelled:
		return tui.Aside, "(stopped)"
	}
	return tui.Aside, ""
}

func (v *turnView) endAnswer() {
	v.page.EndAnswer()
	v.streamed.Reset()
}

func (v *turnView) note(tone tui.Tone, text string) { v.page.Note(tone, printable(text)) }

// plainPage writes lines, and never moves the cursor.
type plainPage struct {
	answers io.Writer // the model's words
	notes   io.Writer // everything else
	painter painter   // for notes
	midLine bool
}

func (p *plainPage) Say(fragment string) {
	if fragment != "" {
		fmt.Fprint(p.answers, fragment)
		p.midLine = !strings.HasSuffix(fragment, "\n")
	}
}

func (p *plainPage) EndAnswer() {
	if p.midLine {
		p.Say("\n")
	}
}

func (p *plainPage) Note(tone tui.Tone, text string) {
	if tone == tui.Said { // the terminal has echoed it, or a script knows it
		return
	}
	inks := map[tui.Tone]ink{
		tui.Aside: inkFaint, tui.Notice: inkCyan, tui.Question: inkYellow, tui.Rise: inkYellow, tui.Blocked: inkRed, tui.Failure: inkRed,
	}
	if tone == tui.Question {
		text += "\nApprove? Type y or n."
	}
	p.EndAnswer()
	fmt.Fprintln(p.notes, p.painter.paint(inks[tone], text))
}
