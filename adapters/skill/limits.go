package skill

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"triggerfish/config"
	"triggerfish/messages"
)

var (
	limitKey    = regexp.MustCompile(`(?im)(?:^|[{,:])[ \t"'\\-]*(classification[_-]?ceiling|requires[_-]?tools|network[_-]?domains)["'\\]*[ \t]*[:=]`)
	toolPattern = regexp.MustCompile(`^[\w.*-]{1,128}$`)
)

// toolNames maps the names that other agents give to our tools.
var toolNames = map[string][]string{
	"exec":        {"run_command", "read_file", "write_file", "edit_file", "list_directory", "search_files"},
	"bash":        {"run_command"},
	"shell":       {"run_command"},
	"memory":      {"memory_*"},
	"tidepool":    {"tidepool_*"},
	"github":      {"mcp_github_*"},
	"notion":      {"mcp_notion_*"},
	"cron_create": {"cron"}, "cron_list": {"cron"}, "cron_delete": {"cron"}, "cron_history": {"cron"},
}

// readLimits finds the keys that hold a session to something, at any depth. The
// header's text is the check that none was lost in reading it.
func readLimits(front *yaml.Node, header string) (limits messages.Skill, err error) {
	found := map[string]int{}
	var walk func(node *yaml.Node, ours bool)
	walk = func(node *yaml.Node, ours bool) {
		for i, value := range node.Content {
			key := ""
			if node.Kind == yaml.MappingNode && i%2 == 1 {
				key = plainKey(node.Content[i-1].Value)
				found[key]++
			}
			if ours && err == nil {
				err = setLimit(&limits, key, resolve(value))
			}
			walk(value, ours && key != "hermes") // its requires_tools means something else
		}
	}
	if walk(front, true); err != nil {
		return limits, err
	}
	if plain := plainKey(header); !strings.Contains(plain, "classificationceiling") && !strings.Contains(plain, "requirestools") && !strings.Contains(plain, "networkdomains") {
		return limits, nil // spares most skills the slower search
	}
	for _, match := range limitKey.FindAllStringSubmatch(header, -1) {
		if found[plainKey(match[1])]--; found[plainKey(match[1])] < 0 {
			return limits, fmt.Errorf("SKILL.md states %s where it cannot be read: put it in valid YAML between two lines of --- at the top", match[1])
		}
	}
	return limits, nil
}

func setLimit(limits *messages.Skill, key string, value *yaml.Node) error {
	switch key {
	case "classificationceiling":
		level, err := messages.ParseLevel(line(scalar(value), maxFieldRunes))
		if err != nil {
			return fmt.Errorf("classification_ceiling: %w", err)
		}
		if limits.Ceiling != 0 && limits.Ceiling != level {
			return statedTwice("classification_ceiling")
		}
		limits.Ceiling = level
	case "requirestools":
		return setPatterns(&limits.Tools, "requires_tools", value, toolPatterns)
	case "networkdomains":
		return setPatterns(&limits.Domains, "network_domains", value, domainPatterns)
	}
	return nil
}

// setPatterns follows the original: a key without a value is no limit, and [] is none at all.
func setPatterns(limit *[]string, key string, value *yaml.Node, read func(string) ([]string, error)) error {
	if value.Tag == "!!null" {
		return nil
	}
	items, ok := list(value)
	if !ok {
		return fmt.Errorf("%s is not a list of up to %d names: write it as in [one, two]", key, maxListItems)
	}
	patterns := []string{}
	for _, item := range items {
		more, err := read(item)
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		for _, pattern := range more {
			if !slices.Contains(patterns, pattern) {
				patterns = append(patterns, pattern)
			}
		}
	}
	if *limit != nil && !slices.Equal(*limit, patterns) {
		return statedTwice(key)
	}
	*limit = patterns
	return nil
}

func statedTwice(key string) error {
	return fmt.Errorf("%s is stated twice, with different values: keep one", key)
}

func toolPatterns(name string) ([]string, error) {
	if !toolPattern.MatchString(name) {
		return nil, fmt.Errorf("%.80q is not a tool's name: write it as in web_fetch or mcp_mail_*", name)
	}
	if ours, ok := toolNames[strings.ToLower(name)]; ok {
		return ours, nil
	}
	return []string{name}, nil
}

func domainPatterns(name string) ([]string, error) {
	var pattern config.HostPattern
	err := pattern.UnmarshalText([]byte(name))
	return []string{string(pattern)}, err
}
