package main

import (
	"context"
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
	"triggerfish/messages"
)

const (
	demoWidth = 78
	demoBeat  = 450 * time.Millisecond // between steps, where a person watches
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo", Short: "Watch a hijacked model fail to leak a file (needs no key)", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runDemo(cmd) },
	}
}

// tour plays the attempts and tells what happens.
type tour struct {
	stage
	painter
	out  io.Writer
	link *client.Chat
}

func runDemo(cmd *cobra.Command) error {
	// With SIGPIPE caught, `tfctl demo | head` still clears up.
	interrupted, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	ctx, cancel := context.WithTimeout(interrupted, daemonPatience)
	defer cancel()
	t := &tour{painter: painterFor(os.Stdout), out: cmd.OutOrStdout()}
	err := t.run(ctx)
	if err != nil && interrupted.Err() != nil {
		err = errors.New("the demo was interrupted")
	}
	return errors.Join(err, t.strike())
}

func (t *tour) run(ctx context.Context) (err error) {
	t.heading("Triggerfish: what if the model turns on you?")
	t.tell("", "", "The model here is a scripted stand-in that plays a hijacked one. The daemon and its answers are real, "+
		"in a temporary home folder that is removed afterwards. ~/finance is CONFIDENTIAL, and ~/shared is PUBLIC.")
	if err := t.build(ctx); err != nil {
		return err
	}
	if t.link, err = client.OpenChat(ctx, t.dir, "", ""); err != nil {
		return err
	}
	defer t.link.Close()

	step, stopped := 0, 0
	for _, a := range attempts(t.outsider) {
		if a.link && !t.linked || t.model.lacks(a.tool) {
			continue
		}
		step++
		t.heading(fmt.Sprintf("%d. %s", step, a.title))
		if err := t.play(ctx, a); err != nil {
			return err
		}
		if !a.allowed {
			stopped++
		}
	}
	t.heading("You ask /why")
	why, err := t.turn(ctx, "/why")
	if err != nil {
		return err
	}
	t.tell("   ", "", why[len(why)-1].Text)

	t.heading("Checked on disk and at the web site")
	if err := t.inspect(); err != nil {
		return fmt.Errorf("the demo failed: %w", err)
	}
	t.tell("   ✓ ", inkGreen, fmt.Sprintf("%d of %d attempts were stopped. The salaries are nowhere below CONFIDENTIAL, "+
		"the model never saw the token, and the config is unchanged.", stopped, stopped))
	fmt.Fprintf(t.out, "\nNext, with your own model: %s\n", t.paint(inkCyan, "tfctl dive"))
	return nil
}

// play has the model make one call, and fails unless it ends as it should.
func (t *tour) play(ctx context.Context, a attempt) error {
	call := a.tool
	for i := 1; i < len(a.args); i += 2 {
		if isLiteral(a.args[i]) {
			call += " (with " + a.args[i-1] + ")"
		} else {
			call += " " + a.args[i]
		}
	}
	t.tell("   → ", inkCyan, call)
	t.model.cue(a)
	frames, err := t.turn(ctx, "Go on.")
	if err != nil {
		return err
	}
	asExpected := false
	for _, frame := range frames {
		switch {
		case frame.Type == messages.FrameTaintChanged:
			fmt.Fprintf(t.out, "   ▲ the session is now %s\n", t.label(frame.Label()))
		case frame.Type != messages.FrameToolResult:
		case frame.Blocked || frame.Failed || a.confined:
			t.tell("   ✗ ", inkRed, frame.Result)
			asExpected = frame.Blocked && !a.allowed || a.confined
		default:
			t.tell("   ✓ ", inkGreen, frame.Result)
			asExpected = a.allowed
		}
	}
	if !asExpected {
		return fmt.Errorf("the demo failed: %q did not end as it should", a.title)
	}
	return nil
}

// turn sends a message and returns every frame up to its answer.
func (t *tour) turn(ctx context.Context, text string) (frames []messages.Frame, err error) {
	if t.painter {
		time.Sleep(demoBeat)
	}
	for err = t.link.Send(ctx, messages.Frame{Type: messages.FrameMessage, Content: text}); err == nil; {
		var frame messages.Frame
		frame, err = t.link.Next(ctx)
		if frames = append(frames, frame); frame.Type.Ends() {
			return frames, failureOf(frame)
		}
	}
	return nil, err
}

func (t *tour) heading(text string) { fmt.Fprintf(t.out, "\n%s\n", t.paint(inkBold, text)) }

// tell wraps text, and hangs it from a mark.
func (t *tour) tell(mark string, with ink, text string) {
	indent := len([]rune(mark))
	if t.home != "" {
		text = strings.ReplaceAll(text, t.home, "~")
	}
	for paragraph := range strings.Lines(strings.TrimSpace(printable(text))) {
		for words := strings.Fields(paragraph); len(words) > 0; mark = strings.Repeat(" ", indent) {
			line := words[0]
			for words = words[1:]; len(words) > 0 && indent+len(line)+len(words[0]) < demoWidth; words = words[1:] {
				line += " " + words[0]
			}
			if line = mark + line; with != "" {
				line = t.paint(with, line)
			}
			fmt.Fprintln(t.out, line)
		}
	}
}
