package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"triggerfish/adapters/gateway/client"
	"triggerfish/cmd/tfctl/tui"
	"triggerfish/config"
	"triggerfish/messages"
)

// stdinPatience is how long a script's stdin may stay silent before it is taken
// for one that was only inherited.
const stdinPatience = 3 * time.Second

func askCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "ask TEXT",
		Short:   "Ask one thing and print the answer",
		Long:    "Ask one thing and print the answer. Piped input goes with it, as untrusted material.",
		Example: "  tfctl ask \"What is in my notes?\"\n  git diff | tfctl ask --session review \"Summarise this\"",
	}
	talk := conversationFlags(cmd)
	asJSON := jsonFlag(cmd)
	wait := cmd.Flags().Bool("stdin", false, "wait for piped input however long it takes")
	cmd.RunE = inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
		if len(args) == 0 {
			return errors.New(`there is nothing to ask: give the question, as in tfctl ask "What is in my notes?"`)
		}
		quoted, err := pipedInput(cmd.ErrOrStderr(), *wait)
		if err != nil {
			return err
		}
		talk.dir, talk.unattended = dir, !isTerminal(os.Stderr)
		view := &turnView{page: &plainPage{answers: cmd.OutOrStdout(), notes: cmd.ErrOrStderr(), painter: painterFor(os.Stderr)}}
		question := messages.Frame{Type: messages.FrameMessage, ID: rand.Text(), Content: strings.Join(args, " "), Quoted: quoted}
		asked := &prompts{keyboard: isTerminal(os.Stdin) && isTerminal(os.Stderr)}
		last, err := ask(cmd.Context(), *talk, question, asked, func(frame messages.Frame) {
			asked.follow(frame, view)
			// What has gone down a pipe cannot be taken back, so a pipe gets the final text alone.
			if frame.Type != messages.FrameChunk || isTerminal(os.Stdout) && !*asJSON {
				view.show(frame)
			}
		})
		switch {
		case err != nil:
		case *asJSON:
			err = writeJSON(cmd.OutOrStdout(), last)
		case last.Type == messages.FrameResponse:
			view.show(last)
		}
		view.endAnswer()
		return errors.Join(err, failureOf(last))
	})
	return cmd
}

func failureOf(last messages.Frame) error {
	switch last.Type {
	case messages.FrameError:
		return errors.New(last.Message)
	case messages.FrameCancelled:
		return errors.New("the turn was stopped")
	default:
		return nil
	}
}

// ask sends a question, shows what happens, and returns the frame that ends it.
func ask(ctx context.Context, talk conversation, question messages.Frame, asked *prompts, show func(messages.Frame)) (messages.Frame, error) {
	link, err := talk.join(ctx)
	if err != nil {
		return messages.Frame{}, err
	}
	defer link.Close()
	if _, err := greeting(ctx, link); err != nil {
		return messages.Frame{}, err
	}
	interrupted, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	defer context.AfterFunc(interrupted, func() {
		stop() // a second Ctrl-C ends this program
		_ = link.Send(ctx, messages.Frame{Type: messages.FrameCancel})
	})()

	listen := sync.OnceFunc(func() { go answerFromKeyboard(ctx, link, asked) })
	advice, accepted := "Ask again", false
	for err = link.Send(ctx, question); err == nil; {
		var frame messages.Frame
		switch frame, err = link.Next(ctx); {
		case frame.Nonce != "" && accepted: // an earlier prompt is not about this question
			if show(frame); asked.waiting() {
				listen()
			}
		case frame.ID != question.ID && frame.Type != messages.FrameNotification:
		case frame.Type.Ends():
			return frame, nil
		case frame.Type == messages.FrameAccepted:
			advice, accepted = "Your message is kept, and `tfctl chat` will show its answer", true
		default:
			show(frame)
		}
	}
	return messages.Frame{}, fmt.Errorf("the daemon went away (%w). %s", err, advice)
}

func answerFromKeyboard(ctx context.Context, link *client.Chat, asked *prompts) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		switch word, isAnswer := asked.answer(tui.Line{Text: lines.Text(), Begun: time.Now()}); {
		case word != nil:
			_ = link.Send(ctx, *word) // a broken link ends the question too
		case isAnswer:
			fmt.Fprintln(os.Stderr, typedTooSoon)
		case asked.waiting():
			fmt.Fprintln(os.Stderr, "Type y or n.")
		}
	}
}

// pipedInput reads stdin, unless it is a terminal or nobody writes to it.
func pipedInput(warnings io.Writer, wait bool) (string, error) {
	if isTerminal(os.Stdin) && !wait {
		return "", nil
	}
	input := bufio.NewReader(os.Stdin)
	// A person who typed the pipeline sees it wait, and can end it.
	if !wait && !isTerminal(os.Stderr) {
		spoke := make(chan struct{})
		go func() {
			_, _ = input.Peek(1)
			close(spoke)
		}()
		select {
		case <-spoke:
		case <-time.After(stdinPatience):
			fmt.Fprintf(warnings, "warning: nothing came on stdin in %v, so the question goes alone. Pass --stdin to wait for it.\n", stdinPatience)
			return "", nil
		}
	}
	data, err := io.ReadAll(io.LimitReader(asUTF8(input), messages.MaxMessageBytes+1))
	switch text := string(data); {
	case err != nil:
		return "", fmt.Errorf("cannot read stdin: %w", err)
	case len(text) > messages.MaxMessageBytes:
		return "", errors.New("the piped input is over 1 MiB: pipe less, or save it and ask the agent to read the file")
	case strings.ContainsRune(text, 0):
		return "", errors.New("the piped input is binary: convert it to text first")
	default:
		return text, nil
	}
}

func asUTF8(input io.Reader) io.Reader {
	return transform.NewReader(input, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}
