package main

import (
	"fmt"
	"io"
	"strings"

	"triggerfish/messages"
)

// turnView shows a conversation's frames as they come.
type turnView struct {
	answers io.Writer // the model's words
	notes   io.Writer // everything else
	painter painter   // for notes

	streamed strings.Builder // of the answer under way
	midLine  bool
}

func (v *turnView) show(frame messages.Frame) {
	switch frame.Type {
	case messages.FrameChunk:
		v.streamed.WriteString(frame.Text)
		v.say(frame.Text)
	case messages.FrameResponse:
		rest, continues := strings.CutPrefix(frame.Text, v.streamed.String())
		if !continues {
			v.endAnswer()
		}
		v.say(rest)
		v.endAnswer()
	case messages.FrameReset:
		if v.streamed.Len() > 0 {
			v.note(inkFaint, "(the model broke off; starting again)")
		}
	case messages.FrameToolCall:
		v.note(inkFaint, "→ "+excerpt(frame.Name+" "+string(frame.Args)))
	case messages.FrameToolResult:
		if frame.Blocked {
			v.note(inkRed, "✗ "+frame.Result)
		} else if frame.Failed {
			v.note(inkFaint, "✗ "+excerpt(frame.Result))
		}
	case messages.FrameTaintChanged:
		if frame.Cause != "" {
			v.note(inkYellow, fmt.Sprintf("▲ now %s: %s", frame.Label(), excerpt(frame.Cause)))
		}
	case messages.FrameNotification:
		v.note(inkCyan, "While you were away: "+frame.Message)
	case messages.FrameError:
		v.note(inkRed, "error: "+frame.Message)
	case messages.FrameCancelled:
		v.note(inkFaint, "(stopped)")
	}
}

func (v *turnView) say(text string) {
	if text = printable(text); text != "" {
		fmt.Fprint(v.answers, text)
		v.midLine = !strings.HasSuffix(text, "\n")
	}
}

func (v *turnView) endAnswer() {
	if v.midLine {
		v.say("\n")
	}
	v.streamed.Reset()
}

func (v *turnView) note(with ink, text string) {
	v.endAnswer()
	fmt.Fprintln(v.notes, v.painter.paint(with, printable(text)))
}
