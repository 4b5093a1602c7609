package config

import (
	"path"
	"slices"
)

// ToolChoice says which tools an agent has, by patterns such as "mcp_*". The
// zero ToolChoice has them all.
type ToolChoice struct {
	Only []string // nil for no limit
	Deny []string
}

// Has reports whether a tool is among them.
func (c ToolChoice) Has(tool string) bool {
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, tool) // checked as the config was read
		return matched
	}
	return (c.Only == nil || slices.ContainsFunc(c.Only, matches)) && !slices.ContainsFunc(c.Deny, matches)
}
