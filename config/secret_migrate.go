package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// SecretVault is where plain secrets are moved to.
type SecretVault interface {
	// Keep stores a value under the name or, if that holds another, under a like
	// one. undo takes it out again.
	Keep(name, value string) (keptAs string, undo func() error, err error)
}

// Migration is what MigrateSecrets did.
type Migration struct {
	Moved    []MovedSecret `json:"moved"`
	Scrubbed []string      `json:"scrubbed"` // backups that held a secret
	Warnings []string      `json:"warnings"` // places where one may remain
}

// MovedSecret is a setting that now refers to a stored secret.
type MovedSecret struct {
	Key  string `json:"key"`
	Name string `json:"name"`
}

// MigrateSecrets moves the file's plain secrets to the vault, and hides those in
// its backups. It does all of that or nothing.
func MigrateSecrets(dir Dir, vault SecretVault) (Migration, error) {
	m := migrator{dir: dir, vault: vault, Migration: Migration{Moved: []MovedSecret{}, Scrubbed: []string{}, Warnings: []string{}}}
	err := dir.Locked("config", func() error {
		err := m.run()
		if err == nil {
			return nil
		}
		var stuck error
		for _, undo := range slices.Backward(m.undo) {
			stuck = errors.Join(stuck, undo())
		}
		if stuck != nil {
			return fmt.Errorf("the config is unchanged: %w\nand not all else could be put back: %w", err, stuck)
		}
		return fmt.Errorf("nothing was changed: %w", err)
	})
	return m.Migration, err
}

type migrator struct {
	Migration
	dir   Dir
	vault SecretVault
	undo  []func() error
}

// run writes the config last, so that a crash leaves every secret somewhere.
func (m *migrator) run() error {
	before, err := readConfig(m.dir)
	if err != nil {
		return err
	}
	doc, err := parseDocument(m.dir, before)
	if err != nil {
		return err
	}
	found := doc.findSecrets()
	rewrites, unread, err := scrubBackups(m.dir, secretTexts(found))
	if err != nil {
		return fmt.Errorf("a backup cannot be read: %w; make it readable, or delete it", err)
	}
	references, err := m.store(found)
	if err != nil {
		return err
	}
	text, err := doc.swapSecrets(found, references)
	if err != nil {
		return err
	}
	m.warn(text, unread)
	for _, file := range rewrites {
		if err := WriteFile(file.path, file.after); err != nil {
			return fmt.Errorf("%w; make %s and its folder writable, or delete it", err, file.path)
		}
		m.Scrubbed, m.undo = append(m.Scrubbed, file.path), append(m.undo, func() error { return WriteFile(file.path, file.before) })
	}
	if len(found) == 0 {
		return nil
	}
	if err := backUp(m.dir, []byte(scrubConfig(doc.text))); err != nil {
		return fmt.Errorf("no backup could be made: %w", err)
	}
	return WriteFile(m.dir.File(), withLineEnds(text, doc.crlf))
}

func (m *migrator) store(found []plainSecret) (references []string, err error) {
	for _, secret := range found {
		value := strings.TrimRight(secret.node.Value, "\n")
		if value != strings.TrimSpace(value) {
			return nil, fmt.Errorf("%s starts or ends with a space, which a stored secret cannot: remove the space", secret.at)
		}
		name, named := SecretName(secret.at)
		if !named {
			name = strings.Join(secret.at, ":")
		}
		name, undo, err := m.vault.Keep(strings.Join(strings.Fields(name), "_"), value)
		if err != nil {
			return nil, fmt.Errorf("%s cannot be stored: %w", secret.at, err)
		}
		m.Moved, m.undo = append(m.Moved, MovedSecret{secret.at.String(), name}), append(m.undo, undo)
		references = append(references, SecretPrefix+name)
	}
	return references, nil
}

// warn leaves a commented-out secret to the owner, as it may be the only copy.
func (m *migrator) warn(text string, unread []string) {
	for i, line := range strings.Split(text, "\n") {
		if commentOnly().MatchString(line) && hideByLine(line) != line {
			m.Warnings = append(m.Warnings, problem{file: m.dir.File(), line: i + 1, text: "this comment may hold a secret: delete it if so"}.Error())
		}
	}
	for _, path := range unread {
		m.Warnings = append(m.Warnings, path+" is a link, is not text or is over 1 MiB, and was not searched: delete it if it holds an old config")
	}
}
