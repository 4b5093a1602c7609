package main

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"triggerfish/adapters/gateway/client"
	"triggerfish/cmd/tfctl/tui"
	"triggerfish/messages"
)

const reconnectInterval = 250 * time.Millisecond

// repl is a running chat, whichever face it wears.
type repl struct {
	conversation
	keyboard bool // a person is there, and not a script
	face     face
	view     turnView
	state    tui.State
	prompts  *prompts // of this link

	link   *client.Chat          // nil while the daemon is away
	frames <-chan messages.Frame // closed when the link breaks

	pending  []*utterance // that have no answer yet, oldest first
	recapped string       // the answer that the opening recap ended with
	stopping bool         // Ctrl-C was pressed during this turn
	failed   bool         // a message got no answer
	unheeded bool         // the last line was a slash command, and it failed
}

// utterance is a message of the owner's, on its way.
type utterance struct {
	id, text, excerpt     string
	sent, accepted, shown bool
}

func (u *utterance) isCommand() bool { return strings.HasPrefix(strings.TrimSpace(u.text), "/") }

func (u *utterance) isUrgent() bool {
	word := strings.Fields(u.text)[0]
	return slices.ContainsFunc(messages.SlashCommands, func(c messages.SlashCommand) bool { return c.Urgent && "/"+c.Name == word })
}

// run returns when the person leaves.
func (r *repl) run(ctx context.Context) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	for {
		r.advance(ctx)
		var lines <-chan tui.Line
		if r.keyboard || len(r.pending) == 0 {
			lines = r.face.Lines()
		}
		var retry <-chan time.Time
		if r.link == nil {
			retry = time.After(reconnectInterval)
		}
		select {
		case line, open := <-lines:
			if word := strings.TrimSpace(line.Text); !open || word == "/quit" || word == "/exit" {
				return nil
			} else if err := r.submit(ctx, line); err != nil {
				return err
			}
		case frame, open := <-r.frames:
			if open {
				r.receive(ctx, frame)
			} else {
				r.detach()
			}
		case <-retry:
			// A daemon that was stopped on purpose stays so until the next message.
			if link, away := client.OpenChat(ctx, r.dir, r.agent, r.session); away == nil {
				_, _ = r.attach(ctx, link) // tried again shortly
			}
		case <-r.face.Stops():
			r.send(ctx, messages.Frame{Type: messages.FrameCancel})
		case <-interrupts:
			if len(r.pending) == 0 || r.stopping {
				return nil
			}
			r.stopping = true
			r.send(ctx, messages.Frame{Type: messages.FrameCancel})
		case <-ctx.Done():
			return nil
		}
	}
}

func (r *repl) send(ctx context.Context, frame messages.Frame) {
	if r.link != nil {
		_ = r.link.Send(ctx, frame) // a broken link closes frames
	}
}

// advance sends what may go, and shows where things stand. A message waits here
// for a command before it, since it may count on a /classify or a /new.
func (r *repl) advance(ctx context.Context) {
	r.state.Queued = nil
	behindCommand := false
	for i, u := range r.pending {
		if !u.sent && (!behindCommand || u.isUrgent()) {
			u.sent = true
			r.send(ctx, messages.Frame{Type: messages.FrameMessage, ID: u.id, Content: u.text})
		}
		behindCommand = behindCommand || u.isCommand()
		if i == 0 {
			r.echo(u)
		} else {
			r.state.Queued = append(r.state.Queued, u.excerpt)
		}
	}
	r.state.Away, r.state.Busy, r.state.Asking = r.link == nil, len(r.pending) > 0, r.prompts.waiting()
	r.face.Show(r.state)
}

func (r *repl) echo(u *utterance) {
	if !u.shown {
		u.shown = true
		r.view.note(tui.Said, u.text)
	}
}

// attach takes a link's greeting, and passes its later frames to r.frames.
func (r *repl) attach(ctx context.Context, link *client.Chat) (messages.Frame, error) {
	hello, err := greeting(ctx, link)
	if err != nil {
		_ = link.Close()
		return hello, err
	}
	frames := make(chan messages.Frame)
	r.link, r.frames, r.prompts = link, frames, &prompts{keyboard: r.keyboard}
	r.state.Label, r.state.Model = hello.Label(), modelOf(hello)
	go func() {
		defer close(frames)
		defer link.Close()
		for {
			frame, err := link.Next(ctx)
			if err != nil {
				return
			}
			select {
			case frames <- frame:
			case <-ctx.Done():
				return
			}
		}
	}()
	return hello, nil
}

func modelOf(hello messages.Frame) string { return excerpt(hello.Provider + "/" + hello.Model) }

func (r *repl) detach() {
	r.view.endAnswer()
	for _, u := range r.pending {
		if u.accepted {
			r.echo(u)
		} else {
			r.face.GiveBack(u.text)
		}
	}
	r.view.note(tui.Aside, "The daemon went away. What it had accepted is answered when it is back.")
	r.failed = r.failed || len(r.pending) > 0
	r.unheeded = slices.ContainsFunc(r.pending, (*utterance).isCommand)
	r.link, r.frames, r.pending, r.prompts, r.state.Tool = nil, nil, nil, &prompts{}, ""
}

func (r *repl) submit(ctx context.Context, line tui.Line) (err error) {
	if strings.TrimSpace(line.Text) == "" {
		r.view.note(tui.Said, "") // for a fresh prompt
		return nil
	}
	switch word, isAnswer := r.prompts.answer(line); {
	case word != nil:
		r.view.note(tui.Said, line.Text)
		r.send(ctx, *word) // if the link is broken, the next one asks again
		return nil
	case isAnswer:
		r.view.note(tui.Aside, typedTooSoon)
		return nil
	case r.unheeded && !r.keyboard:
		return errors.New("a slash command failed, so the lines after it were not sent: mend it and send them again")
	}
	u := &utterance{id: rand.Text(), text: line.Text, excerpt: excerpt(line.Text)}
	if len(u.text) > messages.MaxMessageBytes {
		err = errors.New("it is over 1 MiB: save it and ask the agent to read the file")
	} else if r.link == nil {
		var link *client.Chat
		if link, err = r.join(ctx); err == nil {
			_, err = r.attach(ctx, link)
		}
	}
	if err != nil {
		r.failed, r.unheeded = true, u.isCommand()
		r.view.note(tui.Failure, "Your message was not sent: "+err.Error())
		r.face.GiveBack(u.text)
	} else {
		r.pending, r.stopping, r.recapped = append(r.pending, u), false, ""
	}
	return nil
}

func (r *repl) receive(ctx context.Context, frame messages.Frame) {
	if frame.Type == messages.FrameTaintChanged {
		r.relabel(ctx, frame.Label())
	}
	r.prompts.follow(frame, &r.view)
	i := slices.IndexFunc(r.pending, func(u *utterance) bool { return u.id == frame.ID })
	switch {
	case i >= 0 && frame.Type == messages.FrameAccepted:
		r.pending[i].accepted = true
	case i >= 0:
		r.echo(r.pending[i])
		r.view.show(frame)
		r.follow(i, frame)
	case frame.Type == messages.FrameNotification && frame.Message == r.recapped:
		r.recapped = ""
		r.view.note(tui.Aside, "(that answer came while you were away)")
	case frame.Type == messages.FrameResponse: // another terminal's turn appears whole
		r.view.note(tui.Answer, frame.Text)
	case frame.Type != messages.FrameChunk:
		r.view.show(frame)
	}
}

// follow keeps track of the turn of one of the pending messages.
func (r *repl) follow(i int, frame messages.Frame) {
	switch {
	case frame.Type == messages.FrameToolCall:
		r.state.Tool = excerpt(frame.Name)
	case frame.Type == messages.FrameToolResult, frame.Type.Ends() && i == 0:
		r.state.Tool = ""
	}
	if !frame.Type.Ends() {
		return
	}
	unanswered := frame.Type != messages.FrameResponse
	r.failed, r.unheeded = r.failed || unanswered, unanswered && r.pending[i].isCommand()
	r.pending = slices.Delete(r.pending, i, i+1)
	r.pending = slices.DeleteFunc(r.pending, func(u *utterance) bool {
		if r.unheeded && !u.sent {
			r.face.GiveBack(u.text)
		}
		return r.unheeded && !u.sent
	})
}

// relabel also asks for the model, since each level may have its own and only a greeting names it.
func (r *repl) relabel(ctx context.Context, label messages.Label) {
	moved := label.Level != r.state.Label.Level
	if r.state.Label = label; !moved || !r.keyboard {
		return
	}
	if link, err := client.OpenChat(ctx, r.dir, r.agent, r.session); err == nil {
		defer link.Close()
		if hello, err := greeting(ctx, link); err == nil {
			r.state.Model = modelOf(hello)
		}
	}
}
