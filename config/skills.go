package config

import (
	"net/url"
	"strings"
)

// DefaultReef is the public Reef.
const DefaultReef = "https://greghavens.github.io/reef-registry"

// Skills says where skills come from.
type Skills struct {
	Reef string // with no slash at the end
}

type skillsFile struct {
	Reef string `koanf:"reef"`
}

func (f skillsFile) resolve(r *reader, at keyPath) Skills {
	if f.Reef == "" {
		return Skills{Reef: DefaultReef}
	}
	u, err := url.Parse(f.Reef)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || strings.ContainsAny(f.Reef, "?#") {
		r.fail(at.with("reef"), "needs a URL with no password or query, as in https://reef.example.com")
		return Skills{}
	}
	if u.Scheme == "http" && !isPrivate(u.Hostname()) {
		r.fail(at.with("reef"), "needs https, as anyone on the way could change the skills and their checksums; http is for a local address")
	}
	return Skills{Reef: strings.TrimRight(strings.TrimSuffix(u.String(), "/index/catalog.json"), "/")}
}
