package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"triggerfish/config"
	"triggerfish/messages"
)

func statusCommand() *cobra.Command {
	return report(&cobra.Command{Use: "status", Short: "Show how the daemon is doing", Args: cobra.NoArgs},
		func(cmd *cobra.Command, dir config.Dir, _ []string) (messages.Status, error) {
			return daemonStatus(cmd.Context(), dir)
		}, describeStatus)
}

// report makes a command that fetches a value, and prints it as JSON or in
// words. Whatever describe writes is made printable.
func report[T any](cmd *cobra.Command, fetch func(*cobra.Command, config.Dir, []string) (T, error), describe func(io.Writer, T)) *cobra.Command {
	asJSON := jsonFlag(cmd)
	cmd.RunE = inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
		value, err := fetch(cmd, dir, args)
		if err != nil {
			return err
		}
		if *asJSON {
			return writeJSON(cmd.OutOrStdout(), value)
		}
		var words strings.Builder
		describe(&words, value)
		_, err = io.WriteString(cmd.OutOrStdout(), printable(words.String()))
		return err
	})
	return cmd
}

func describeStatus(out io.Writer, s messages.Status) {
	fmt.Fprintf(out, "Daemon    running for %v (pid %d, version %s)\n", time.Since(s.Started).Round(time.Second), s.PID, s.Version)
	fmt.Fprintf(out, "Gateway   %s\n", s.Gateway)
	fmt.Fprintf(out, "Model     %s\n", s.Model)
	fmt.Fprintf(out, "Load      sessions in memory: %d, messages waiting: %d\n", s.Load.Sessions, s.Load.Inbox)
	if s.Load.Teams > 0 {
		fmt.Fprintf(out, "Teams     %d, with %d members; see `tfctl team list`\n", s.Load.Teams, s.Load.Members)
	}
	for _, part := range s.Health {
		fmt.Fprintf(out, "%-9s %s\n", part.Condition, part.Name)
		for _, line := range []string{part.Cause, part.Advice} {
			if line != "" {
				fmt.Fprintf(out, "%9s   %s\n", "", line)
			}
		}
	}
	for _, warning := range s.Warnings {
		fmt.Fprintf(out, "warning   %s\n", warning)
	}
}
