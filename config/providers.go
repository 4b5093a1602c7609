package config

import (
	"cmp"
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"triggerfish/messages"
)

// A local server may have to load the model before it says anything.
const (
	remoteTimeout = 2 * time.Minute
	localTimeout  = 5 * time.Minute
)

type providerFile struct {
	APIKey        string         `koanf:"apiKey" also:"api_key"`
	Model         string         `koanf:"model"`
	Endpoint      string         `koanf:"endpoint" also:"baseUrl"`
	Timeout       duration       `koanf:"timeout"`
	ContextWindow *int           `koanf:"context_window"`
	MaxLevel      messages.Level `koanf:"max_classification"`
}

// resolve makes the provider of this name, whose entry is, or would be, at at.
func (f providerFile) resolve(r *reader, at keyPath, name string) Provider {
	vendor, known := findVendor(name)
	p := Provider{
		Name: name, Wire: vendor.Wire, APIKey: f.APIKey, Endpoint: vendor.Endpoint, Local: vendor.Local,
		Model: cmp.Or(f.Model, vendor.Model), MaxLevel: f.MaxLevel,
		ContextWindow: r.number(at.with("context_window"), f.ContextWindow, vendor.ContextWindow, 1, 1<<30),
	}
	switch {
	case strings.Contains(name, "/"):
		r.fail(at, "a provider's name cannot hold a slash: rename it")
	case f.Endpoint != "":
		root, err := apiRoot(f.Endpoint, p.Wire)
		if err != nil {
			r.fail(at.with("endpoint"), "%v", err)
			return p
		}
		p.Endpoint, p.Local = root.String(), p.Local || isPrivate(root.Hostname())
	case !known:
		r.fail(at.with("endpoint"), "is missing: give this server's address, or use one of %s", vendorNames())
	}
	p.Timeout = cmp.Or(time.Duration(f.Timeout), remoteTimeout)
	if p.Local {
		p.Timeout = cmp.Or(time.Duration(f.Timeout), localTimeout)
	}
	if p.APIKey == "" && vendor.KeyEnv != "" && r.source != nil {
		var err error
		if p.APIKey, err = r.secret("provider:" + name + ":apiKey"); err != nil && p.Endpoint == vendor.Endpoint {
			r.fail(at, "%s needs a key: %v", vendor.Title, err)
		}
	}
	return p
}

// apiRoot takes an endpoint with or without its version.
func apiRoot(endpoint string, wire Wire) (*url.URL, error) {
	u, err := url.Parse(endpoint)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("is not a URL: write it in full, as in http://localhost:11434")
	}
	if u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("cannot hold a password, a query or a fragment: a key goes in apiKey")
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions")
	parts := strings.Split(u.Path, "/")
	switch last := len(parts) - 1; {
	case wire == WireOpenAI && !slices.ContainsFunc(parts, isVersion):
		u.Path += "/v1"
	case wire != WireOpenAI && isVersion(parts[last]):
		u.Path = strings.Join(parts[:last], "/")
	}
	return u, nil
}

func isVersion(part string) bool {
	return len(part) > 1 && part[0] == 'v' && unicode.IsDigit(rune(part[1]))
}

func isPrivate(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsLinkLocalUnicast() || ip.IsUnspecified()
	}
	host = strings.ToLower(host)
	return slices.Contains([]string{"localhost", "local", "internal"}, host[strings.LastIndex(host, ".")+1:])
}
