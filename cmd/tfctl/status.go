package main

import (
	"fmt"
	"io"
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
