package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"triggerfish/adapters/skill/reef"
	"triggerfish/config"
)

const reefScheme = "reef://"

// Offer is one skill that a source holds.
type Offer struct {
	Name    string // its folder's, or in a Reef its own
	Path    string // within a source that holds several
	Version string // known beforehand only in a Reef
	Source  string // what Offers takes to find this one skill again
	read    func() ([]reef.File, error)
}

// OpenReef gives the Reef that the config names. It needs no model and no secret.
func OpenReef(dir config.Dir) (*reef.Client, error) {
	c, err := config.Load(dir, nil)
	if errors.Is(err, config.ErrNoConfig) {
		return &reef.Client{Address: config.DefaultReef}, nil
	} else if err != nil {
		return nil, err
	}
	return &reef.Client{Address: c.Skills.Reef}, nil
}

// Offers lists the skills at reef://name[@version], a name, a folder or a git URL.
func (s *Shelf) Offers(ctx context.Context, source string) ([]Offer, error) {
	if name, found := strings.CutPrefix(source, reefScheme); found {
		return s.reefOffers(ctx, name)
	}
	_, missing := os.Stat(source)
	isName := regexp.MustCompile(`^[[:alnum:]][[:alnum:]-]*(@[[:alnum:].-]+)?$`).MatchString(source)
	switch {
	case missing == nil && (!isName || exists(filepath.Join(source, reef.ManifestFile))):
		return FolderOffers(source)
	case isName:
		return s.reefOffers(ctx, source)
	case strings.Contains(source, "://") || regexp.MustCompile(`^\w[\w.-]*@\w[\w.-]*:`).MatchString(source):
		return s.gitOffers(ctx, source)
	}
	return nil, fmt.Errorf("there is no folder %q: give a name in the Reef, a folder or a git URL", source)
}

// reefOffers records which Reef a skill is from, so that a namesake in another is never taken for its update.
func (s *Shelf) reefOffers(ctx context.Context, wanted string) (_ []Offer, err error) {
	if s.reef == nil {
		if s.reef, err = OpenReef(s.dir); err != nil {
			return nil, err
		}
	}
	wanted, from, _ := strings.Cut(wanted, "?from=")
	name, version, _ := strings.Cut(wanted, "@")
	if from != "" && from != s.reef.Address {
		return nil, fmt.Errorf("it is from the Reef at %s, but skills.reef is now %s: to take it from there, run `tfctl skill install --force %s`", from, s.reef.Address, reefScheme+name)
	}
	catalogue, err := s.reef.Catalogue(ctx)
	if err != nil {
		return nil, err
	}
	entry, err := catalogue.Find(name, version)
	if err != nil {
		return nil, err
	}
	return []Offer{{
		Name: entry.Name, Version: entry.Version, Source: reefScheme + entry.Name + "?from=" + s.reef.Address,
		read: func() ([]reef.File, error) { return s.reef.Download(ctx, entry) },
	}}, nil
}

func isManifest(name string) bool { return strings.EqualFold(name, reef.ManifestFile) }

// skillFolders gives the folders that hold a SKILL.md, but none inside another.
func skillFolders(source string, files []string) ([]string, error) {
	holds := map[string]bool{}
	for _, name := range files {
		if isManifest(path.Base(name)) {
			holds[path.Dir(name)] = true
		}
	}
	var folders []string
	for folder := range holds {
		nested := false
		for above := folder; path.Dir(above) != above && !nested; {
			above = path.Dir(above)
			nested = holds[above]
		}
		if !nested {
			folders = append(folders, folder)
		}
	}
	if len(folders) == 0 {
		return nil, fmt.Errorf("%s holds no skill: a skill is a folder with a SKILL.md", source)
	}
	slices.Sort(folders)
	return folders, nil
}
