package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"triggerfish/adapters/logging"
	"triggerfish/config"
)

const (
	tailLines = 20
	tailEvery = 200 * time.Millisecond
)

func logsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "logs", Short: "Print the daemon's log, rotated files included", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	tail := cmd.Flags().BoolP("tail", "f", false, "print the last lines, then follow the log")
	level := cmd.Flags().String("level", "debug", "the least level to print: error, warn, info, verbose or debug")
	lines := cmd.Flags().IntP("lines", "n", 0, "print only the last `N` lines (default all, or 20 with --tail)")
	cmd.RunE = inDir(func(cmd *cobra.Command, dir config.Dir, _ []string) error {
		least, err := logging.ParseLevel(*level)
		if err != nil {
			return err
		}
		if *lines < 0 {
			return errors.New("--lines cannot be negative")
		}
		reader := &logging.Reader{Dir: dir}
		records, err := nextRecords(reader, least)
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("lines") {
			records = records[max(0, len(records)-*lines):]
		} else if *tail {
			records = records[max(0, len(records)-tailLines):]
		}
		if len(records) == 0 && !exists(dir.Log()) {
			cmd.PrintErrln("There is no log yet at", printable(dir.Log())+". `tfctl start` starts the daemon, or says why it cannot.")
		}
		if *asJSON && !*tail {
			return writeJSON(cmd.OutOrStdout(), append([]logging.Record{}, records...))
		}
		for ; err == nil; records, err = nextRecords(reader, least) {
			if err := showRecords(cmd.OutOrStdout(), records, *asJSON); err != nil || !*tail {
				return err
			}
			time.Sleep(tailEvery)
		}
		return err
	})
	return cmd
}

func nextRecords(reader *logging.Reader, least slog.Level) ([]logging.Record, error) {
	records, err := reader.Next()
	if err != nil {
		return nil, fmt.Errorf("cannot read the log: %w. `tfctl patrol` checks the data directory's permissions", err)
	}
	return slices.DeleteFunc(records, func(record logging.Record) bool { return record.Level < least }), nil
}

func showRecords(out io.Writer, records []logging.Record, asJSON bool) error {
	buffered := bufio.NewWriter(out) // Flush reports a failed write
	for _, record := range records {
		if asJSON {
			_ = writeJSON(buffered, record)
		} else {
			fmt.Fprintln(buffered, printable(record.Line))
		}
	}
	return buffered.Flush()
}
