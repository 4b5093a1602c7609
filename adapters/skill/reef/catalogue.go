// Package reef reads and writes The Reef: a static site that holds a catalogue
// and a folder for each version of each skill.
package reef

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"
)

// CatalogueFile is where a Reef keeps its catalogue.
const CatalogueFile = "index/catalog.json"

const (
	maxCatalogueBytes = 32 << 20
	maxEntries        = 100_000
	maxMetadataBytes  = 4 << 20
)

// Entry is one version of one skill.
type Entry struct {
	Name        string   `json:"name"`
	Version     string   `json:"version"`
	Description string   `json:"description"`
	Author      string   `json:"author"`
	Tags        []string `json:"tags"`
	Category    string   `json:"category"`
	Ceiling     string   `json:"classificationCeiling"`
	Checksum    string   `json:"checksum"` // of SKILL.md
	PublishedAt string   `json:"publishedAt"`
	// MetadataChecksum covers metadata.json, and through it the other files.
	MetadataChecksum string `json:"metadataChecksum,omitempty"`
}

// Catalogue is the usable entries of a Reef.
type Catalogue struct {
	Entries []Entry
	Skipped int // how many were malformed
}

// catalogueDocument keeps entries as they are written, so that one of them
// cannot spoil the rest, and publishing changes none.
type catalogueDocument struct {
	GeneratedAt json.RawMessage   `json:"generatedAt"`
	Entries     []json.RawMessage `json:"entries"`
}

func unmarshal[T any](data []byte) (value T, err error) {
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &value)
	return value, err
}

func parseDocument(data []byte) (catalogueDocument, error) {
	doc, err := unmarshal[catalogueDocument](data)
	switch {
	case err != nil:
		return doc, err
	case doc.Entries == nil:
		return doc, errors.New("it has no list of entries")
	case len(doc.Entries) > maxEntries:
		return doc, fmt.Errorf("it has more than %d entries", maxEntries)
	}
	return doc, nil
}

func (d catalogueDocument) catalogue() (c Catalogue) {
	name, checksum := namePattern(), regexp.MustCompile(`^[0-9a-fA-F]{64}$`)
	for _, raw := range d.Entries {
		if e, err := unmarshal[Entry](raw); err == nil && name.MatchString(e.Name) && isVersion(e.Version) && checksum.MatchString(e.Checksum) {
			c.Entries = append(c.Entries, e)
		} else {
			c.Skipped++
		}
	}
	return c
}

func namePattern() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,63}$`) }

func isVersion(version string) bool {
	return len(version) <= 64 && semver.Canonical("v"+version) == "v"+version
}

// Older reports whether both are version numbers, and a comes before b.
func Older(a, b string) bool {
	a, b = "v"+strings.TrimPrefix(a, "v"), "v"+strings.TrimPrefix(b, "v")
	return semver.IsValid(a) && semver.Compare(a, b) < 0
}

func (e Entry) folder() string { return path.Join("skills", e.Name, e.Version) }

// supersedes prefers any release to a pre-release, and then the higher version.
func (e Entry) supersedes(other Entry) bool {
	if early := strings.Contains(e.Version, "-"); early != strings.Contains(other.Version, "-") {
		return !early
	}
	return Older(other.Version, e.Version)
}

func (c Catalogue) latest() map[string]Entry {
	latest := map[string]Entry{}
	for _, e := range c.Entries {
		if best, seen := latest[e.Name]; !seen || e.supersedes(best) {
			latest[e.Name] = e
		}
	}
	return latest
}

// Find gives a version of a skill, or with no version the latest.
func (c Catalogue) Find(name, version string) (Entry, error) {
	latest, found := c.latest()[strings.ToLower(name)]
	if !found {
		return latest, fmt.Errorf("the Reef has no skill %q: look with `tfctl skill search`", name)
	}
	if version == "" {
		return latest, nil
	}
	for _, e := range c.Entries {
		if e.Name == latest.Name && e.Version == strings.TrimPrefix(version, "v") {
			return e, nil
		}
	}
	return Entry{}, fmt.Errorf("the Reef has no version %q of %s: the latest is %s", version, latest.Name, latest.Version)
}

// Search gives the latest version of each skill that has every word of the
// query, those with most of them in their name first.
func (c Catalogue) Search(query string) []Entry {
	words := strings.Fields(strings.ToLower(query))
	lacking := func(text string) (n int) {
		for _, word := range words {
			if !strings.Contains(text, word) {
				n++
			}
		}
		return n
	}
	found := []Entry{}
	for _, e := range c.latest() {
		text := strings.Join(append([]string{e.Name, e.Description, e.Author, e.Category}, e.Tags...), " ")
		if lacking(strings.ToLower(text)) == 0 {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b Entry) int {
		return cmp.Or(lacking(a.Name)-lacking(b.Name), strings.Compare(a.Name, b.Name))
	})
	return found
}
