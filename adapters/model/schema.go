package model

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"triggerfish/messages"
)

const (
	maxCachedTools = 2048
	// Past these a schema says only "anything": references can make a small one huge.
	maxSchemaDepth = 16
	maxSchemaNodes = 2000
)

// toolCache keeps each tool in a wire's own form. When full it starts afresh.
type toolCache[Tool any] struct {
	convert func(*messages.ToolSpec) Tool

	mu    sync.Mutex
	tools map[*messages.ToolSpec]Tool
}

func (c *toolCache[Tool]) get(specs []*messages.ToolSpec) []Tool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tools == nil || len(c.tools) > maxCachedTools {
		c.tools = map[*messages.ToolSpec]Tool{}
	}
	tools := make([]Tool, len(specs))
	for i, spec := range specs {
		tool, ok := c.tools[spec]
		if !ok {
			tool = c.convert(spec)
			c.tools[spec] = tool
		}
		tools[i] = tool
	}
	return tools
}

// schema is the part of JSON Schema that every provider takes. One form serves
// all, because a gateway such as OpenRouter may pass a request to any of them.
type schema struct {
	Type        string             `json:"type,omitzero"`
	Description string             `json:"description,omitzero"`
	Enum        []string           `json:"enum,omitempty"`
	Properties  map[string]*schema `json:"properties,omitzero"`
	Required    []string           `json:"required,omitempty"`
	Items       *schema            `json:"items,omitzero"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
}

// portableSchema rewrites a tool's schema, however odd or broken, as an object
// without references. The tool itself still checks its arguments.
func portableSchema(raw json.RawMessage) *schema {
	var reader schemaReader
	if json.Valid(raw) {
		reader.root = gjson.ParseBytes(raw)
	}
	top := reader.read(reader.root, 0)
	// No provider takes a choice at the top: offer the fields of every branch.
	for _, branch := range top.AnyOf {
		top.merge(&schema{Properties: branch.Properties})
	}
	object := &schema{Type: "object", Description: top.Description, Properties: top.Properties, Required: top.Required}
	return object.complete()
}

type schemaReader struct {
	root  gjson.Result
	open  []string // the references being followed
	nodes int
}

func (r *schemaReader) read(node gjson.Result, depth int) *schema {
	s := new(schema)
	if r.nodes++; !node.IsObject() || depth > maxSchemaDepth || r.nodes > maxSchemaNodes {
		return s
	}
	var notes []string
	var parts []*schema
	for key, value := range node.ForEach {
		switch key.Str {
		case "description":
			s.Description = value.Str
		case "type":
			parts = append(parts, ofTypes(value.Array()))
		case "properties":
			s.Properties = map[string]*schema{}
			for name, property := range value.ForEach {
				s.Properties[name.Str] = r.read(property, depth+1).complete()
			}
			delete(s.Properties, "")
		case "required":
			s.Required, _ = texts(value)
		case "items":
			s.Items = r.read(value, depth+1).complete()
		case "$ref":
			parts = append(parts, r.follow(value.Str, depth+1))
		case "allOf":
			parts = append(parts, r.readAll(value, depth+1)...)
		case "anyOf", "oneOf":
			parts = append(parts, choice(r.readAll(value, depth+1)))
		case "enum", "const":
			if values, ok := texts(value); ok {
				parts = append(parts, &schema{Type: "string", Enum: values})
				continue
			}
			fallthrough
		case "default", "format", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
			"minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "prefixItems", "additionalProperties":
			// Some provider refuses each of these, and every model can read them.
			if key.Str != "additionalProperties" || value.IsObject() {
				notes = append(notes, key.Str+": "+value.Get("@ugly").Raw)
			}
		}
	}
	for _, part := range parts {
		s.merge(part)
	}
	if notes != nil {
		s.Description = strings.TrimSpace(s.Description + " (" + strings.Join(notes, ", ") + ")")
	}
	return s
}

func (r *schemaReader) readAll(list gjson.Result, depth int) (all []*schema) {
	for _, node := range list.Array() {
		all = append(all, r.read(node, depth))
	}
	return all
}

// follow reads what a local reference points to. One that leads back to itself ends as a bare object.
func (r *schemaReader) follow(ref string, depth int) *schema {
	if slices.Contains(r.open, ref) {
		return &schema{Type: "object"}
	}
	pointer, err := url.PathUnescape(ref)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return new(schema)
	}
	node := r.root
	for _, name := range strings.Split(pointer, "/")[1:] {
		node = node.Get(gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(name)))
	}
	r.open = append(r.open, ref)
	defer func() { r.open = r.open[:len(r.open)-1] }()
	return r.read(node, depth)
}

func ofTypes(names []gjson.Result) *schema {
	var branches []*schema
	for _, name := range names {
		switch name := strings.ToLower(name.Str); name {
		case "string", "number", "integer", "boolean", "array", "object", "null":
			branches = append(branches, &schema{Type: name})
		}
	}
	if len(branches) == 1 {
		return branches[0]
	}
	return choice(branches)
}

// choice is any one of branches. Null is dropped: a model leaves the field out instead.
func choice(branches []*schema) *schema {
	branches = slices.DeleteFunc(branches, func(s *schema) bool { return s.Type == "null" })
	if len(branches) == 1 {
		return branches[0]
	}
	for _, branch := range branches {
		branch.complete()
	}
	return &schema{AnyOf: branches}
}

// merge adds to s what other says and s does not.
func (s *schema) merge(other *schema) {
	s.Type = cmp.Or(s.Type, other.Type)
	s.Description = cmp.Or(s.Description, other.Description)
	s.Items = cmp.Or(s.Items, other.Items)
	s.Required = append(s.Required, other.Required...)
	if s.Enum == nil {
		s.Enum = other.Enum
	}
	if s.AnyOf == nil {
		s.AnyOf = other.AnyOf
	}
	if other.Properties != nil {
		both := maps.Clone(other.Properties)
		maps.Copy(both, s.Properties)
		s.Properties = both
	}
}

// complete supplies what providers insist on, and removes what does not fit the type.
func (s *schema) complete() *schema {
	if s.Type == "" && s.Properties != nil {
		s.Type = "object"
	}
	if s.Type != "object" {
		s.Properties = nil
	} else if s.Properties == nil {
		s.Properties = map[string]*schema{}
	}
	if s.Type == "array" && s.Items == nil {
		s.Items = new(schema)
	}
	slices.Sort(s.Required)
	s.Required = slices.DeleteFunc(slices.Compact(s.Required), func(name string) bool { return s.Properties[name] == nil })
	return s
}

// texts returns the strings of a list, and whether it held nothing else but null.
func texts(list gjson.Result) (values []string, ok bool) {
	for _, value := range list.Array() {
		if value.Str != "" {
			values = append(values, value.Str)
		} else if value.Type != gjson.Null {
			return nil, false
		}
	}
	return values, values != nil
}
