package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"triggerfish/config"
	"triggerfish/messages"
)

func memoryCommand() *cobra.Command {
	cmd := commandGroup("memory", "Look at and delete what the agent remembers")
	cmd.AddCommand(memoryListCommand(), memoryDeleteCommand())
	return cmd
}

func memoryListCommand() *cobra.Command {
	var query messages.MemoryQuery
	cmd := report(&cobra.Command{Use: "list", Short: "List the memories of every audience and level", Args: cobra.NoArgs},
		func(cmd *cobra.Command, dir config.Dir, _ []string) ([]messages.Memory, error) {
			all := []messages.Memory{}
			for {
				page, err := rpc(cmd.Context(), dir, messages.ListMemories, query)
				all, query.From = append(all, page.Memories...), page.Next
				if err != nil || page.Next == "" {
					return all, err
				}
			}
		}, describeMemories)
	cmd.Flags().StringVar(&query.Audience, "audience", "", "list only this audience's, such as main:owner")
	return cmd
}

func memoryDeleteCommand() *cobra.Command {
	var ref messages.MemoryRef
	var level string
	cmd := report(&cobra.Command{Use: "delete KEY", Short: "Delete a memory", Args: cobra.ExactArgs(1)},
		func(cmd *cobra.Command, dir config.Dir, args []string) (deleted messages.Memory, err error) {
			if ref.Key = args[0]; cmd.Flags().Changed("level") {
				if ref.Level, err = messages.ParseLevel(level); err != nil {
					return deleted, err
				}
			}
			return rpc(cmd.Context(), dir, messages.DeleteMemory, ref)
		}, func(out io.Writer, deleted messages.Memory) {
			fmt.Fprintf(out, "Deleted %q of %s at %s.\n", deleted.Key, deleted.Audience, deleted.Label.Level)
		})
	cmd.Flags().StringVar(&ref.Audience, "audience", "", "whose it is, as the list shows (default: yours, with the default agent)")
	cmd.Flags().StringVar(&level, "level", "", "its level, if the key is kept at several")
	return cmd
}

func describeMemories(out io.Writer, memories []messages.Memory) {
	if len(memories) == 0 {
		fmt.Fprintln(out, "There are no memories. Ask the agent to remember something.")
		return
	}
	table := newTable(out, "AUDIENCE\tLABEL\tKEY\tSAVED\tCONTENT")
	for _, m := range memories {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", m.Audience, m.Label, m.Key, localTime(m.Saved), excerpt(m.Content))
	}
	_ = table.Flush() // into memory
}
