package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"triggerfish/adapters/gateway/client"
	"triggerfish/adapters/secrets"
	"triggerfish/config"
	"triggerfish/messages"
)

// reloadWait covers a daemon that has to wait for the keychain.
const reloadWait = time.Minute

func configCommand() *cobra.Command {
	cmd := commandGroup("config", "Read, change and check triggerfish.yaml and its secrets")
	cmd.AddCommand(configGetCommand(), configSetCommand(), configValidateCommand(), setSecretCommand(), getSecretCommand(),
		addChannelCommand(), removeChannelCommand(), addMCPCommand(), migrateSecretsCommand())
	return cmd
}

func configGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "get KEY", Short: "Print a setting or a section as the file has it", Args: cobra.ExactArgs(1),
		Example: "  tfctl config get models.primary.model",
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
		setting, err := config.Get(dir, args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return writeJSON(cmd.OutOrStdout(), setting)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), printable(setting.String()))
		return err
	})
	return cmd
}

func configSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set KEY VALUE", Short: "Change one setting; a key, token or password is stored as a secret", Args: cobra.ExactArgs(2),
		Example: "  tfctl config set models.primary.provider anthropic\n  tfctl config set models.failover '[openai/gpt-4o]'",
		RunE: inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
			key, value := args[0], args[1]
			name, isSecret := config.SecretName(config.SplitKey(key))
			var err error
			if isSecret && value != "" && !strings.HasPrefix(value, config.SecretPrefix) {
				err = setAsSecret(dir, key, name, value)
				value = config.SecretPrefix + name
			} else {
				err = config.Set(dir, key, value)
			}
			if err != nil {
				return err
			}
			_, _ = fmt.Fprintln(cmd.OutOrStdout(), printable("Set "+key+" to "+value))
			return applyToDaemon(cmd, dir)
		}),
	}
	cmd.Flags().SetInterspersed(false) // a value may start with a dash
	return cmd
}

func configValidateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "validate", Short: "Check the file, and that its secrets are there", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = inDir(func(cmd *cobra.Command, dir config.Dir, _ []string) error {
		c, err := config.Load(dir, secrets.Open(dir))
		if err != nil {
			return err
		}
		if *asJSON {
			return writeJSON(cmd.OutOrStdout(), struct {
				File     string   `json:"file"`
				Warnings []string `json:"warnings"`
			}{dir.File(), append([]string{}, c.Warnings...)})
		}
		showConfigWarnings(cmd, c.Warnings)
		_, err = fmt.Fprintln(cmd.OutOrStdout(), printable(dir.File()), "is valid.")
		return err
	})
	return cmd
}

func showConfigWarnings(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		cmd.PrintErrln("warning:", printable(warning))
	}
}

// applyToDaemon has a running daemon take up what was just saved.
func applyToDaemon(cmd *cobra.Command, dir config.Dir) error {
	ctx, cancel := context.WithTimeout(cmd.Context(), reloadWait)
	defer cancel()
	daemon, err := client.Dial(ctx, dir)
	if errors.Is(err, client.ErrNotRunning) {
		return nil
	} else if err != nil {
		return fmt.Errorf("saved, but the daemon could not be told: %w", err)
	}
	defer func() { _ = daemon.Close() }()
	reloaded, err := client.Call(ctx, daemon, messages.ReloadConfig, messages.None{})
	if err != nil {
		return fmt.Errorf("saved, but the daemon keeps its earlier settings until this is mended:\n%w", err)
	}
	showConfigWarnings(cmd, reloaded.Warnings)
	_, err = fmt.Fprintln(cmd.OutOrStdout(), "The running daemon has picked it up.")
	return err
}
