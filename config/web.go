package config

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"triggerfish/messages"
)

// Web says which hosts the agent may reach, and at what level each is.
type Web struct {
	Search       Search
	Allowlist    []HostPattern // empty is every host
	Denylist     []HostPattern
	Levels       map[HostPattern]messages.Level
	AllowPrivate []PrivateHost
}

// Level is that of the narrowest pattern that matches a host, else PUBLIC. The
// highest would not do: a domain's level also says what may be sent to it.
func (w Web) Level(host string) messages.Level {
	host, err := NormalHost(host)
	if err != nil {
		return messages.Public
	}
	level := w.Levels[HostPattern(host)]
	for more := true; level == 0 && more; {
		_, host, more = strings.Cut(host, ".")
		level = w.Levels[HostPattern("*."+host)]
	}
	return cmp.Or(level, w.Levels["*"], messages.Public)
}

// Search is the service behind web_search.
type Search struct {
	Provider SearchProvider // empty where there is none
	APIKey   string
	Endpoint url.URL // in full, up to the query
}

// SearchProvider names a search API.
type SearchProvider string

// The search APIs.
const (
	Brave   SearchProvider = "brave"
	SearXNG SearchProvider = "searxng"
)

// UnmarshalText accepts the two names.
func (p *SearchProvider) UnmarshalText(text []byte) (err error) {
	*p, err = oneOf(text, Brave, SearXNG)
	return err
}

type webFile struct {
	Search  searchFile `koanf:"search"`
	Domains struct {
		Allowlist       []HostPattern `koanf:"allowlist"`
		Denylist        []HostPattern `koanf:"denylist"`
		AllowPrivate    []string      `koanf:"allow_private"`
		Classifications []struct {
			Pattern HostPattern    `koanf:"pattern"`
			Level   messages.Level `koanf:"classification"`
		} `koanf:"classifications"`
	} `koanf:"domains"`
}

func (f webFile) resolve(r *reader, at keyPath) Web {
	web := Web{
		Search:    f.Search.resolve(r, at.with("search")),
		Allowlist: f.Domains.Allowlist, Denylist: f.Domains.Denylist, Levels: map[HostPattern]messages.Level{},
	}
	for i, rule := range f.Domains.Classifications {
		at := at.with("domains", "classifications", strconv.Itoa(i))
		switch earlier := web.Levels[rule.Pattern]; {
		case rule.Pattern == "":
			r.fail(at.with("pattern"), `is missing: write it as in "*.corp.example"`)
		case rule.Level == 0:
			r.fail(at.with("classification"), "is missing: give the domain a level")
		case earlier != 0 && earlier != rule.Level:
			r.fail(at, "%s is already %s: keep one", rule.Pattern, earlier)
		}
		web.Levels[rule.Pattern] = rule.Level
	}
	for i, written := range f.Domains.AllowPrivate {
		entry, err := parsePrivateHost(written)
		if err != nil {
			r.fail(at.with("domains", "allow_private", strconv.Itoa(i)), "%v", err)
		}
		web.AllowPrivate = append(web.AllowPrivate, entry)
	}
	return web
}

type searchFile struct {
	Provider SearchProvider `koanf:"provider"`
	APIKey   string         `koanf:"api_key" also:"apiKey"`
	Endpoint string         `koanf:"endpoint"`
}

func (f searchFile) resolve(r *reader, at keyPath) Search {
	path := "/search"
	switch {
	case f == searchFile{}:
		return Search{}
	case f.Provider == "":
		r.fail(at.with("provider"), "is missing: use brave or searxng")
		return Search{}
	case f.Provider == SearXNG && f.APIKey != "":
		r.fail(at.with("api_key"), "is not used by SearXNG: remove it")
	case f.Provider == Brave:
		f.Endpoint, path = cmp.Or(f.Endpoint, "https://api.search.brave.com"), "/res/v1/web/search"
		if f.APIKey == "" {
			r.fail(at.with("api_key"), `is missing: run `+"`tfctl config set-secret web:search:apiKey`"+` and write "secret:web:search:apiKey"`)
		}
	}
	u, err := url.Parse(f.Endpoint)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" {
		r.fail(at.with("endpoint"), "needs a URL with no password or query, as in http://localhost:8888")
		return Search{}
	}
	root := strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), path), "/res/v1")
	return Search{Provider: f.Provider, APIKey: f.APIKey, Endpoint: url.URL{Scheme: u.Scheme, Host: u.Host, Path: root + path}}
}
