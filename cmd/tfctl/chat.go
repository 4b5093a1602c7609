package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"triggerfish/adapters/gateway/client"
	"triggerfish/config"
	"triggerfish/messages"
)

const reconnectInterval = 250 * time.Millisecond

// conversation names one of the owner's conversations.
type conversation struct {
	dir            config.Dir
	agent, session string
}

func conversationFlags(cmd *cobra.Command) *conversation {
	var c conversation
	cmd.Flags().StringVarP(&c.session, "session", "s", "", `the conversation's name (default "main")`)
	cmd.Flags().StringVarP(&c.agent, "agent", "a", "", "the agent to talk to (default: agents.default)")
	return &c
}

// join opens the conversation, and starts the daemon if need be.
func (c conversation) join(ctx context.Context) (*client.Chat, error) {
	link, err := client.OpenChat(ctx, c.dir, c.agent, c.session)
	if !errors.Is(err, client.ErrNotRunning) {
		return link, err
	}
	if _, _, err := ensureDaemon(ctx, c.dir); err != nil {
		return nil, err
	}
	return client.OpenChat(ctx, c.dir, c.agent, c.session)
}

// greeting reads a link's first frame, which may say why the conversation cannot be opened.
func greeting(ctx context.Context, link *client.Chat) (messages.Frame, error) {
	frame, err := link.Next(ctx)
	return frame, errors.Join(err, failureOf(frame))
}

func chatCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "chat", Short: "Talk to your agent", Args: cobra.NoArgs}
	talk := conversationFlags(cmd)
	cmd.RunE = inDir(func(cmd *cobra.Command, dir config.Dir, _ []string) error {
		talk.dir = dir
		return chat(cmd, *talk)
	})
	return cmd
}

// repl is a running chat. It reads a line, follows that turn to its end, and
// reads the next.
type repl struct {
	conversation
	console *console
	view    turnView
	prompts *prompts // of this link

	link   *client.Chat          // nil while the daemon is away
	frames <-chan messages.Frame // closed when the link breaks

	pending  string // the id of the message being answered
	stopping bool   // Ctrl-C was pressed during this turn
	failed   bool   // a message got no answer
	unheeded bool   // the last line was a slash command, and has not succeeded
}

func chat(cmd *cobra.Command, talk conversation) error {
	ctx, cancel := signal.NotifyContext(cmd.Context(), syscall.SIGTERM)
	defer cancel()
	link, err := talk.join(ctx)
	if err != nil {
		return err
	}
	screen := newConsole(cmd)
	defer screen.restore()
	r := &repl{conversation: talk, console: screen, view: turnView{answers: screen, notes: screen, painter: screen.painter}}
	if err := r.attach(ctx, link); err != nil {
		return err
	}
	if err := r.run(ctx); !errors.Is(err, io.EOF) {
		return err
	}
	if r.failed && !interactive() {
		return errors.New("not every message was answered")
	}
	return nil
}

// run returns io.EOF when the person leaves.
func (r *repl) run(ctx context.Context) (err error) {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	var lines <-chan typedLine
	for err == nil {
		if lines == nil && (r.pending == "" || r.prompts.waiting()) {
			lines = r.console.nextLine()
		}
		var retry <-chan time.Time
		if r.link == nil {
			retry = time.After(reconnectInterval)
		}
		select {
		case line := <-lines:
			if lines, err = nil, line.err; err == nil {
				err = r.submit(ctx, line.text)
			}
		case frame, open := <-r.frames:
			if open {
				r.receive(frame)
			} else {
				r.detach()
			}
		case <-retry:
			// A daemon that was stopped on purpose stays so until the next message.
			if link, away := client.OpenChat(ctx, r.dir, r.agent, r.session); away == nil {
				_ = r.attach(ctx, link) // tried again shortly
			}
		case <-interrupts:
			if r.pending == "" || r.stopping {
				return io.EOF
			}
			r.stopping = true
			_ = r.link.Send(ctx, messages.Frame{Type: messages.FrameCancel}) // a broken link closes frames
		case <-ctx.Done():
			return io.EOF
		}
	}
	return err
}

// attach takes a link's greeting, and passes its later frames to r.frames.
func (r *repl) attach(ctx context.Context, link *client.Chat) error {
	hello, err := greeting(ctx, link)
	if err != nil {
		_ = link.Close()
		return err
	}
	r.console.setLabel(hello.Label())
	if interactive() {
		r.view.note(inkFaint, fmt.Sprintf("Talking to %s/%s. /help lists commands, Ctrl-C stops a turn, Ctrl-D leaves.", hello.Provider, hello.Model))
	}
	frames := make(chan messages.Frame)
	r.link, r.frames, r.prompts = link, frames, &prompts{keyboard: interactive()}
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
	return nil
}

func (r *repl) detach() {
	r.view.note(inkFaint, "The daemon went away. What it had accepted is answered when it is back.")
	r.failed = r.failed || r.pending != ""
	r.link, r.frames, r.pending, r.prompts = nil, nil, "", &prompts{}
}

func (r *repl) submit(ctx context.Context, text string) (err error) {
	switch strings.TrimSpace(text) {
	case "":
		return nil
	case "/quit", "/exit":
		return io.EOF
	}
	if answer, ok := r.prompts.answer(text); ok {
		_ = r.link.Send(ctx, answer) // a broken link closes frames, and the next one asks again
		return nil
	}
	if r.unheeded && !interactive() { // the next lines may count on a /classify or a /new
		return errors.New("a slash command failed, so the lines after it were not sent: mend it and send them again")
	}
	r.unheeded = strings.HasPrefix(strings.TrimSpace(text), "/")
	if len(text) > messages.MaxMessageBytes {
		err = errors.New("it is over 1 MiB: save it and ask the agent to read the file")
	} else if r.link == nil {
		var link *client.Chat
		if link, err = r.join(ctx); err == nil {
			err = r.attach(ctx, link)
		}
	}
	id := rand.Text()
	if err == nil {
		err = r.link.Send(ctx, messages.Frame{Type: messages.FrameMessage, ID: id, Content: text})
	}
	if err != nil {
		r.failed = true
		r.view.note(inkRed, "Your message was not sent: "+err.Error())
	} else {
		r.pending, r.stopping = id, false
	}
	return nil
}

func (r *repl) receive(frame messages.Frame) {
	if label := frame.Label(); label.Level.Valid() {
		r.console.setLabel(label)
	}
	r.prompts.follow(frame, &r.view)
	ours := r.pending != "" && frame.ID == r.pending
	// Another terminal's turn appears whole, so as not to write over the prompt.
	if ours || frame.Type != messages.FrameChunk {
		r.view.show(frame)
	}
	if ours && frame.Type.Ends() {
		r.pending, r.failed = "", r.failed || frame.Type != messages.FrameResponse
		r.unheeded = r.unheeded && frame.Type != messages.FrameResponse
	}
}
