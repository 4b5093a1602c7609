package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"triggerfish/config"
	"triggerfish/messages"
)

func pairCommand() *cobra.Command {
	cmd := commandGroup("pair", "Decide who may talk to the agent")
	list := report(&cobra.Command{Use: "list", Short: "Show who is known, and who is asking to be", Args: cobra.NoArgs},
		func(cmd *cobra.Command, dir config.Dir, _ []string) ([]messages.Acquaintance, error) {
			return rpc(cmd.Context(), dir, messages.ListPairs, messages.None{})
		}, describeAcquaintances)
	cmd.AddCommand(list, pairApproveCommand(), pairRevokeCommand())
	return cmd
}

func describeAcquaintances(out io.Writer, people []messages.Acquaintance) {
	if len(people) == 0 {
		fmt.Fprintln(out, "Nobody is known or waiting. Whoever writes to the bot gets a code, which shows here.")
		return
	}
	table := newTable(out, "CHANNEL\tPERSON\tSTATUS\tDETAIL")
	for _, p := range people {
		detail := p.Level.String()
		if p.Code != "" {
			detail = fmt.Sprintf("code %s until %s, calls themself %q", p.Code, localTime(p.Expires), excerpt(p.Name))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", p.Channel, excerpt(p.Person), p.Status, detail)
	}
	_ = table.Flush() // into memory
}

// levelFlag is a flag that takes a level, and is zero until it is given.
type levelFlag struct{ *messages.Level }

func (f levelFlag) Set(text string) error { return f.UnmarshalText([]byte(text)) }
func (levelFlag) Type() string            { return "LEVEL" }

func (f levelFlag) String() string {
	if !f.Valid() {
		return ""
	}
	return f.Level.String()
}

func pairApproveCommand() *cobra.Command {
	var approval messages.PairingApproval
	cmd := report(&cobra.Command{Use: "approve CODE", Short: "Let in the person who was given a code", Args: cobra.ExactArgs(1)},
		func(cmd *cobra.Command, dir config.Dir, args []string) (messages.Acquaintance, error) {
			approval.Code = args[0]
			return rpc(cmd.Context(), dir, messages.ApprovePair, approval)
		}, describePaired)
	cmd.Flags().Var(levelFlag{&approval.Level}, "level", "the most that they may be shown (default: the channel's pairing_classification)")
	cmd.Flags().BoolVar(&approval.Owner, "owner", false, "make them the channel's owner, in place of any other")
	cmd.MarkFlagsMutuallyExclusive("level", "owner")
	return cmd
}

func describePaired(out io.Writer, p messages.Acquaintance) {
	role := "a guest"
	if p.Status == "owner" {
		role = "the owner"
	}
	fmt.Fprintf(out, "%s (%q) is now %s on %s, and may be shown up to %s.\n", excerpt(p.Person), excerpt(p.Name), role, p.Channel, p.Level)
}

func pairRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "revoke CHANNEL PERSON", Short: "Make a person a stranger again", Args: cobra.ExactArgs(2),
		RunE: inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
			if err := config.Forget(dir, args[0], args[1]); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), printable(args[1]+" is now a stranger on "+args[0]+"."))
			return applyToDaemon(cmd, dir)
		}),
	}
}
