package session

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"triggerfish/messages"
)

// draw replaces the session's canvas, in the commit of the call that drew it.
func (s *state) draw(canvas messages.Canvas) {
	if s.record.Canvas != "" {
		s.write(messages.Canvases.Delete(s.record.Canvas))
	}
	s.record.Canvas = entryPrefix(s.record.ID) + messages.Ordinal(s.record.Next())
	s.write(messages.Canvases.Put(s.record.Canvas, canvas))
}

// Canvas reads what a session has drawn. One that has not begun has drawn nothing.
func (d *Directory) Canvas(_ context.Context, ref messages.SessionRef) (messages.Canvas, error) {
	canvas, _, err := d.canvas(ref.Session)
	return canvas, err
}

func (d *Directory) canvas(id messages.SessionID) (messages.Canvas, messages.Label, error) {
	record, _, err := messages.Sessions.Get(d.store, string(id))
	canvas := messages.Canvas{}
	if err == nil {
		canvas, _, err = messages.Canvases.Get(d.store, record.Canvas)
	}
	canvas.Panels = append([]messages.Panel{}, canvas.Panels...)
	return canvas, record.Label, err
}

// FillForm makes a message of the owner's answers to a form. The model wrote
// the form, so they come as a quote: under its label, and citing no URL.
func (d *Directory) FillForm(in messages.Inbound, id string, values map[string]messages.Cell) (messages.Inbound, error) {
	canvas, label, err := d.canvas(in.Session)
	if err != nil {
		return in, err
	}
	form := canvas.Find(id)
	if form == nil || form.Type != messages.Form {
		return in, fmt.Errorf("the form %.80q is no longer on the canvas", id)
	}
	lines := []string{fmt.Sprintf("The form %q, filled in:", id)}
	for _, field := range form.Props.Fields {
		value := values[field.Name]
		switch {
		case value == "" && field.Required:
			return in, fmt.Errorf("the field %q needs an answer", field.Name)
		case value != "" && field.Type == "select" && !slices.Contains(field.Options, value):
			return in, fmt.Errorf("%.80q is not an option of the field %q", value, field.Name)
		}
		lines = append(lines, fmt.Sprintf("%s: %q", field.Name, value))
	}
	in.Text, in.Answers = "These are my answers.", &messages.Quote{Text: strings.Join(lines, "\n"), Label: label}
	return in, nil
}
