package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"triggerfish/adapters/skill"
	"triggerfish/adapters/skill/install"
	"triggerfish/adapters/skill/reef"
	"triggerfish/config"
	"triggerfish/messages"
)

func skillCommand() *cobra.Command {
	cmd := commandGroup("skill", "Find, install and publish skills")
	cmd.AddCommand(
		report(&cobra.Command{Use: "search [WORDS]", Short: "Search The Reef"}, searchReef, describeEntries),
		report(&cobra.Command{Use: "list", Short: "List the skills, and why any cannot be used", Args: cobra.NoArgs}, listSkills, describeSkills),
		report(&cobra.Command{Use: "remove NAME", Short: "Remove a skill", Args: cobra.ExactArgs(1)}, removeSkill, describeRemoval),
		skillInstallCommand(), skillUpdateCommand(), skillScanCommand(), skillPublishCommand(),
	)
	return cmd
}

func searchReef(cmd *cobra.Command, dir config.Dir, args []string) ([]reef.Entry, error) {
	client, err := install.OpenReef(dir)
	if err != nil {
		return nil, err
	}
	catalogue, err := client.Catalogue(cmd.Context())
	if catalogue.Skipped > 0 {
		cmd.PrintErrf("warning: malformed entries of the catalogue were left out: %d\n", catalogue.Skipped)
	}
	return catalogue.Search(strings.Join(args, " ")), err
}

func describeEntries(out io.Writer, entries []reef.Entry) {
	if len(entries) == 0 {
		fmt.Fprintln(out, "No skill matches. `tfctl skill search` alone lists them all.")
		return
	}
	table := newTable(out, "NAME\tVERSION\tAUTHOR\tDESCRIPTION")
	for _, e := range entries {
		fmt.Fprintf(table, "%s\t%s\t%.30s\t%s\n", e.Name, e.Version, cmp.Or(excerpt(e.Author), "-"), excerpt(e.Description))
	}
	_ = table.Flush() // into memory
}

func listSkills(_ *cobra.Command, dir config.Dir, _ []string) ([]messages.SkillInfo, error) {
	return skill.Describe(dir), nil
}

func describeSkills(out io.Writer, skills []messages.SkillInfo) {
	table := newTable(out, "NAME\tVERSION\tSOURCE\tDESCRIPTION")
	for _, s := range skills {
		about := excerpt(s.Description)
		if s.Problem != "" {
			about = "UNUSABLE: " + s.Problem
		}
		source, _, _ := strings.Cut(s.Source, "?")
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", s.Name, cmp.Or(excerpt(s.Version), "-"), excerpt(source), about)
	}
	_ = table.Flush() // into memory
}

type removedSkill struct {
	Name string `json:"name"`
	Kept string `json:"kept,omitempty"`
}

func installedSkill(shelf *install.Shelf, dir config.Dir, name string) (*skill.Installed, error) {
	if held := shelf.Holder(name); held != nil {
		return held, nil
	}
	if slices.ContainsFunc(skill.List(dir), func(s skill.Installed) bool { return s.Name == name }) {
		return nil, fmt.Errorf("%s comes with Triggerfish: a skill of your own with that name takes its place", name)
	}
	return nil, fmt.Errorf("no skill %q is installed: see `tfctl skill list`", name)
}

func removeSkill(_ *cobra.Command, dir config.Dir, args []string) (removed removedSkill, err error) {
	err = install.With(dir, func(shelf *install.Shelf) error {
		old, err := installedSkill(shelf, dir, args[0])
		if err == nil {
			removed.Name = old.Name
			removed.Kept, err = shelf.Remove(old)
		}
		return err
	})
	return removed, err
}

func describeRemoval(out io.Writer, removed removedSkill) {
	fmt.Fprintf(out, "Removed %s.%s\n", removed.Name, keptNote(removed.Kept))
}

func keptNote(kept string) string {
	if kept == "" {
		return ""
	}
	return " Your copy is kept in " + kept + "."
}

func skillPublishCommand() *cobra.Command {
	var checkout string
	cmd := report(&cobra.Command{
		Use: "publish FOLDER [CHECKOUT]", Short: "Check a skill and write it into a Reef checkout", Args: cobra.RangeArgs(1, 2),
		Example: "  tfctl skill publish ./weather ~/reef",
	}, func(_ *cobra.Command, dir config.Dir, args []string) (entry reef.Entry, err error) {
		if checkout = "."; len(args) == 2 {
			checkout = args[1]
		} else if !exists(reef.CatalogueFile) {
			return entry, errors.New("this folder is no Reef checkout: name one, or a new folder, as in `tfctl skill publish ./weather ~/reef`")
		}
		offers, err := install.FolderOffers(args[0])
		if err != nil {
			return entry, err
		} else if len(offers) > 1 {
			return entry, fmt.Errorf("%s holds %d skills: publish one at a time", args[0], len(offers))
		}
		err = install.Inspect(dir, func(shelf *install.Shelf) error {
			staged, err := shelf.Stage(offers[0])
			if err == nil {
				err = staged.Blocked()
			}
			if err != nil {
				return err
			}
			return dir.Locked("reef", func() (err error) {
				entry, err = reef.Publish(checkout, staged.Manifest, staged.Files, time.Now())
				return err
			})
		})
		return entry, err
	}, func(out io.Writer, e reef.Entry) {
		fmt.Fprintf(out, "Published %s %s in %s. Serve that folder, or commit it and open a pull request.\n", e.Name, e.Version, checkout)
	})
	return cmd
}
