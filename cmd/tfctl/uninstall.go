package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"triggerfish/adapters/release"
	"triggerfish/adapters/secrets"
	"triggerfish/adapters/service"
	"triggerfish/config"
)

// dataEntries is all that Triggerfish keeps in a data directory. The config
// goes last, so that a deletion that fails midway can be run again.
var dataEntries = []string{
	"workspaces", "agents", "skills", "logs", "backups", "data",
	"SPINE.md", "SPINE.public.md", "TRIGGER.md", "secrets.json", "secrets.key", "triggerfish.yaml",
}

type uninstaller struct{ deleteData, keepData bool }

func uninstallCommand() *cobra.Command {
	var u uninstaller
	cmd := &cobra.Command{
		Use: "uninstall", Short: "Remove the service and both programs, and ask about the data", Args: cobra.NoArgs,
		RunE: inDir(u.run),
	}
	cmd.Flags().BoolVar(&u.deleteData, "delete-data", false, "delete the data directory without asking")
	cmd.Flags().BoolVar(&u.keepData, "keep-data", false, "keep the data directory without asking")
	cmd.MarkFlagsMutuallyExclusive("delete-data", "keep-data")
	return cmd
}

func (u *uninstaller) run(cmd *cobra.Command, dir config.Dir, _ []string) error {
	tell := func(news string) { fmt.Fprintln(cmd.OutOrStdout(), printable(news)) }
	folder, err := programFolder()
	if err != nil {
		return err
	}
	keychain, whyKept := keychainNote(dir), u.reasonToKeep(cmd, dir)
	if _, err := stopDaemon(cmd.Context(), dir); err != nil {
		return err
	}
	if removed, err := service.Remove(dir); err != nil {
		return err
	} else if removed {
		tell("Removed the service.")
	}
	if whyKept == "" {
		news, err := deleteData(dir)
		if err != nil {
			return fmt.Errorf("cannot delete the data: %w. Mend that and run this again", err)
		}
		tell(news)
	} else if exists(string(dir)) {
		tell(fmt.Sprintf("Kept %s: %s.", dir, whyKept))
	}
	tell(keychain)
	for _, name := range release.Programs {
		if err := os.Remove(filepath.Join(folder, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w. All else is done: delete tfctl and triggerfishd from %s yourself, with sudo if need be", err, folder)
		}
	}
	tell("Removed tfctl and triggerfishd from " + folder + ".")
	return nil
}

// reasonToKeep is empty if the data is to go.
func (u *uninstaller) reasonToKeep(cmd *cobra.Command, dir config.Dir) string {
	if u.keepData {
		return "you asked to"
	}
	entries, err := os.ReadDir(string(dir))
	home, _ := os.UserHomeDir()
	if err != nil || !exists(dir.File()) && !exists(dir.GatewayToken()) || sameFile(home, string(dir)) {
		return "it is not a Triggerfish data directory"
	}
	// Beside other folders, one called data or logs may be somebody else's too.
	for _, entry := range entries {
		if entry.IsDir() && !slices.Contains(dataEntries, entry.Name()) {
			return fmt.Sprintf("its folder %q is not Triggerfish's, so delete what you wish yourself", entry.Name())
		}
	}
	if u.deleteData {
		return ""
	}
	if !interactive() {
		return "there is no terminal to ask on. Delete it yourself if you are done with it"
	}
	question := fmt.Sprintf("Delete %s, with its config, conversations, memories, files and backups, for good? (yes/no)", printable(string(dir)))
	if answer, _ := newInterview(cmd, false).ask(question, "no"); isYes(answer) {
		return ""
	}
	return "a new install will find it"
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}

func deleteData(dir config.Dir) (news string, err error) {
	for _, name := range dataEntries {
		if err := os.RemoveAll(dir.Join(name)); err != nil {
			return "", err
		}
	}
	if others, _ := os.ReadDir(string(dir)); len(others) > 0 {
		return fmt.Sprintf("Deleted the data in %s, and left the files that are not Triggerfish's, such as %q.", dir, others[0].Name()), nil
	}
	_ = os.Remove(string(dir)) // a mount point stays, empty
	return fmt.Sprintf("Deleted the data in %s.", dir), nil
}

// secretNames notes which secrets a config looks for, and opens no keychain.
type secretNames map[string]bool

func (n secretNames) Get(name string) (string, error) {
	n[name] = true
	return "", secrets.ErrNotFound
}

func keychainNote(dir config.Dir) string {
	note := "Any secrets in the system's keychain stay there, under the service \"triggerfish\": delete them in the keychain's own app."
	names := secretNames{}
	if _, _ = config.Load(dir, names); len(names) > 0 {
		note += " Look for: " + strings.Join(slices.Sorted(maps.Keys(names)), ", ") + "."
	}
	return note
}
