package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"triggerfish/adapters/skill/install"
	"triggerfish/adapters/skill/scan"
	"triggerfish/config"
)

type scannedSkill struct {
	Name     string         `json:"name"`
	Source   string         `json:"source"`
	Findings []scan.Finding `json:"findings"`
	Problem  string         `json:"problem,omitempty"` // why it could not be scanned
}

func (s scannedSkill) blocked() bool { return s.Problem != "" || len(s.Findings) > 0 }

func skillScanCommand() *cobra.Command {
	var results []scannedSkill
	cmd := report(&cobra.Command{
		Use: "scan SOURCE", Short: "Scan an installed skill, or whatever install takes, and install nothing", Args: cobra.ExactArgs(1),
	}, func(cmd *cobra.Command, dir config.Dir, args []string) ([]scannedSkill, error) {
		err := install.Inspect(dir, func(shelf *install.Shelf) error {
			source := args[0]
			if held := shelf.Holder(source); held != nil && held.Name == source && !exists(source) {
				source = held.Folder
			}
			offers, err := shelf.Offers(cmd.Context(), source)
			for _, offer := range offers {
				result := scannedSkill{Name: offer.Name, Source: offer.Source, Findings: []scan.Finding{}}
				if staged, err := shelf.Stage(offer); err != nil {
					result.Problem = err.Error()
				} else {
					result.Name, result.Findings = staged.Name, append(result.Findings, staged.Findings...)
				}
				results = append(results, result)
			}
			return err
		})
		return results, err
	}, describeScans)
	cmd.PostRunE = func(*cobra.Command, []string) error {
		if slices.ContainsFunc(results, scannedSkill.blocked) {
			return errors.New("what is blocked cannot be installed or published until it is mended")
		}
		return nil
	}
	return cmd
}

func describeScans(out io.Writer, results []scannedSkill) {
	for _, s := range results {
		if !s.blocked() {
			fmt.Fprintf(out, "%s: nothing found\n", excerpt(s.Name))
			continue
		}
		fmt.Fprintf(out, "%s: blocked: %s\n", excerpt(s.Name), cmp.Or(s.Problem, "the scanner found"))
		for _, finding := range s.Findings {
			fmt.Fprintln(out, " ", finding)
		}
	}
}
