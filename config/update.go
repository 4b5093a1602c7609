package config

import (
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// SourceKind is what a source of the programs holds.
type SourceKind string

// The kinds of source. scripts/install.sh tells them apart in the same way.
const (
	SourceRelease SourceKind = "release" // a folder of archives with their checksums
	SourceArchive SourceKind = "archive" // one of those archives
	SourceGit     SourceKind = "git"
)

// Source is where the programs come from.
type Source struct {
	Kind SourceKind
	// Location is a URL, git's user@host:path, or a path on this machine.
	Location string
	Remote   bool // it is no path
}

// ParseSource reads a source from its spelling alone.
func ParseSource(written string) (Source, error) {
	location, markedGit := strings.CutPrefix(strings.TrimRight(written, "/"), "git+")
	if location == "" || location[0] == '-' || strings.ContainsFunc(location, unicode.IsControl) {
		return Source{}, errors.New("needs a release URL, a git URL, or the path of an archive")
	}
	source := Source{Kind: SourceRelease, Location: location, Remote: strings.Contains(location, "://")}
	switch {
	case strings.HasPrefix(location, "git@"):
		return Source{Kind: SourceGit, Location: location, Remote: true}, nil
	case markedGit || strings.HasSuffix(location, ".git") || strings.HasPrefix(location, "ssh://") || strings.HasPrefix(location, "file://"):
		source.Kind = SourceGit
	case strings.HasSuffix(location, ".tar.gz") || strings.HasSuffix(location, ".zip"):
		source.Kind = SourceArchive
	}
	if source.Remote {
		return source, checkSourceURL(location)
	}
	return source, nil
}

func checkSourceURL(location string) error {
	u, err := url.Parse(location)
	switch {
	case err != nil || u.Hostname() == "" && u.Scheme != "file" || u.User != nil && u.Scheme != "ssh" || strings.ContainsAny(location, "?#"):
		return errors.New("needs a URL with no password or query, as in https://example.com/releases/latest")
	case slices.Contains([]string{"https", "ssh", "file"}, u.Scheme):
		return nil
	case u.Scheme == "http" && slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, u.Hostname()):
		return nil
	}
	return errors.New("needs https, as anyone on the way could change the programs and their checksums; http is only for localhost")
}

type updateFile struct {
	Source string `koanf:"source"`
}

func (f updateFile) resolve(r *reader, at keyPath) Source {
	if f.Source == "" {
		return Source{}
	}
	source, err := ParseSource(f.Source)
	if err == nil && !source.Remote {
		if source.Location, err = expandHome(source.Location); err == nil && !filepath.IsAbs(source.Location) {
			err = errors.New("needs a URL, or a path that is absolute or starts with ~/")
		}
	}
	if err != nil {
		r.fail(at.with("source"), "%v", err)
	}
	return source
}
