package gateway

import (
	"encoding/json"
	"errors"

	"triggerfish/messages"
)

// translate gives the frame for an event, or none if clients are not told of it.
func translate(event messages.Event) (about messages.About, next queued) {
	switch e := event.(type) {
	case messages.MessageAccepted:
		about, next.frame = e.About, messages.Frame{Type: messages.FrameAccepted}
	case messages.TextStreamed:
		about, next.frame = e.About, messages.Frame{Type: messages.FrameChunk, Text: e.Text}
	case messages.TextWithdrawn:
		about, next.frame = e.About, messages.Frame{Type: messages.FrameReset}
	case messages.ToolCalled:
		about, next.frame = e.About, messages.Frame{Type: messages.FrameToolCall, Name: e.Call.Name, Args: asJSON(e.Call.Args)}
	case messages.ToolReturned:
		about, next.frame = e.About, messages.Frame{
			Type: messages.FrameToolResult, Name: e.Result.Tool, Result: e.Result.Text, Failed: e.Result.Failed, Blocked: e.Result.Blocked,
		}
	case messages.LabelRose:
		about, next.frame = e.About, taintFrame(e.Rise.To, e.Rise.Cause)
	case messages.SessionRenewed:
		about, next.frame = e.About, taintFrame(e.Label, "")
	case messages.Posted:
		about.Session, next = e.Session, unprompted(e.Outgoing)
	case messages.ApprovalClosed:
		about.Session, next.frame = e.Shown, messages.Frame{Type: messages.FrameConfirmClosed, Nonce: e.ID}
	case messages.TurnEnded:
		about, next = e.About, queued{frame: endFrame(e.Outcome, e.Reply), receipt: &receipt{out: e.Reply}}
		if e.From != "" {
			if next = unprompted(e.Reply); e.Outcome == messages.Cancelled {
				next = queued{}
			}
		}
	}
	return about, next
}

// unprompted gives the frame for a notice or a question, which answer no message.
func unprompted(out messages.Outgoing) queued {
	frame := messages.Frame{Type: messages.FrameNotification, Message: out.Text, Nonce: out.Approval}
	if out.Approval != "" {
		frame.Type = messages.FrameConfirm
	}
	return queued{frame: frame, receipt: &receipt{out: out}}
}

func asJSON(args string) json.RawMessage {
	raw := []byte(args)
	if !json.Valid(raw) {
		raw, _ = json.Marshal(args) // a string always encodes
	}
	return raw
}

func taintFrame(label messages.Label, cause string) messages.Frame {
	return messages.Frame{Type: messages.FrameTaintChanged, Level: label.Level, Untrusted: label.Untrusted, Cause: cause}
}

func endFrame(outcome messages.Outcome, reply messages.Outgoing) messages.Frame {
	switch outcome {
	case messages.Answered:
		return messages.Frame{Type: messages.FrameResponse, Text: reply.Text, Taint: reply.Label.Level, Untrusted: reply.Label.Untrusted}
	case messages.Cancelled:
		return messages.Frame{Type: messages.FrameCancelled}
	default:
		return messages.Frame{Type: messages.FrameError, Message: reply.Text}
	}
}

// errorFrame tells a client why one of its frames came to nothing.
func errorFrame(sent messages.Frame, err error) messages.Frame {
	return messages.Frame{Type: messages.FrameError, ID: sent.ID, Nonce: sent.Nonce, Message: err.Error(), Duplicate: errors.Is(err, messages.ErrDuplicate)}
}

func greetingFrames(id messages.SessionID, g messages.Greeting) []queued {
	frames := []queued{{frame: messages.Frame{
		Type: messages.FrameConnected, Session: id, Provider: g.Model.Provider, Model: g.Model.Model, Taint: g.Label.Level, Untrusted: g.Label.Untrusted,
		Entries: g.Entries, Busy: g.Busy,
	}}}
	for _, held := range g.Held {
		frames = append(frames, unprompted(held))
	}
	return frames
}

// wireFrame spells out the fields that a frame of its type always has, even
// when they are empty or false.
type wireFrame struct {
	*messages.Frame
	Text      *string `json:"text,omitzero"`
	Result    *string `json:"result,omitzero"`
	Blocked   *bool   `json:"blocked,omitzero"`
	Untrusted *bool   `json:"untrusted,omitzero"`
}

func spell(frame *messages.Frame) wireFrame {
	spelt := wireFrame{Frame: frame}
	switch frame.Type {
	case messages.FrameChunk:
		spelt.Text = &frame.Text
	case messages.FrameResponse:
		spelt.Text, spelt.Untrusted = &frame.Text, &frame.Untrusted
	case messages.FrameToolResult:
		spelt.Result, spelt.Blocked = &frame.Result, &frame.Blocked
	case messages.FrameConnected, messages.FrameTaintChanged:
		spelt.Untrusted = &frame.Untrusted
	}
	return spelt
}
