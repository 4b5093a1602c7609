package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"triggerfish/adapters/backup"
	"triggerfish/adapters/gateway/client"
	"triggerfish/adapters/secrets"
	"triggerfish/config"
	"triggerfish/messages"
)

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "backup FILE", Short: "Save everything in one file, whether or not the daemon runs", Args: cobra.ExactArgs(1)}
	yes := cmd.Flags().BoolP("yes", "y", false, "replace FILE if it exists")
	return report(cmd, func(cmd *cobra.Command, dir config.Dir, args []string) (written messages.Backup, err error) {
		order := messages.BackupOrder{Replace: *yes}
		if order.Path, err = filepath.Abs(args[0]); err == nil {
			written, err = writeBackup(cmd.Context(), dir, order)
		}
		if err != nil {
			err = fmt.Errorf("no backup was written: %w", err)
		}
		return written, err
	}, describeBackup)
}

// writeBackup, unlike rpc, waits as long as it takes.
func writeBackup(ctx context.Context, dir config.Dir, order messages.BackupOrder) (written messages.Backup, err error) {
	c, err := client.Dial(ctx, dir)
	if errors.Is(err, client.ErrNotRunning) {
		said, err := runErrand(ctx, dir, nil, "--backup", order.Path, fmt.Sprint("--replace=", order.Replace))
		if err == nil {
			err = json.Unmarshal(said, &written)
		}
		return written, err
	} else if err != nil {
		return written, err
	}
	defer c.Close()
	return client.Call(ctx, c, messages.WriteBackup, order)
}

func describeBackup(out io.Writer, written messages.Backup) {
	fmt.Fprintf(out, "Saved %s (%.1f MiB): the store and %d files.\n", written.Path, float64(written.Bytes)/(1<<20), written.Files)
	fmt.Fprintln(out, "It holds your config, conversations, memories, jobs, teams, skills and workspaces at every level,")
	fmt.Fprintln(out, "and secrets.json with its key. It is not encrypted: keep it as you would a password.")
	fmt.Fprintln(out, "Secrets in the system's keychain are not in it.")
	for _, note := range written.Notes {
		fmt.Fprintln(out, "note:", note)
	}
	if written.MoreNotes > 0 {
		fmt.Fprintf(out, "note: and %d more\n", written.MoreNotes)
	}
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "restore FILE", Short: "Put a backup in place, while the daemon is stopped", Args: cobra.ExactArgs(1)}
	yes := cmd.Flags().BoolP("yes", "y", false, "set aside what the data directory holds, without asking")
	cmd.RunE = inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
		manifest, aside, err := restore(cmd, dir, messages.BackupOrder{Path: args[0], Replace: *yes})
		if err != nil {
			return fmt.Errorf("%s was not restored: %w", args[0], err)
		}
		out := cmd.OutOrStdout()
		fmt.Fprintf(out, "Restored the backup of %s into %s.\n", manifest.Made.Local().Format(time.DateTime), dir)
		if len(aside) > 0 {
			fmt.Fprintf(out, "What was there is now in %s.\n", aside)
		}
		if _, err := config.Load(dir, secrets.Open(dir)); err != nil {
			fmt.Fprintf(out, "A backup has no secrets from the keychain. Before `tfctl start`, see to this:\n%s\n", printable(err.Error()))
		} else {
			fmt.Fprintln(out, "Start it with `tfctl start`.")
		}
		return nil
	})
	return cmd
}

func restore(cmd *cobra.Command, dir config.Dir, order messages.BackupOrder) (manifest backup.Manifest, aside []byte, err error) {
	if _, err := daemonStatus(cmd.Context(), dir); err == nil {
		return manifest, nil, errors.New("the daemon is running. Stop it with `tfctl stop`")
	}
	file, err := os.Open(order.Path)
	if err != nil {
		return manifest, nil, err
	}
	defer file.Close()
	if manifest, err = backup.Check(cmd.Context(), file); err != nil {
		return manifest, nil, err
	}
	if !order.Replace && backup.Occupied(dir) && interactive() {
		question := fmt.Sprintf("Set aside what %s holds, and go back to %s? (y/n)", dir, manifest.Made.Local().Format(time.DateTime))
		word, err := newInterview(cmd, false).ask(question, "n")
		if err != nil {
			return manifest, nil, err
		}
		order.Replace = isYes(word)
	}
	aside, err = runErrand(cmd.Context(), dir, nil, "--restore", order.Path, fmt.Sprint("--replace=", order.Replace))
	return manifest, aside, err
}
