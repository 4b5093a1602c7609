package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"triggerfish/config"
	"triggerfish/messages"
)

func usageCommand() *cobra.Command {
	var query messages.UsageQuery
	cmd := report(&cobra.Command{Use: "usage", Short: "Show the tokens used, by day, agent and model", Args: cobra.NoArgs},
		func(cmd *cobra.Command, dir config.Dir, _ []string) ([]messages.DayUsage, error) {
			return rpc(cmd.Context(), dir, messages.GetUsage, query)
		}, describeUsage)
	cmd.Flags().IntVar(&query.Days, "days", 7, "how many days to show, today included")
	return cmd
}

func describeUsage(out io.Writer, rows []messages.DayUsage) {
	if len(rows) == 0 {
		fmt.Fprintln(out, "No model was called in that time.")
		return
	}
	table := newTable(out, "DAY\tAGENT\tMODEL\tCALLS\tINPUT\tCACHED\tOUTPUT\tTOKENS")
	line := func(row messages.DayUsage) {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%d\t%d\t%d\n", row.Day, row.Agent, row.Model, row.Calls, row.Input, row.Cached, row.Output, row.Input+row.Output)
	}
	total := messages.DayUsage{Day: "total"}
	for _, row := range rows {
		line(row)
		total.Calls += row.Calls
		total.Input += row.Input
		total.Cached += row.Cached
		total.Output += row.Output
		total.Estimated += row.Estimated
	}
	line(total)
	_ = table.Flush() // into memory
	if total.Estimated > 0 {
		fmt.Fprintf(out, "Calls that the provider did not count, and that are estimated: %d\n", total.Estimated)
	}
}
