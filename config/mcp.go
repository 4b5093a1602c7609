package config

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"triggerfish/messages"
)

const mcpTimeout = 2 * time.Minute

// MCPNameRule says what IsMCPName takes.
const MCPNameRule = "use up to 32 letters, digits, _ and -"

// IsMCPName reports whether a server's name can be part of a tool's.
func IsMCPName(name string) bool {
	return regexp.MustCompile(`^[a-zA-Z0-9_-]{1,32}$`).MatchString(name)
}

// MCPServer is a program to start, or an address to call, for more tools.
type MCPServer struct {
	Name    string
	Command string
	Args    []string
	Env     map[string]string
	URL     string
	Headers map[string]string
	Timeout time.Duration // of one call

	Level   messages.Level `json:",omitzero"` // zero where not stated
	Trusted bool
	// These are patterns of the server's own names for its tools.
	Tools    ToolChoice
	ReadOnly []string
	Private  []string
}

// OnlyReads reports whether the owner lists a tool as read_only.
func (s MCPServer) OnlyReads(tool string) bool { return anyNamesTool(s.ReadOnly, tool) }

// Keeps reports whether what a tool is given stays on the server.
func (s MCPServer) Keeps(tool string) bool { return s.OnlyReads(tool) || anyNamesTool(s.Private, tool) }

type mcpServersFile map[string]mcpServerFile

type mcpFile struct {
	Servers mcpServersFile `koanf:"servers"`
}

type mcpServerFile struct {
	Command  string            `koanf:"command"`
	Args     []string          `koanf:"args"`
	Env      map[string]string `koanf:"env"`
	URL      string            `koanf:"url"`
	Headers  map[string]string `koanf:"headers"`
	Timeout  duration          `koanf:"timeout"`
	Enabled  *bool             `koanf:"enabled"`
	Level    messages.Level    `koanf:"classification"`
	Trusted  bool              `koanf:"trusted"`
	Tools    []string          `koanf:"tools"`
	ReadOnly []string          `koanf:"read_only"`
	Private  []string          `koanf:"private"`
}

// resolve joins the section's two spellings, in the order of the servers' names.
func (f mcpServersFile) resolve(r *reader, nested mcpServersFile) (servers []MCPServer) {
	all := mcpServersFile{}
	maps.Copy(all, nested)
	maps.Copy(all, f)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		at := keyPath{"mcp", "servers", name}
		if _, plain := f[name]; plain {
			if r.has(at) {
				r.fail(at, "is also under mcp_servers: keep one")
			}
			at = keyPath{"mcp_servers", name}
		}
		if entry := all[name]; entry.Enabled == nil || *entry.Enabled {
			entry.check(r, at, name)
			servers = append(servers, entry.resolve(r, at, name))
		}
	}
	return servers
}

func (f mcpServerFile) check(r *reader, at keyPath, name string) {
	if !IsMCPName(name) {
		r.fail(at, "cannot name a server: %s", MCPNameRule)
	}
	switch remote := r.has(at.with("url")); {
	case remote == r.has(at.with("command")):
		r.fail(at, "needs either command, a program to start, or url, an address to call")
	case remote:
		if u, err := url.Parse(f.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			r.fail(at.with("url"), "is not a web address: start it with https:// or http://")
		}
		r.warnIfSet(at.with("args"), "has no effect with url")
		r.warnIfSet(at.with("env"), "has no effect with url: use headers")
	default:
		r.warnIfSet(at.with("headers"), "has no effect with command: use env")
	}
	for _, pattern := range slices.Concat(f.Tools, f.ReadOnly, f.Private) {
		if _, err := path.Match(pattern, ""); err != nil {
			r.fail(at, "%q is not a valid pattern: close each [", pattern)
		}
	}
}

func (f mcpServerFile) resolve(r *reader, at keyPath, name string) MCPServer {
	words := append([]string{f.Command}, f.Args...)
	for i, word := range words {
		if word == "~" || strings.HasPrefix(word, "~/") {
			var err error
			if words[i], err = expandHome(word); err != nil {
				r.fail(at, "%v: write the full path", err)
			}
		}
	}
	for header, value := range f.Headers {
		_, token, _ := strings.Cut(value, " ")
		if strings.HasPrefix(token, SecretPrefix) {
			r.fail(at.with("headers", header), `a secret must be the whole value: store "Bearer ..." as the secret`)
		} else if token != "" && strings.EqualFold(header, "Authorization") {
			r.secrets = append(r.secrets, token) // a server may quote it without the scheme
		}
	}
	return MCPServer{
		Name: name, Command: words[0], Args: words[1:], Env: f.Env, URL: f.URL, Headers: f.Headers,
		Timeout: cmp.Or(time.Duration(f.Timeout), mcpTimeout), Level: f.Level, Trusted: f.Trusted,
		Tools: ToolChoice{Only: f.Tools}, ReadOnly: f.ReadOnly, Private: f.Private,
	}
}
