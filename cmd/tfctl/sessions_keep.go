package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"triggerfish/config"
	"triggerfish/messages"
)

// export is a session with its whole transcript.
type export struct {
	messages.SessionInfo
	Transcript []messages.Entry `json:"transcript"`
}

func exportCommand() *cobra.Command {
	return report(aboutSession("export", "Print a session with its label, what raised it, and its whole transcript"),
		func(cmd *cobra.Command, dir config.Dir, args []string) (all export, err error) {
			// The label last, so that it covers whatever was said meanwhile.
			entries, err := rpc(cmd.Context(), dir, messages.GetHistory, messages.HistoryQuery{SessionRef: sessionNamed(args)})
			if all.Transcript = append([]messages.Entry{}, entries...); err == nil {
				all.SessionInfo, err = rpc(cmd.Context(), dir, messages.GetSession, sessionNamed(args))
			}
			return all, err
		}, func(out io.Writer, all export) {
			describeRises(out, all.SessionInfo)
			fmt.Fprintln(out)
			describeHistory(out, all.Transcript)
		})
}

func deleteSessionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete SESSION", Short: "Delete a conversation with its earlier sessions, or one earlier session", Args: cobra.ExactArgs(1), ValidArgsFunction: completeSession,
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
		info, err := rpc(cmd.Context(), dir, messages.GetSession, sessionNamed(args))
		if err != nil {
			return err
		}
		if !*yes && !interactive() {
			return fmt.Errorf("nothing was deleted, as there is no terminal to ask on: add --yes to delete %s for good", info.ID)
		}
		if !*yes {
			if word, err := newInterview(cmd, false).ask(fmt.Sprintf("Delete %s for good? (y/n)", printable(string(info.ID))), "n"); !isYes(word) {
				return errors.Join(errors.New("nothing was deleted"), err)
			}
		}
		if _, err = rpc(cmd.Context(), dir, messages.DeleteSession, messages.SessionRef{Session: info.ID}); err == nil {
			fmt.Fprintln(cmd.OutOrStdout(), "Deleted", printable(string(info.ID)))
		}
		return err
	})
	return cmd
}

func pruneCommand() *cobra.Command {
	return &cobra.Command{
		Use: "prune", Short: "Delete now the sessions that are past their retention, and reclaim room", Args: cobra.NoArgs,
		RunE: inDir(func(cmd *cobra.Command, dir config.Dir, _ []string) error {
			_, err := rpc(cmd.Context(), dir, messages.TidyStore, messages.None{})
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), "Only what is within its retention, or at work, is left.")
			}
			return err
		}),
	}
}
