package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"triggerfish/config"
)

const folderLevels = `Once your agent has read a file, that conversation can send nothing to a place of a
lower level. So a folder's level says how far its contents may travel:
  PUBLIC        anywhere; even strangers who write to your agent may read it
  INTERNAL      to chats that you trust with everyday things, but not to the web
  CONFIDENTIAL  only to chats that you trust with private things
  RESTRICTED    only to this terminal and Tidepool, unless you clear a chat for it
At every level your model's provider sees what is read. Your agent trusts the files in
a folder that you list, so leave out downloads. All other folders are %s.
`

func (e extras) folders() error {
	fmt.Fprintf(e.out, folderLevels, e.before.Filesystem.Default)
	listed := slices.Clone(e.before.Filesystem.Paths)
	for _, rule := range listed {
		fmt.Fprintf(e.out, "Already listed: %s is %s.\n", printable(rule.Pattern), rule.Level)
	}
	for question := "A folder, such as ~/notes"; ; {
		typed, err := e.askOrSkip(question)
		if err != nil {
			return err
		}
		rule, err := e.addFolder(typed, listed)
		if err != nil {
			fmt.Fprintln(e.out, printable(err.Error()))
			continue
		}
		listed, question = append(listed, rule), "Another folder"
	}
}

func (e extras) addFolder(typed string, listed []config.PathRule) (rule config.PathRule, err error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return rule, err
	}
	folder, err := findFolder(typed, home)
	if err != nil {
		return rule, err
	}
	rule.Pattern = everythingIn(folder)
	for _, earlier := range listed {
		if filepath.Join(earlier.Pattern, "**") == rule.Pattern || earlier.Pattern == rule.Pattern {
			return rule, fmt.Errorf("%s is already %s: change that under filesystem.paths in %s", folder, earlier.Level, e.dir.File())
		}
	}
	if rule.Level, err = e.askLevel("Its level", e.before.Filesystem.Default); err != nil {
		return rule, errors.New("the folder was not listed")
	}
	written := rule.Pattern
	if inside, ok := strings.CutPrefix(written, home+string(filepath.Separator)); ok {
		written = "~/" + inside
	}
	return rule, e.save(fmt.Sprintf("%s is %s.", folder, rule.Level),
		config.Change{Path: []string{"filesystem", "paths", filepath.ToSlash(written)}, Value: rule.Level.String()})
}

// findFolder takes a path as it is typed, or as a terminal quotes one that is dropped on it.
func findFolder(typed, home string) (string, error) {
	for _, path := range []string{typed, strings.Trim(typed, `"'`), regexp.MustCompile(`\\(.)`).ReplaceAllString(typed, "$1")} {
		if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
			path = home + path[1:]
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("there is no folder %s: check its spelling, or make it first", typed)
}

// everythingIn is a pattern in which the folder's own name is no pattern.
func everythingIn(folder string) string {
	literal := strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]", `\`, `\\`)
	return filepath.Join(literal.Replace(filepath.ToSlash(folder)), "**")
}
