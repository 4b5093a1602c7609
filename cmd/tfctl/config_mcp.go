package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"triggerfish/adapters/secrets"
	"triggerfish/config"
	"triggerfish/messages"
)

// newMCP is an MCP server that is being added.
type newMCP struct {
	config.MCPServer
	env, headers, secretEnv []string // as the flags gave them
}

func addMCPCommand() *cobra.Command {
	var m newMCP
	cmd := &cobra.Command{
		Use: "add-mcp NAME (URL | -- COMMAND [ARG...])", Short: "Add the tools of an MCP server", Args: cobra.MinimumNArgs(2),
		Long: "Starts or calls the server, lists its tools, and asks for whatever the flags leave out.",
		Example: "  tfctl config add-mcp notes -- npx -y @modelcontextprotocol/server-filesystem ~/notes\n" +
			"  tfctl config add-mcp wiki https://wiki.example/mcp --header Authorization --level internal --read-only 'search_*'",
		RunE: inDir(m.add),
	}
	flags := cmd.Flags()
	flags.Var(levelFlag{&m.Level}, "level", "the level of what the server holds")
	flags.StringSliceVar(&m.ReadOnly, "read-only", nil, "the `TOOLS` that only read, by name or pattern; '' for none")
	flags.StringSliceVar(&m.Private, "private", nil, "the `TOOLS` whose writes stay on the server")
	flags.BoolVar(&m.Trusted, "trusted", false, "no outsider can write what the server returns")
	flags.StringArrayVar(&m.env, "env", nil, "a variable for the program, as `KEY=VALUE`; may be repeated")
	flags.StringArrayVar(&m.secretEnv, "secret", nil, "a variable to store as a secret, as `KEY[=VALUE]`; a missing value is asked for")
	flags.StringArrayVar(&m.headers, "header", nil, "an HTTP header to store as a secret, as `NAME[=VALUE]`; a missing value is asked for")
	return cmd
}

func (m *newMCP) add(cmd *cobra.Command, dir config.Dir, args []string) error {
	ask := newInterview(cmd, false)
	err := m.locate(dir, args[0], args[1], args[2:])
	if err == nil {
		err = m.interview(cmd, dir, ask)
	}
	if err == nil {
		err = m.save(dir)
	}
	if err != nil {
		return fmt.Errorf("the server was not added: %w", err)
	}
	fmt.Fprintf(ask.out, "Added %s at %s. Tools not listed under read_only or private work only while a conversation is PUBLIC.\n", m.Name, m.Level)
	return applyToDaemon(cmd, dir)
}

func (m *newMCP) locate(dir config.Dir, name, target string, args []string) (err error) {
	if m.Name = name; !config.IsMCPName(name) {
		return fmt.Errorf("%q cannot name a server: %s", name, config.MCPNameRule)
	}
	if _, err := config.Load(dir, nil); err != nil {
		return err
	}
	for _, key := range []string{"mcp_servers." + name, "mcp.servers." + name} {
		if _, err := config.Get(dir, key); err == nil {
			return fmt.Errorf("there is already %s: choose another name, or change it with `tfctl config set`", key)
		}
	}
	switch remote := strings.Contains(target, "://"); {
	case remote && len(args)+len(m.env)+len(m.secretEnv) > 0, !remote && len(m.headers) > 0:
		return errors.New("a URL goes with --header, and a command with arguments, --env and --secret")
	case remote:
		m.URL = target
	case filepath.Base(target) == target:
		m.Command, m.Args = target, args
	default:
		m.Args = args
		m.Command, err = filepath.Abs(target)
	}
	return err
}

func (m *newMCP) interview(cmd *cobra.Command, dir config.Dir, ask *interview) (err error) {
	if m.Env, err = askValues(ask, slices.Concat(m.env, m.secretEnv)); err != nil {
		return err
	}
	if m.Headers, err = askValues(ask, m.headers); err != nil {
		return err
	}
	fmt.Fprintln(ask.out, "Connecting...")
	tools, err := m.try(cmd.Context(), dir)
	if err != nil {
		return err
	}
	var claimed []string
	for i, tool := range tools {
		note := ""
		if tool.ClaimsReadOnly {
			claimed, note = append(claimed, strconv.Itoa(i+1)), " (says that it only reads)"
		}
		fmt.Fprintf(ask.out, "%3d. %s%s: %s\n", i+1, excerpt(tool.Name), note, excerpt(tool.Description))
	}
	if !cmd.Flags().Changed("read-only") && len(tools) > 0 {
		if m.ReadOnly, err = askReadOnly(ask, tools, strings.Join(claimed, " ")); err != nil {
			return err
		}
	}
	return m.askLevel(ask)
}

// askValues reads KEY=VALUE, and asks for each value that is left out.
func askValues(ask *interview, given []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range given {
		key, value, found := strings.Cut(pair, "=")
		if key == "" || strings.ContainsAny(key, ": ") {
			return nil, errors.New("--env, --secret and --header take NAME=VALUE, or NAME alone")
		}
		if !found {
			var err error
			if value, err = ask.askSecret(key); err != nil {
				return nil, fmt.Errorf("%w for %s: type it, or pipe it in", err, key)
			}
		}
		values[key] = value
	}
	return values, nil
}

// try has triggerfishd connect once. Secrets reach it by a pipe, not as arguments.
func (m *newMCP) try(ctx context.Context, dir config.Dir) (tools []messages.MCPTool, err error) {
	entry := m.MCPServer
	entry.Env, entry.Headers = maps.Clone(m.Env), maps.Clone(m.Headers)
	for _, values := range []map[string]string{entry.Env, entry.Headers} {
		for key, value := range values {
			if name, stored := strings.CutPrefix(value, config.SecretPrefix); stored {
				if values[key], err = secrets.Open(dir).Get(name); err != nil {
					return nil, err
				}
			}
		}
	}
	request, err := json.Marshal(entry)
	if err != nil {
		return nil, err
	}
	listed, err := runErrand(ctx, dir, request, "--try-mcp")
	if err == nil {
		err = json.Unmarshal(listed, &tools)
	}
	return tools, err
}

func askReadOnly(ask *interview, tools []messages.MCPTool, claimed string) ([]string, error) {
	fmt.Fprintln(ask.out, `Which tools only read? They run without asking you, and may be given private data.
Leave out any that sends, changes or fetches something elsewhere: a server's own word may be wrong.`)
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`) // a name must not act as a pattern
	for {
		answer, err := ask.ask("Their numbers or names, or none", cmp.Or(claimed, "none"))
		if err != nil {
			return nil, fmt.Errorf("%w: pass --read-only with the tools, or with '' for none", err)
		}
		if strings.EqualFold(answer, "none") {
			return nil, nil
		}
		var chosen []string
		words := strings.Fields(strings.ReplaceAll(answer, ",", " "))
		for _, word := range words {
			at := slices.IndexFunc(tools, func(tool messages.MCPTool) bool { return tool.Name == word })
			if n, err := strconv.Atoi(word); err == nil {
				at = n - 1
			}
			if at >= 0 && at < len(tools) {
				chosen = append(chosen, literal.Replace(tools[at].Name))
			}
		}
		if len(chosen) == len(words) {
			return chosen, nil
		}
		fmt.Fprintf(ask.out, "Give names from the list, or numbers from 1 to %d.\n", len(tools))
	}
}

func (m *newMCP) askLevel(ask *interview) (err error) {
	if m.Level != 0 {
		return nil
	}
	fmt.Fprintln(ask.out, `How private is what this server holds? It may also be told things up to that level.
  PUBLIC        anyone may know it, or strangers run the server
  INTERNAL      everyday things, such as notes
  CONFIDENTIAL  private things, such as mail and calendar
  RESTRICTED    the most sensitive, such as money and health`)
	if m.Level, err = ask.askLevel("Level", messages.Confidential); err != nil {
		return fmt.Errorf("%w: pass --level", err)
	}
	return nil
}

// save writes the entry. If that fails, the secrets are put back.
func (m *newMCP) save(dir config.Dir) (err error) {
	var changes []config.Change
	set := func(value string, key ...string) {
		changes = append(changes, config.Change{Path: append([]string{"mcp_servers", m.Name}, key...), Value: value})
	}
	setList := func(values []string, key string) {
		if len(values) > 0 {
			list, _ := json.Marshal(values) // strings always encode
			set(string(list), key)
		}
	}
	section, values := "env", m.Env
	if m.URL != "" {
		section, values = "headers", m.Headers
		set(m.URL, "url")
	} else {
		set(m.Command, "command")
	}
	setList(m.Args, "args")
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values[key]
		if m.isSecret(key) && !strings.HasPrefix(value, config.SecretPrefix) {
			name := strings.Join([]string{"mcp_servers", m.Name, section, key}, ":")
			restore, failure := storeSecret(dir, name, value)
			if failure != nil {
				return failure
			}
			defer func() {
				if err != nil {
					err = errors.Join(err, restore())
				}
			}()
			value = config.SecretPrefix + name
		}
		set(value, section, key)
	}
	set(m.Level.String(), "classification")
	if m.Trusted {
		set("true", "trusted")
	}
	setList(m.ReadOnly, "read_only")
	setList(m.Private, "private")
	return config.Edit(dir, changes...)
}

// isSecret holds for all but a value written after --env under a harmless name.
func (m *newMCP) isSecret(key string) bool {
	_, named := config.SecretName([]string{key})
	return named || !slices.Contains(m.env, key+"="+m.Env[key])
}
