// Command tfctl sets up, talks to and looks after the Triggerfish daemon.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"triggerfish/config"
	"triggerfish/messages"
)

func main() {
	if err := rootCommand().Execute(); err != nil {
		fmt.Fprintln(os.Stderr, "tfctl:", printable(err.Error()))
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "tfctl",
		Short:         "Triggerfish, a personal AI agent that cannot be talked into leaking your data",
		Long:          "Triggerfish is a personal AI agent that cannot be talked into leaking your data.\nWith no command, tfctl sets up a model if there is none and opens the chat.",
		Version:       messages.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE:          inDir(welcome),
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w. See `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		diveCommand(), demoCommand(), chatCommand(), askCommand(),
		runCommand(), startCommand(), stopCommand(), restartCommand(), statusCommand(), serviceCommand(), tidepoolCommand(),
		logsCommand(), patrolCommand(),
		configCommand(), pairCommand(), approvalsCommand(), sessionsCommand(), teamCommand(), cronCommand(), runTriggersCommand(),
		skillCommand(), memoryCommand(), usageCommand(), auditCommand(), backupCommand(), restoreCommand(), versionCommand(),
		updateCommand(), uninstallCommand(),
	)
	return root
}

// commandGroup holds other commands. Alone it prints its help, and with an unknown one it fails.
func commandGroup(name, short string) *cobra.Command {
	return &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
}

// inDir gives a command the data directory.
func inDir(run func(cmd *cobra.Command, dir config.Dir, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		dir, err := config.FindDir()
		if err != nil {
			return err
		}
		return dir.Explain(run(cmd, dir, args))
	}
}

// welcome takes a person the shortest way to a conversation.
func welcome(cmd *cobra.Command, dir config.Dir, _ []string) error {
	if !interactive() {
		return runDemo(cmd)
	}
	if !exists(dir.File()) {
		err := (&diver{offerDemo: true}).dive(cmd, dir)
		if errors.Is(err, errWantsDemo) {
			return runDemo(cmd)
		} else if err != nil {
			return err
		}
	}
	return chat(cmd, conversation{dir: dir})
}

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print the release", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *asJSON {
			return writeJSON(cmd.OutOrStdout(), map[string]string{"version": messages.Version})
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "tfctl", messages.Version)
		return err
	}
	return cmd
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
