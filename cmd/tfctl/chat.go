package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"triggerfish/adapters/gateway/client"
	"triggerfish/cmd/tfctl/quickstart"
	"triggerfish/cmd/tfctl/tui"
	"triggerfish/config"
	"triggerfish/messages"
)

const (
	recalledEntries = 200 // that the input's history is drawn from
	recapExchanges  = 3
	recapLines      = 40 // of one message
)

func init() { quickstart.Finish() }

// conversation names one of the owner's conversations.
type conversation struct {
	dir            config.Dir
	agent, session string
	unattended     bool
}

func conversationFlags(cmd *cobra.Command) *conversation {
	var c conversation
	cmd.Flags().StringVarP(&c.session, "session", "s", "", `the conversation's name (default "main")`)
	cmd.Flags().StringVarP(&c.agent, "agent", "a", "", "the agent to talk to (default: agents.default)")
	return &c
}

// join opens the conversation, and starts the daemon if need be.
func (c conversation) join(ctx context.Context) (*client.Chat, error) {
	open := client.OpenChat
	if c.unattended {
		open = client.OpenUnattended
	}
	link, err := open(ctx, c.dir, c.agent, c.session)
	if !errors.Is(err, client.ErrNotRunning) {
		return link, err
	}
	if _, _, err := ensureDaemon(ctx, c.dir); err != nil {
		return nil, err
	}
	return open(ctx, c.dir, c.agent, c.session)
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

func chat(cmd *cobra.Command, talk conversation) error {
	ctx, cancel := signal.NotifyContext(cmd.Context(), syscall.SIGTERM)
	defer cancel()
	link, err := talk.join(ctx)
	if err != nil {
		return err
	}
	r := &repl{conversation: talk, keyboard: interactive()}
	hello, err := r.attach(ctx, link)
	if err != nil {
		return err
	}
	if r.keyboard && bool(painterFor(os.Stdout)) {
		r.openScreen(ctx, hello.Session)
	} else {
		r.wear(newConsole(cmd.InOrStdin(), cmd.OutOrStdout(), r.keyboard))
		if r.keyboard {
			r.view.note(tui.Aside, "Talking to "+r.state.Model+". /help lists commands, Ctrl-C stops a turn, Ctrl-D leaves.")
		}
	}
	err = r.run(ctx)
	if err == nil && r.failed && !r.keyboard {
		err = errors.New("not every message was answered")
	}
	return errors.Join(err, r.face.Close())
}

func (r *repl) wear(f face) { r.face, r.view.page = f, f }

// openScreen starts the full face, with the conversation's last exchanges on it.
func (r *repl) openScreen(ctx context.Context, session messages.SessionID) {
	// A conversation that has not begun has no history, and says so with an error.
	entries, _ := rpc(ctx, r.dir, messages.GetHistory, messages.HistoryQuery{SessionRef: messages.SessionRef{Session: session}, Limit: recalledEntries})
	entries = slices.DeleteFunc(entries, func(e messages.Entry) bool { return e.Speaker == messages.FromTool || len(e.Calls) > 0 || e.Text == "" })
	var history []string
	var exchanges []int
	for i, entry := range entries {
		if entry.Speaker != messages.FromUser {
			continue
		}
		// Sent again from here, what an outsider wrote would pass for the owner's words.
		if words, _, _ := strings.Cut(entry.Text, "\n\n<untrusted>\n"); entry.Citable {
			history = append(history, words)
		}
		exchanges = append(exchanges, i)
	}
	width, height, _ := term.GetSize(int(os.Stdout.Fd()))
	r.wear(tui.Open(history, width, height))
	r.view.note(tui.Aside, "Triggerfish "+messages.Version+" · "+string(session))
	if len(exchanges) > 0 {
		r.recap(entries[exchanges[max(len(exchanges)-recapExchanges, 0)]:])
	}
}

func (r *repl) recap(entries []messages.Entry) {
	for _, entry := range entries {
		tone, lines := tui.Said, strings.SplitN(entry.Text, "\n", recapLines+1)
		if entry.Speaker == messages.FromAssistant {
			tone = tui.Answer
		}
		r.view.note(tone, strings.Join(lines[:min(len(lines), recapLines)], "\n"))
		if r.recapped = ""; len(lines) > recapLines {
			r.view.note(tui.Aside, "… `tfctl sessions history` has the rest.")
		} else if tone == tui.Answer {
			r.recapped = entry.Text
		}
	}
}
