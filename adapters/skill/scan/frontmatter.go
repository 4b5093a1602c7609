package scan

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"triggerfish/adapters/skill"
	"triggerfish/messages"
)

// The parser judges the limits; these only find their lines.
var (
	ceilingKey = lazy(`classification[_-]?ceiling["']? ?: ?["']?([^\s"',}#]*)`)
	toolsKey   = lazy(`requires[_-]?tools["']? ?:`)
	domainsKey = lazy(`network[_-]?domains["']? ?:`)

	descriptionKey = lazy(`description["']? ?:`)
)

// inDescription scans a description as the prompt will hold it, with YAML's escapes undone.
func inDescription(text string, line int, left *budget) []Finding {
	flat := flatten(text)
	findings := slices.Concat(hidden(text, false), phrasesIn(flat, left), commandsIn(flat, left))
	for i := range findings {
		findings[i].Line = line
	}
	return findings
}

func excessive(manifest skill.Manifest, flat flatText) []Finding {
	var findings []Finding
	if slices.ContainsFunc(manifest.Tools, isEveryTool) {
		findings = append(findings, Finding{Line: flat.lineOf(toolsKey()), Rule: Permissions,
			Reason: "requires_tools asks for every tool: name those that the skill needs"})
	}
	if slices.ContainsFunc(manifest.Domains, isEveryHost) {
		findings = append(findings, Finding{Line: flat.lineOf(domainsKey()), Rule: Permissions,
			Reason: "network_domains asks for every host, or a whole top-level domain: name the hosts that the skill needs"})
	}
	return findings
}

func unreadable(cause error, flat flatText) Finding {
	if stated := ceilingKey().FindStringSubmatch(flat.text); stated != nil {
		if _, err := messages.ParseLevel(stated[1]); err != nil {
			return Finding{Line: flat.lineOf(ceilingKey()), Rule: Ceiling, Reason: cause.Error()}
		}
	}
	return Finding{Line: 1, Rule: Unreadable, Reason: cause.Error()}
}

func isEveryTool(pattern string) bool { return strings.Trim(pattern, "*") == "" }

// isEveryHost is true of *, com and *.co.uk, and not of *.github.io or *.internal.
// A domain covers the names below it, with or without the star.
func isEveryHost(pattern string) bool {
	below := strings.TrimPrefix(pattern, "*.")
	suffix, icann := publicsuffix.PublicSuffix(below)
	return pattern == "*" || icann && suffix == below
}

// lineOf is the line of the first match, or else the first line.
func (f flatText) lineOf(pattern *regexp.Regexp) int {
	if match := pattern.FindStringIndex(f.text); match != nil {
		return f.lineAt(match[0])
	}
	return 1
}
