package mcp

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"triggerfish/messages"
)

const (
	maxNameBytes        = 64
	maxDescriptionBytes = 4 << 10
	maxSchemaBytes      = 64 << 10
)

func (s *server) prefix() string { return "mcp_" + s.Name + "_" }

// name is what the model calls a tool. One that is too long, or could be
// another's, ends in a hash. Which servers are up makes no difference.
func (h *Hub) name(s *server, tool string) string {
	clean := cleanName(tool)
	name := s.prefix() + clean
	ofSibling := clean != tool && slices.ContainsFunc(s.listed, func(other *sdk.Tool) bool { return other.Name != tool && cleanName(other.Name) == clean })
	ofNeighbour := slices.ContainsFunc(h.servers, func(other *server) bool {
		return len(other.Name) > len(s.Name) && strings.HasPrefix(name, other.prefix())
	})
	if len(name) <= maxNameBytes && !ofSibling && !ofNeighbour {
		return name
	}
	sum := sha256.Sum256([]byte(s.Name + "/" + tool))
	suffix := fmt.Sprintf("_%x", sum[:4])
	return cut(name, maxNameBytes-len(suffix)) + suffix
}

func cleanName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
}

// spec replaces a schema that no provider would take by "any object": the
// server checks the arguments in any case.
func (s *server) spec(name string, tool *sdk.Tool) *messages.ToolSpec {
	schema, err := json.Marshal(tool.InputSchema)
	if err != nil || schema[0] != '{' || len(schema) > maxSchemaBytes {
		schema = []byte(`{"type":"object"}`)
	}
	return &messages.ToolSpec{Name: name, Description: cut(s.hub.redact(tool.Description), maxDescriptionBytes), Schema: schema}
}

func cut(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}
