package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"triggerfish/config"
	"triggerfish/messages"
)

func patrolCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "patrol", Short: "Try the models, channels, servers and this machine, and review the config", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	limit := cmd.Flags().Duration("timeout", 40*time.Second, "how long each check may take")
	cmd.RunE = inDir(func(cmd *cobra.Command, dir config.Dir, _ []string) error {
		findings, err := patrol(cmd, dir, *limit)
		if err != nil {
			return err
		}
		counts := map[messages.Grade]int{}
		for _, finding := range findings {
			counts[finding.Grade]++
		}
		if *asJSON {
			err = writeJSON(cmd.OutOrStdout(), findings)
		} else {
			showFindings(cmd.OutOrStdout(), findings)
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "\n%d ok, %d to look at, %d failed\n", counts[messages.Passed], counts[messages.Warned], counts[messages.Flunked])
		}
		if err == nil && counts[messages.Flunked] > 0 {
			err = fmt.Errorf("%d of the checks failed: each is listed with its fix", counts[messages.Flunked])
		}
		return err
	})
	return cmd
}

func patrol(cmd *cobra.Command, dir config.Dir, limit time.Duration) (findings []messages.Finding, err error) {
	if limit <= 0 {
		return nil, errors.New("--timeout must be above zero, as in 90s")
	}
	said, err := runErrand(cmd.Context(), dir, nil, "--patrol", limit.String())
	if err != nil {
		return nil, fmt.Errorf("the checks did not run: %w", err)
	}
	return findings, json.Unmarshal(said, &findings)
}

func showFindings(out io.Writer, findings []messages.Finding) {
	const margin = "\n        "
	inks := map[messages.Grade]ink{messages.Passed: inkGreen, messages.Warned: inkYellow, messages.Flunked: inkRed}
	for _, f := range findings {
		text := f.Check + ": " + f.Detail
		if f.Fix != "" {
			text += "\nFix: " + f.Fix
		}
		fmt.Fprintln(out, painterFor(os.Stdout).paint(inks[f.Grade], fmt.Sprintf("%-5s", f.Grade)), strings.ReplaceAll(printable(text), "\n", margin))
	}
}
