package config

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"triggerfish/messages"
)

type agentsFile struct {
	Default string      `koanf:"default"`
	List    []agentFile `koanf:"list"`
}

type agentFile struct {
	ID       string          `koanf:"id"`
	Name     string          `koanf:"name"`
	Model    modelFile       `koanf:"model"`
	Channels []string        `koanf:"channels"`
	Ceiling  messages.Level  `koanf:"classification_ceiling"`
	Tools    toolsFile       `koanf:"tools"`
	Budget   agentBudgetFile `koanf:"budget"`
	Grants   grantsFile      `koanf:"allow_untrusted"`
}

// resolve also tells each channel but the terminal who answers on it.
func (f agentsFile) resolve(r *reader, at keyPath, models Models, channels map[string]Channel) Agents {
	agents := Agents{Default: cmp.Or(f.Default, messages.DefaultName), ByID: map[string]Agent{}}
	for i, written := range f.List {
		at := at.with("list", strconv.Itoa(i))
		if _, twice := agents.ByID[written.ID]; twice {
			r.fail(at.with("id"), "%q is the id of an earlier agent: give each its own", written.ID)
		} else if !IsName(written.ID) {
			r.fail(at.with("id"), "%q cannot be an agent's id: %s", written.ID, NameRule)
		}
		agents.ByID[written.ID] = written.resolve(r, at, models)
		written.claim(r, at.with("channels"), channels)
	}
	if _, listed := agents.ByID[agents.Default]; !listed {
		if agents.Default != messages.DefaultName {
			r.fail(at.with("default"), "%q is not in agents.list: add it there, or name one that is", agents.Default)
		}
		agents.ByID[agents.Default] = agentFile{ID: agents.Default}.resolve(r, at, models)
	}
	for name, channel := range channels {
		if name != messages.Terminal {
			channel.Agent = cmp.Or(channel.Agent, agents.Default)
			channels[name] = channel
		}
	}
	return agents
}

func (f agentFile) resolve(r *reader, at keyPath, models Models) Agent {
	agent := Agent{
		ID: f.ID, Name: cmp.Or(f.Name, "Triggerfish"), Model: models.Primary,
		Ceiling: cmp.Or(f.Ceiling, messages.Restricted), Tools: f.Tools.resolve(r, at.with("tools")),
		DailyTokens:    r.tokens(at.with("budget", "daily_tokens"), f.Budget.Daily, 0),
		AllowUntrusted: f.Grants.resolve(r, at.with("allow_untrusted")),
	}
	if f.Model != (modelFile{}) {
		agent.Model = f.Model.resolve(r, at.with("model"), models)
		if models.Primary = agent.Model; len(r.problems) == 0 {
			models.checkLevels(r, at.with("model"), agent.Ceiling)
		}
	}
	return agent
}

func (f agentFile) claim(r *reader, at keyPath, channels map[string]Channel) {
	for i, name := range f.Channels {
		at := at.with(strconv.Itoa(i))
		switch channel, known := channels[name]; {
		case name == messages.Terminal:
			r.fail(at, "the terminal reaches every agent, with --agent: remove it here, or set agents.default")
		case !known:
			r.fail(at, "there is no channel %q: add it under channels, or take it off this list", name)
		case channel.Agent != "" && channel.Agent != f.ID:
			r.fail(at, "%s already belongs to the agent %s: a channel has one agent", name, channel.Agent)
		default:
			channel.Agent = f.ID
			channels[name] = channel
		}
	}
}

type toolsFile struct {
	Profile profile  `koanf:"profile"`
	Allow   []string `koanf:"allow"`
	Deny    []string `koanf:"deny"`
}

// profile names a set of tools.
type profile string

// UnmarshalText accepts the four profiles in any letter case.
func (p *profile) UnmarshalText(text []byte) (err error) {
	*p, err = oneOf[profile](text, "full", "coding", "messaging", "minimal")
	return err
}

// builtInTools gives each tool the profiles that have it, beside full.
var builtInTools = []struct{ tools, profiles string }{
	{"memory_save memory_get memory_delete memory_search memory_list read_skill", "minimal messaging coding"},
	{"web_fetch web_search", "messaging coding"},
	{"message cron sessions_list sessions_history sessions_send", "messaging"},
	{"read_file list_directory write_file edit_file search_files run_command", "coding"},
	{"subagent sessions_spawn team_create team_status team_message team_disband", "coding"},
	{"tidepool_render_component tidepool_render_html tidepool_update tidepool_clear", ""},
}

func (f toolsFile) resolve(r *reader, at keyPath) ToolChoice {
	r.checkToolPatterns(at.with("allow"), f.Allow)
	r.checkToolPatterns(at.with("deny"), f.Deny)
	if f.Profile == "full" && len(f.Allow) > 0 {
		r.fail(at.with("allow"), "adds nothing to the profile full: remove the profile to allow only these")
	}
	// With no profile and nothing allowed, Only stays nil: no limit.
	choice := ToolChoice{Only: append([]string(nil), f.Allow...), Deny: f.Deny}
	for _, row := range builtInTools {
		if slices.Contains(strings.Fields(row.profiles), string(f.Profile)) {
			choice.Only = append(choice.Only, strings.Fields(row.tools)...)
		}
	}
	return choice
}

func (r *reader) checkToolPatterns(at keyPath, patterns []string) {
	for i, pattern := range patterns {
		r.checkToolPattern(at.with(strconv.Itoa(i)), pattern)
	}
}

// checkToolPattern refuses a misspelt name, which would restrict nothing.
func (r *reader) checkToolPattern(at keyPath, pattern string) {
	var known []string
	for _, row := range builtInTools {
		known = append(known, strings.Fields(row.tools)...)
	}
	if _, err := path.Match(pattern, ""); err != nil {
		r.fail(at, "%q is not a valid pattern: close each [", pattern)
	} else if !strings.HasPrefix(pattern, "mcp_") && !slices.ContainsFunc(known, ToolChoice{Only: []string{pattern}}.Has) {
		r.fail(at, "%q matches no tool; did you mean %q?", pattern, nearest(pattern, known))
	}
}
