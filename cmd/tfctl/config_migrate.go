package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"triggerfish/adapters/secrets"
	"triggerfish/config"
)

func migrateSecretsCommand() *cobra.Command {
	return report(&cobra.Command{Use: "migrate-secrets", Short: "Move the file's plain secrets to the secret store, and clear them from its backups", Args: cobra.NoArgs},
		func(_ *cobra.Command, dir config.Dir, _ []string) (config.Migration, error) {
			return config.MigrateSecrets(dir, secrets.Open(dir))
		}, describeMigration)
}

func describeMigration(out io.Writer, m config.Migration) {
	if len(m.Moved) == 0 {
		fmt.Fprintln(out, "No setting holds a plain secret.")
	}
	for _, moved := range m.Moved {
		fmt.Fprintf(out, "Moved %s to the secret %s\n", moved.Key, moved.Name)
	}
	for _, path := range m.Scrubbed {
		fmt.Fprintln(out, "Hid the secrets in", path)
	}
	for _, warning := range m.Warnings {
		fmt.Fprintln(out, "warning:", warning)
	}
}
