package install

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"triggerfish/adapters/skill"
	"triggerfish/adapters/skill/reef"
)

// maxListed bounds the files of a folder or repository that is searched for skills.
const maxListed = 200_000

// FolderOffers lists the skills in a folder, which may be named by its SKILL.md.
func FolderOffers(folder string) ([]Offer, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(folder)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: name a skill's folder", err)
	case info.IsDir():
	case isManifest(filepath.Base(folder)):
		folder = filepath.Dir(folder)
	default:
		return nil, fmt.Errorf("%s is not a folder: name the one that holds SKILL.md, unpacked", folder)
	}
	var files []string
	err = walk(os.DirFS(folder), func(name string) error {
		if files = append(files, name); len(files) > maxListed {
			return fmt.Errorf("%s has more than %d files: name the skill's own folder", folder, maxListed)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	found, err := skillFolders(folder, files)
	var offers []Offer
	for _, within := range found {
		full := filepath.Join(folder, within)
		offers = append(offers, Offer{
			Name: filepath.Base(full), Path: within, Source: full,
			read: func() ([]reef.File, error) { return readFolder(full) },
		})
	}
	return offers, err
}

func walk(fsys fs.FS, visit func(name string) error) error {
	return fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch litter := reef.IsLitter(path.Base(name)); {
		case err == nil && litter && entry.IsDir():
			return fs.SkipDir
		case err != nil || litter || entry.IsDir():
			return err
		}
		return visit(name)
	})
}

// readFolder turns a link to a file of the same skill into a copy of that file.
func readFolder(folder string) (files []reef.File, err error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	var tally reef.Tally
	err = walk(root.FS(), func(name string) error {
		info, err := root.Stat(name)
		if err != nil || !info.Mode().IsRegular() {
			return notAFile(name)
		}
		if err := tally.Add(name, info.Size()); err != nil {
			return err
		}
		data, err := skill.ReadFile(root.FS(), name, info.Size())
		files = append(files, reef.File{Path: name, Data: data, Executable: info.Mode()&0o100 != 0})
		return err
	})
	return files, err
}

func notAFile(name string) error {
	return fmt.Errorf("%q is not an ordinary file, nor a link to one inside the skill's folder: put the file itself there", name)
}
