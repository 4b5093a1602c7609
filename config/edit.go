package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const maxBackups = 20

// Change sets or removes one key.
type Change struct {
	Path []string
	// Value is taken as it is, but for [a, list] or {a: section} where the
	// setting is one.
	Value  string
	Remove bool
}

// Set changes the setting with this dotted key.
func Set(dir Dir, key, value string) error {
	return Edit(dir, Change{Path: SplitKey(key), Value: value})
}

// Edit makes all the changes or none, and leaves the rest of the file as it is.
// It refuses changes that break the config, reads no secret, and keeps a backup.
func Edit(dir Dir, changes ...Change) error {
	return dir.Locked("config", func() error {
		before, err := readConfig(dir)
		if err != nil && !errors.Is(err, ErrNoConfig) {
			return err
		}
		doc, err := parseDocument(dir, before)
		if err != nil {
			return err
		}
		_, known := doc.read(nil)
		original := *doc
		for _, change := range changes {
			if doc, err = doc.apply(change); err != nil {
				return fmt.Errorf("nothing was changed: %s: %w", keyPath(change.Path), err)
			}
		}
		_, found := doc.read(nil)
		if len(before) > 0 && len(known) > 0 {
			// A file with several faults can be mended one key at a time.
			found = slices.DeleteFunc(found, func(p problem) bool {
				return !slices.ContainsFunc(changes, func(c Change) bool { return p.at.overlaps(c.Path) })
			})
		}
		if len(found) > 0 {
			return fmt.Errorf("nothing was changed, as the result would be wrong:\n%w", found)
		}
		if doc.text == original.text {
			return nil
		}
		if err := backUp(dir, before); err != nil {
			return fmt.Errorf("nothing was changed, as no backup could be made: %w", err)
		}
		return WriteFile(dir.File(), withLineEnds(doc.text, original.crlf))
	})
}

// node is the change's value, or nil for a removal.
func (c Change) node() (*yaml.Node, error) {
	t := typeAt(c.Path)
	switch {
	case c.Remove:
		return nil, nil
	case (t == nil || !isScalar(t)) && strings.IndexAny(c.Value, "[{") == 0:
		parsed, err := parseDocument("", []byte(c.Value))
		if err != nil {
			return nil, errors.New("the value is not a valid [list] or {section}")
		}
		if len(plainSecrets(parsed.root, c.Path)) > 0 {
			return nil, errors.New(`the value holds a plain secret: set that key by itself, or write "secret:NAME"`)
		}
		return parsed.root, nil
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: c.Value}
	if t != nil && t.Kind() == reflect.String || isNull(n) {
		n = word(c.Value)
	}
	if strings.HasPrefix(c.Value, SecretPrefix) || strings.ContainsAny(c.Value, ",[]{}?\n\r") {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n, nil
}

// backUp keeps a copy of the file without its plain secrets, and forgets the oldest copies.
func backUp(dir Dir, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	doc, err := parseDocument(dir, data)
	if err != nil {
		return err
	}
	if doc.hideSecrets() {
		text, err := render(doc.root)
		if err != nil {
			return err
		}
		data = []byte(text + "\n")
	}
	name := time.Now().UTC().Format("triggerfish-20060102T150405.000000000Z.yaml")
	if err := WriteFile(dir.Join("backups", name), data); err != nil {
		return err
	}
	names, err := fs.Glob(os.DirFS(dir.Join("backups")), "triggerfish-*Z.yaml")
	for _, old := range names[:max(0, len(names)-maxBackups)] {
		err = errors.Join(err, os.Remove(dir.Join("backups", old)))
	}
	return err
}
