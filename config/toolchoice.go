package config

// ToolChoice says which tools an agent has, by patterns such as "mcp_*". The
// zero ToolChoice has them all.
type ToolChoice struct {
	Only []string // nil for no limit
	Deny []string
}

// Has reports whether a tool is among them.
func (c ToolChoice) Has(tool string) bool {
	return (c.Only == nil || anyNamesTool(c.Only, tool)) && !anyNamesTool(c.Deny, tool)
}
