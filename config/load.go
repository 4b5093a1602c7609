package config

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"

	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"
)

// ErrNoConfig says that the data directory has no config file.
var ErrNoConfig = errors.New("there is no config yet")

// SecretSource gives the values that "secret:" references stand for.
type SecretSource interface {
	Get(name string) (string, error)
}

// file is the shape of triggerfish.yaml. A section is a field here, a line in
// resolve and a file of its own; until then it is a row of unbuilt.
type file struct {
	Models     modelsFile     `koanf:"models"`
	Gateway    listenerFile   `koanf:"gateway"`
	Tidepool   tidepoolFile   `koanf:"tidepool"`
	Channels   channelsFile   `koanf:"channels"`
	Agents     agentsFile     `koanf:"agents"`
	Filesystem filesystemFile `koanf:"filesystem"`
	Web        webFile        `koanf:"web"`
	Tools      toolRulesFile  `koanf:"tools"`
	AlwaysAsk  []string       `koanf:"tool_approval"`
	Grants     grantsFile     `koanf:"allow_untrusted"`
	MCPServers mcpServersFile `koanf:"mcp_servers"`
	MCP        mcpFile        `koanf:"mcp"`
	Budget     budgetFile     `koanf:"budget"`
	Teams      teamsFile      `koanf:"teams"`
	Scheduler  schedulerFile  `koanf:"scheduler"`
	Skills     skillsFile     `koanf:"skills"`
	Retention  retentionFile  `koanf:"retention"`
	Update     updateFile     `koanf:"update"`
	Logging    loggingFile    `koanf:"logging"`
}

func (f *file) resolve(r *reader, c *Config) {
	c.Models = f.Models.resolve(r, keyPath{"models"})
	c.Gateway = f.Gateway.resolve(r, keyPath{"gateway"}, gatewayPort)
	c.Tidepool = f.Tidepool.resolve(r, keyPath{"tidepool"}, c.Gateway)
	c.Channels = f.Channels.resolve(r, keyPath{"channels"}, c)
	c.Agents = f.Agents.resolve(r, keyPath{"agents"}, c.Models, c.Channels)
	c.Filesystem = f.Filesystem.resolve(r, keyPath{"filesystem"})
	c.Policy = f.resolvePolicy(r, c.Agents)
	c.Web = f.Web.resolve(r, keyPath{"web"})
	c.MCP = f.MCPServers.resolve(r, f.MCP.Servers)
	c.Budget = f.Budget.resolve(r, keyPath{"budget"})
	c.Liveness = f.Teams.resolve(r, keyPath{"teams"})
	c.Scheduler = f.Scheduler.resolve(r, keyPath{"scheduler"}, c)
	c.Skills = f.Skills.resolve(r, keyPath{"skills"})
	c.Retention = f.Retention.resolve(r, keyPath{"retention"})
	c.Update = f.Update.resolve(r, keyPath{"update"})
	c.LogLevel = f.Logging.resolve()
}

// Load reads and checks the directory's config file.
func Load(dir Dir, secrets SecretSource) (*Config, error) {
	data, err := readConfig(dir)
	if err != nil {
		return nil, err
	}
	return Parse(dir, data, secrets)
}

func readConfig(dir Dir) ([]byte, error) {
	data, err := readBounded(dir.File())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w at %s: run `tfctl dive` to make one", ErrNoConfig, dir.File())
	}
	return data, err
}

// Parse checks the content of a config file. With nil for secrets it checks
// all that can be checked without them, and the result holds no key.
func Parse(dir Dir, data []byte, secrets SecretSource) (*Config, error) {
	doc, err := parseDocument(dir, data)
	if err != nil {
		return nil, err
	}
	c, found := doc.read(secrets)
	if len(found) > 0 {
		return nil, found
	}
	return c, nil
}

// read makes what it can of the document, and lists what is wrong with it.
func (d *document) read(secrets SecretSource) (*Config, problems) {
	r := &reader{file: d.dir.File(), source: secrets, lines: map[string]int{}}
	c := &Config{Dir: d.dir}
	values, _ := r.shape(d.root, reflect.TypeFor[file](), nil).(map[string]any)
	if len(r.problems) > 0 {
		return c, r.problems
	}
	var f file
	k := koanf.New(separator)
	if err := errors.Join(k.Load(confmap.Provider(values, ""), nil), k.Unmarshal("", &f)); err != nil {
		r.fail(nil, "%v", err)
		return c, r.problems
	}
	f.resolve(r, c)
	slices.Sort(r.secrets)
	c.Warnings, c.Secrets = r.warnings, slices.Compact(r.secrets)
	return c, r.problems
}
