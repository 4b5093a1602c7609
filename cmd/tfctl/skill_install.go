package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"triggerfish/adapters/skill"
	"triggerfish/adapters/skill/install"
	"triggerfish/adapters/skill/reef"
	"triggerfish/config"
)

// installer carries out one `skill install` or `skill update`.
type installer struct {
	cmd        *cobra.Command
	shelf      *install.Shelf
	ask        *interview
	yes, force bool
}

func (in *installer) command(cmd *cobra.Command, run func(dir config.Dir, args []string) error) *cobra.Command {
	cmd.Flags().BoolVarP(&in.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&in.force, "force", false, "replace what is in the way, keeping a copy of your own work in backups/skills")
	cmd.RunE = inDir(func(cmd *cobra.Command, dir config.Dir, args []string) error {
		return install.With(dir, func(shelf *install.Shelf) error {
			in.cmd, in.shelf, in.ask = cmd, shelf, newInterview(cmd, false)
			return run(dir, args)
		})
	})
	return cmd
}

func (in *installer) say(format string, args ...any) {
	fmt.Fprintln(in.cmd.OutOrStdout(), printable(fmt.Sprintf(format, args...)))
}

func skillInstallCommand() *cobra.Command {
	var in installer
	var wanted []string
	var all bool
	cmd := in.command(&cobra.Command{
		Use: "install SOURCE", Short: "Install a skill from The Reef, a folder or a git repository", Args: cobra.ExactArgs(1),
		Example: "  tfctl skill install reef://weather@1.2.0\n  tfctl skill install ./weather\n  tfctl skill install https://example.com/skills.git --skill weather",
	}, func(_ config.Dir, args []string) error {
		offers, err := in.shelf.Offers(in.cmd.Context(), args[0])
		if err == nil && !all {
			offers, err = chooseOffers(offers, wanted)
		}
		if err != nil {
			return err
		}
		for _, offer := range offers {
			err = errors.Join(err, notDone(offer.Name, "installed", in.install(offer)))
		}
		return err
	})
	cmd.Flags().StringSliceVar(&wanted, "skill", nil, "which of several, by its folder's name or path; may be repeated")
	cmd.Flags().BoolVar(&all, "all", false, "every skill that the source holds")
	cmd.MarkFlagsMutuallyExclusive("skill", "all")
	return cmd
}

func notDone(name, verb string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s was not %s: %w", excerpt(name), verb, err)
}

func chooseOffers(offers []install.Offer, wanted []string) (chosen []install.Offer, err error) {
	listed := func(offers []install.Offer) (lines string) {
		for _, offer := range offers {
			lines += "\n  " + excerpt(offer.Path)
		}
		return lines
	}
	if len(wanted) == 0 {
		if len(offers) > 1 {
			return nil, fmt.Errorf("it holds %d skills: choose with --skill NAME, or pass --all:%s", len(offers), listed(offers))
		}
		return offers, nil
	}
	for _, name := range wanted {
		matches := slices.DeleteFunc(slices.Clone(offers), func(o install.Offer) bool { return o.Path != name })
		if len(matches) == 0 {
			matches = slices.DeleteFunc(slices.Clone(offers), func(o install.Offer) bool { return !strings.EqualFold(o.Name, name) })
		}
		if len(matches) != 1 {
			return nil, fmt.Errorf("%d of its skills are called %q: give --skill one of these paths:%s", len(matches), name, listed(offers))
		}
		chosen = append(chosen, matches[0])
	}
	return chosen, nil
}

func (in *installer) install(offer install.Offer) error {
	staged, err := in.shelf.Stage(offer)
	if err == nil {
		err = staged.Blocked()
	}
	if err != nil {
		return err
	}
	old := in.shelf.Holder(staged.Name)
	if old != nil && old.Pin != nil && !in.force {
		if old.Pin.Source != staged.Source {
			return fmt.Errorf("one of that name is installed from %s: pass --force to replace it", old.Pin.Source)
		}
		if reef.Older(staged.Version, old.Pin.Version) {
			return fmt.Errorf("%s is older than the installed %s: pass --force to go back", staged.Version, old.Pin.Version)
		}
		if old.Pin.Hash == staged.Hash && install.OwnWork(old) == "" {
			in.say("%s is already installed.", withVersion(staged.Manifest))
			return nil
		}
	}
	return in.replace(old, staged)
}

// replace shows a staged skill, asks, and puts it in the place of old, which may be nil.
func (in *installer) replace(old *skill.Installed, staged *install.Staged) error {
	if old != nil && !in.force {
		if why := install.OwnWork(old); why != "" {
			return fmt.Errorf("%s %s: pass --force to replace it, which keeps a copy", old.Folder, why)
		}
	}
	in.say("%s", describeStaged(old, staged))
	if !in.yes {
		if !interactive() {
			return errors.New("there is no terminal to ask on: read what it asks for, then pass --yes")
		}
		if answer, _ := in.ask.ask("Install it? (yes or no)", "no"); !isYes(answer) {
			return errors.New("the answer was not yes")
		}
	}
	kept, err := in.shelf.Commit(staged, old)
	if err == nil {
		in.say("Installed %s.%s", withVersion(staged.Manifest), keptNote(kept))
	}
	return err
}

func skillUpdateCommand() *cobra.Command {
	var in installer
	return in.command(&cobra.Command{
		Use: "update [NAME...]", Short: "Update skills from where each was installed",
	}, func(dir config.Dir, names []string) (failed error) {
		for _, name := range names {
			old, err := installedSkill(in.shelf, dir, name)
			if err == nil {
				err = in.update(old)
			}
			failed = errors.Join(failed, notDone(name, "updated", err))
		}
		if len(names) > 0 {
			return failed
		}
		pinned := slices.DeleteFunc(skill.List(dir), func(s skill.Installed) bool { return s.Pin == nil })
		for _, old := range pinned {
			failed = errors.Join(failed, notDone(old.Name, "updated", in.update(&old)))
		}
		if len(pinned) == 0 {
			in.say("No skill was installed with `tfctl skill install`, so there is none to update.")
		}
		return failed
	})
}

func (in *installer) update(old *skill.Installed) error {
	if old.Pin == nil {
		return errors.New("it was put in place by hand, so it has no source: use `tfctl skill install --force`")
	}
	offers, err := in.shelf.Offers(in.cmd.Context(), old.Pin.Source)
	if err != nil {
		return err
	}
	if len(offers) > 1 || offers[0].Source != old.Pin.Source {
		return fmt.Errorf("it is no longer at %s: install it again, with --force", old.Pin.Source)
	}
	version, edited := offers[0].Version, install.OwnWork(old) != ""
	var staged *install.Staged
	if version == "" || edited || reef.Older(old.Pin.Version, version) { // a Reef's versions never change
		if staged, err = in.shelf.Stage(offers[0]); err != nil {
			return err
		}
		version = staged.Version
	}
	switch {
	case staged != nil && staged.Blocked() != nil:
		return staged.Blocked()
	case reef.Older(version, old.Pin.Version):
		in.say("%s stays at %s: its source has the older %s.", old.Name, old.Pin.Version, version)
	case staged == nil || staged.Hash == old.Pin.Hash && !edited:
		in.say("%s is up to date.", old.Name)
	case staged.Name != old.Name && old.Problem == "":
		return fmt.Errorf("its source now calls it %s: remove it, and install that", staged.Name)
	default:
		return in.replace(old, staged)
	}
	return nil
}
