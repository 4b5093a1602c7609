package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"triggerfish/adapters/secrets"
	"triggerfish/config"
)

func setSecretCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set-secret NAME [VALUE]", Short: "Store a secret; without VALUE it is asked for, or read from stdin", Args: cobra.RangeArgs(1, 2),
		Example: "  tfctl config set-secret provider:anthropic:apiKey",
		RunE: inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
			name := strings.TrimPrefix(args[0], config.SecretPrefix)
			value, err := secretValue(cmd, args[1:])
			if err != nil {
				return err
			}
			if err := secrets.Open(dir).Set(name, strings.TrimSpace(value)); err != nil {
				return err
			}
			_, _ = fmt.Fprintln(cmd.OutOrStdout(), "Stored", printable(name))
			return applyToDaemon(cmd, dir)
		}),
	}
	cmd.Flags().SetInterspersed(false) // an error about a flag would print the secret
	return cmd
}

func secretValue(cmd *cobra.Command, given []string) (string, error) {
	switch {
	case len(given) > 0:
		return given[0], nil
	case isTerminal(os.Stdin):
		cmd.PrintErr("Value (hidden): ")
		defer cmd.PrintErrln()
		return readUnechoed(cmd.Context())
	}
	text := transform.NewReader(cmd.InOrStdin(), unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, 2*secrets.MaxBytes))
	return string(data), err
}

// readUnechoed turns the echo back on after Ctrl-C too.
func readUnechoed(ctx context.Context) (string, error) {
	terminal := int(os.Stdin.Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	var line []byte
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = term.ReadPassword(terminal)
		done <- err
	}()
	select {
	case err := <-done:
		return string(line), err
	case <-ctx.Done():
		return "", errors.Join(errors.New("interrupted: nothing was stored"), term.Restore(terminal, state))
	}
}

func getSecretCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "get-secret NAME", Short: "Print a stored secret", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
		value, err := secrets.Open(dir).Get(strings.TrimPrefix(args[0], config.SecretPrefix))
		if err != nil {
			return err
		}
		if *asJSON {
			return writeJSON(cmd.OutOrStdout(), value)
		}
		if isTerminal(os.Stdout) {
			value = printable(value)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), value)
		return err
	})
	return cmd
}

// setAsSecret stores a value and points a setting at it, or does neither.
func setAsSecret(dir config.Dir, key, name, value string) error {
	restore, err := storeSecret(dir, name, value)
	if err != nil {
		return err
	}
	if err := config.Set(dir, key, config.SecretPrefix+name); err != nil {
		return errors.Join(err, restore())
	}
	return nil
}

// storeSecret returns a way to put back what was there before.
func storeSecret(dir config.Dir, name, value string) (restore func() error, err error) {
	store := secrets.Open(dir)
	earlier, err := store.Get(name)
	if err != nil && !errors.Is(err, secrets.ErrNotFound) {
		return nil, err
	}
	return func() error {
		if earlier == "" {
			return store.Delete(name)
		}
		return store.Set(name, earlier)
	}, store.Set(name, strings.TrimSpace(value))
}
