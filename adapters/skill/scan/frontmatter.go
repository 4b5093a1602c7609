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
)

func frontMatter(folder string, data []byte, flat flatText) []Finding {
	manifest, err := skill.Parse(folder, data)
	if err != nil {
		return []Finding{unreadable(err, flat)}
	}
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

// isEveryHost is true of *, *.com and *.co.uk, and not of *.github.io or *.internal.
func isEveryHost(pattern string) bool {
	below, wild := strings.CutPrefix(pattern, "*.")
	suffix, icann := publicsuffix.PublicSuffix(below)
	return pattern == "*" || wild && icann && suffix == below
}

// lineOf is the line of the first match, or else the first line.
func (f flatText) lineOf(pattern *regexp.Regexp) int {
	if match := pattern.FindStringIndex(f.text); match != nil {
		return f.lineAt(match[0])
	}
	return 1
}
