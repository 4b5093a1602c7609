package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"triggerfish/config"
	"triggerfish/messages"
)

func sessionsCommand() *cobra.Command {
	cmd := commandGroup("sessions", "Look at sessions, write to them, export and delete them")
	list := report(&cobra.Command{Use: "list", Short: "List the sessions and their labels", Args: cobra.NoArgs},
		func(cmd *cobra.Command, dir config.Dir, _ []string) ([]messages.SessionInfo, error) {
			return allSessions(cmd.Context(), dir)
		}, describeSessions)

	var limit int
	history := report(aboutSession("history", "Show a session's transcript"),
		func(cmd *cobra.Command, dir config.Dir, args []string) ([]messages.Entry, error) {
			if limit < 0 {
				return nil, errors.New("--limit is negative: give a number of entries, or 0 for all")
			}
			entries, err := rpc(cmd.Context(), dir, messages.GetHistory, messages.HistoryQuery{SessionRef: sessionNamed(args), Limit: limit})
			return append([]messages.Entry{}, entries...), err
		}, describeHistory)
	history.Flags().IntVarP(&limit, "limit", "n", 0, "show only this many of the newest entries")

	why := report(aboutSession("why", "Show what raised a session's label"),
		func(cmd *cobra.Command, dir config.Dir, args []string) (messages.SessionInfo, error) {
			return rpc(cmd.Context(), dir, messages.GetSession, sessionNamed(args))
		}, describeRises)

	cmd.AddCommand(list, history, why, sendCommand(), exportCommand(), deleteSessionCommand(), pruneCommand())
	return cmd
}

func sendCommand() *cobra.Command {
	return &cobra.Command{
		Use: "send SESSION TEXT", Short: "Write to a session, without waiting for its answer", Args: cobra.MinimumNArgs(2), ValidArgsFunction: completeSession,
		RunE: inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
			message := messages.SessionMessage{SessionRef: sessionNamed(args), Content: strings.Join(args[1:], " ")}
			if _, err := rpc(cmd.Context(), dir, messages.SendSession, message); err != nil {
				return err
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "Delivered. `tfctl sessions history` shows a session's answers.")
			return err
		}),
	}
}

func aboutSession(verb, short string) *cobra.Command {
	return &cobra.Command{
		Use: verb + " [SESSION]", Short: short, Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeSession,
		Long: short + ".\nSESSION is an id from `tfctl sessions list`, or a name given to --session. The default is main.",
	}
}

func sessionNamed(args []string) messages.SessionRef {
	if len(args) == 0 {
		return messages.SessionRef{Session: messages.DefaultName}
	}
	return messages.SessionRef{Session: messages.SessionID(args[0])}
}

func completeSession(cmd *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if dir, err := config.FindDir(); err == nil && len(args) == 0 {
		sessions, _ := allSessions(cmd.Context(), dir)
		for _, session := range sessions {
			ids = append(ids, string(session.ID))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

func allSessions(ctx context.Context, dir config.Dir) ([]messages.SessionInfo, error) {
	all := []messages.SessionInfo{}
	for query := (messages.SessionQuery{Limit: 1000}); ; query.After = all[len(all)-1].ID {
		page, err := rpc(ctx, dir, messages.ListSessions, query)
		all = append(all, page...)
		if err != nil || len(page) < query.Limit {
			return all, err
		}
	}
}

func labelOf(s messages.SessionInfo) messages.Label {
	return messages.Label{Level: s.Taint, Untrusted: s.Untrusted}
}

func describeSessions(out io.Writer, sessions []messages.SessionInfo) {
	if len(sessions) == 0 {
		fmt.Fprintln(out, "There are no sessions yet. Start one with `tfctl chat`.")
		return
	}
	kinds := map[messages.ErrandKind]string{messages.SubAgent: "sub-agent", messages.TeamMember: "team member"}
	table := newTable(out, "SESSION\tKIND\tLABEL\tENTRIES\tUPDATED")
	for _, s := range sessions {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", s.ID, cmp.Or(kinds[s.Kind], string(s.Kind), "-"), labelOf(s), s.Entries, localTime(s.Updated))
	}
	_ = table.Flush() // into memory
}

func describeHistory(out io.Writer, entries []messages.Entry) {
	for _, entry := range entries {
		speaker := string(entry.Speaker)
		if entry.Tool != "" {
			speaker += " " + excerpt(entry.Tool)
		}
		if entry.Blocked {
			speaker += " (blocked)"
		} else if entry.Failed {
			speaker += " (failed)"
		}
		fmt.Fprintf(out, "%s  %s\n", localTime(entry.At), speaker)
		// Indented, so that no text can pass for the heading of another entry.
		for line := range strings.Lines(entry.Text) {
			fmt.Fprintln(out, "   ", strings.TrimSuffix(line, "\n"))
		}
		for _, call := range entry.Calls {
			fmt.Fprintln(out, "    →", excerpt(call.Name+" "+call.Args))
		}
	}
}

func describeRises(out io.Writer, s messages.SessionInfo) {
	fmt.Fprintf(out, "%s is %s.\n", s.ID, labelOf(s))
	if len(s.Rises) == 0 {
		fmt.Fprintln(out, "Nothing has raised its label.")
	}
	for _, rise := range s.Rises {
		fmt.Fprintf(out, "%s  %s: %s\n", localTime(rise.At), rise.To, strings.ReplaceAll(rise.Cause, "\n", " "))
	}
}
