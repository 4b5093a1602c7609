package reef

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"triggerfish/adapters/skill"
	"triggerfish/messages"
)

// publishing is where files wait until one rename puts them in their place.
const publishing = ".publishing"

// Publish writes a skill, and then the catalogue, into a Reef checkout. The
// same files may be published again, which finishes a run that was cut short.
func Publish(checkout string, m skill.Manifest, files []File, now time.Time) (Entry, error) {
	meta, files, err := describe(m, files)
	if err != nil {
		return Entry{}, err
	}
	doc, err := readDocument(checkout)
	if err != nil {
		return Entry{}, err
	}
	stage := filepath.Join(checkout, publishing)
	if err := os.RemoveAll(stage); err != nil {
		return Entry{}, err
	}
	defer func() { _ = os.RemoveAll(stage) }()
	meta.PublishedAt = now.UTC().Format(time.RFC3339)
	listed, err := doc.catalogue().Find(meta.Name, meta.Version)
	isListed := err == nil
	entry, err := placeVersion(checkout, meta, files, isListed)
	if err != nil || isListed {
		return listed, err
	}
	raw, err := json.Marshal(entry)
	if err != nil {
		return entry, err
	}
	doc.Entries, doc.GeneratedAt = append(doc.Entries, raw), json.RawMessage(`"`+meta.PublishedAt+`"`)
	data, err := json.MarshalIndent(doc, "", "  ")
	if err == nil {
		err = WriteFiles(stage, []File{{Path: CatalogueFile, Data: append(data, '\n')}})
	}
	if err != nil {
		return entry, err
	}
	return entry, moveIn(checkout, CatalogueFile)
}

// describe gives a skill's metadata, and its files as a Reef lays them out.
func describe(m skill.Manifest, files []File) (meta metadata, laidOut []File, err error) {
	switch {
	case !namePattern().MatchString(m.Name):
		return meta, nil, fmt.Errorf("%q cannot be published: a name is up to 64 lower-case letters, digits and hyphens", m.Name)
	case !isVersion(m.Version):
		return meta, nil, fmt.Errorf("%s needs a version of three numbers: write `version: 1.0.0` in its front matter", m.Name)
	case m.Description == "":
		return meta, nil, fmt.Errorf("%s needs a description in its front matter", m.Name)
	}
	meta = metadata{Tools: m.Tools, Domains: m.Domains, Entry: Entry{
		Name: m.Name, Version: m.Version, Description: m.Description, Author: m.Author, Category: m.Category,
		Tags: append([]string{}, m.Tags...), Ceiling: cmp.Or(m.Ceiling, messages.Restricted).String(),
	}}
	for _, f := range slices.SortedFunc(slices.Values(files), func(a, b File) int { return strings.Compare(a.Path, b.Path) }) {
		if f.Path == ManifestFile {
			meta.Checksum = checksum(f.Data)
		} else {
			meta.Files = append(meta.Files, listedFile{f.Path, int64(len(f.Data)), checksum(f.Data), f.Executable})
			f.Path = "files/" + f.Path
		}
		laidOut = append(laidOut, File{Path: meta.folder() + "/" + f.Path, Data: f.Data})
	}
	return meta, laidOut, nil
}

func readDocument(checkout string) (catalogueDocument, error) {
	name := filepath.Join(checkout, CatalogueFile)
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return catalogueDocument{}, nil
	} else if err != nil {
		return catalogueDocument{}, err
	}
	doc, err := parseDocument(data)
	if err != nil {
		return doc, fmt.Errorf("%s is malformed: %w. Mend it, then publish again", name, err)
	}
	return doc, nil
}

// placeVersion writes the folder of a version that is new, and otherwise
// checks that nothing differs. It gives the entry that covers the folder.
func placeVersion(checkout string, meta metadata, files []File, isListed bool) (Entry, error) {
	name := meta.folder() + "/metadata.json"
	data, err := os.ReadFile(filepath.Join(checkout, name))
	if _, missing := os.Lstat(filepath.Join(checkout, meta.folder())); missing == nil || isListed {
		old, _ := unmarshal[metadata](data)
		if err != nil || old.Checksum != meta.Checksum || !slices.Equal(old.Files, meta.Files) {
			return Entry{}, fmt.Errorf("%s %s is already published, and a published version never changes: raise the version", meta.Name, meta.Version)
		}
		meta.PublishedAt, meta.MetadataChecksum = old.PublishedAt, checksum(data)
		return meta.Entry, nil
	}
	if data, err = json.MarshalIndent(meta, "", "  "); err != nil {
		return Entry{}, err
	}
	data = append(data, '\n')
	if err := WriteFiles(filepath.Join(checkout, publishing), append(files, File{Path: name, Data: data})); err != nil {
		return Entry{}, err
	}
	meta.MetadataChecksum = checksum(data)
	return meta.Entry, moveIn(checkout, meta.folder())
}

func moveIn(checkout, name string) error {
	root, err := os.OpenRoot(checkout)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return root.Rename(filepath.Join(publishing, name), name)
}
