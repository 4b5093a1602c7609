package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"triggerfish/cmd/tfctl/tui"
	"triggerfish/config"
	"triggerfish/messages"
)

func approvalsCommand() *cobra.Command {
	cmd := commandGroup("approvals", "Answer the calls that wait for your word")
	list := report(&cobra.Command{Use: "list", Short: "Show the exact calls that are waiting", Args: cobra.NoArgs},
		func(cmd *cobra.Command, dir config.Dir, _ []string) ([]messages.Approval, error) {
			waiting, err := rpc(cmd.Context(), dir, messages.ListApprovals, messages.None{})
			return append([]messages.Approval{}, waiting...), err
		}, describeApprovals)
	cmd.AddCommand(list,
		answerCommand("approve ID", "Let the calls run, once", "Approved.", true),
		answerCommand("deny ID", "Refuse the calls", "Denied.", false))
	return cmd
}

func describeApprovals(out io.Writer, waiting []messages.Approval) {
	if len(waiting) == 0 {
		fmt.Fprintln(out, "Nothing is waiting for your word.")
	}
	for _, a := range waiting {
		fmt.Fprintf(out, "%s (%s, until %s)\n%s\n%s\n\n", a.ID, a.Label, localTime(a.Expires), a.Prompt.Text, howToAnswer(a.ID))
	}
}

func answerCommand(use, short, done string, approved bool) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(1),
		RunE: inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
			_, err := rpc(cmd.Context(), dir, messages.AnswerApproval, messages.Answer{ID: args[0], Approved: approved})
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), done)
			}
			return err
		}),
	}
}

func howToAnswer(id string) string {
	return fmt.Sprintf("Answer with `tfctl approvals approve %s` or `tfctl approvals deny %[1]s`.", id)
}

// readingTime is how long a prompt must have been showing before a key can be meant for it.
const readingTime = 500 * time.Millisecond

const typedTooSoon = "That was not typed after the question appeared, so it does not count. Type y or n."

// prompts are a conversation's open approvals. At a keyboard they are put one
// at a time, so that a "y" can mean only the one on the screen. A pipe cannot
// have read a prompt, and so answers none.
type prompts struct {
	keyboard bool

	mu    sync.Mutex
	open  []messages.Frame
	shown time.Time // of the first
}

// follow shows what a frame changes about the open prompts.
func (p *prompts) follow(frame messages.Frame, view *turnView) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.open, func(open messages.Frame) bool { return open.Nonce == frame.Nonce })
	switch {
	case frame.Type == messages.FrameConfirm && !p.keyboard:
		view.note(tui.Notice, frame.Message+"\n"+howToAnswer(frame.Nonce))
		return
	case frame.Type == messages.FrameConfirm && i < 0:
		i, p.open = len(p.open), append(p.open, frame)
	case frame.Type == messages.FrameConfirmClosed && i >= 0:
		p.open = slices.Delete(p.open, i, i+1)
	default:
		return
	}
	if i == 0 && len(p.open) > 0 {
		view.note(tui.Question, p.open[0].Message)
		p.shown = time.Now()
	}
}

// waiting reports whether the prompt that is showing has yet to be answered.
func (p *prompts) waiting() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.open) > 0 && p.open[0].Approved == nil
}

// answer takes a line for the word on the prompt that is showing, if it is one.
// A word that was begun too soon gives no frame.
func (p *prompts) answer(line tui.Line) (word *messages.Frame, isAnswer bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	said := strings.TrimSpace(line.Text)
	approved := isYes(said)
	if !approved && !isNo(said) || len(p.open) == 0 {
		return nil, false
	}
	if line.Begun.Before(p.shown.Add(readingTime)) {
		return nil, true
	}
	p.open[0].Approved = &approved
	return &messages.Frame{Type: messages.FrameConfirmResponse, Nonce: p.open[0].Nonce, Approved: &approved}, true
}
