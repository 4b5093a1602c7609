package config

import (
	"net/url"
	"testing"
)

// sourceKinds has no kind for what is refused.
var sourceKinds = map[string]SourceKind{
	"https://example.com/latest/": SourceRelease, "http://127.0.0.1:8000": SourceRelease, "http://[::1]/r": SourceRelease, "dist": SourceRelease,
	"https://example.com/a.tar.gz": SourceArchive, `C:\Downloads\a.zip`: SourceArchive,
	"https://example.com/a.git": SourceGit, "git+https://example.com/a": SourceGit, "git@example.com:a": SourceGit,
	"ssh://git@example.com/a": SourceGit, "file:///srv/a": SourceGit,
	"": "", "--help": "", "http://example.com": "", "http://localhost.example.com": "", "http://localhost:1@example.com": "",
	"git://example.com/a.git": "", "https://me:word@example.com": "", "https://example.com/?key=1": "", "https:///a": "", "a\nb": "",
}

func TestParseSource(t *testing.T) {
	for written, want := range sourceKinds {
		if got, err := ParseSource(written); (err != nil) != (want == "") || err == nil && got.Kind != want {
			t.Errorf("%q is %+v, %v; want %q", written, got, err, want)
		}
	}
}

func FuzzParseSource(f *testing.F) {
	for written := range sourceKinds {
		f.Add(written)
	}
	f.Fuzz(func(t *testing.T, written string) {
		source, err := ParseSource(written)
		if err != nil || !source.Remote {
			return
		}
		if u, err := url.Parse(source.Location); err == nil && u.Scheme == "http" && !isPrivate(u.Hostname()) {
			t.Errorf("%q is taken over plain http", written)
		}
	})
}
