package config

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// SplitKey turns a dotted key into its path. The file's shape tells which dots
// are part of a name, as in filesystem.paths.~/.ssh/**.
func SplitKey(key string) []string {
	var path keyPath
	for parts := strings.Split(key, "."); len(parts) > 0; {
		n := 1
		if t := typeAt(path); t != nil && t.Kind() == reflect.Map {
			for n < len(parts) && !isKeyOf(t.Elem(), parts[n]) {
				n++
			}
			if n == len(parts) && n > 1 && !isScalar(t.Elem()) {
				n-- // a misspelt key, to be reported as one
			}
		}
		path, parts = append(path, strings.Trim(strings.Join(parts[:n], "."), `"'`)), parts[n:]
	}
	return path
}

func isKeyOf(t reflect.Type, key string) bool {
	_, _, err := lookUp(t, key)
	return err == nil
}

// typeAt is the type of the setting at path, or nil if there is no such setting.
func typeAt(path keyPath) reflect.Type {
	t := reflect.TypeFor[file]()
	for _, key := range path {
		if t.Kind() == reflect.Slice {
			t = t.Elem()
		} else if _, t, _ = lookUp(t, key); t == nil {
			return nil
		}
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
	}
	return t
}

// sameKey reports whether two keys under parent are spellings of one.
func sameKey(parent keyPath, a, b string) bool {
	if parent.String() == "models.providers" {
		return providerName(a) == providerName(b)
	}
	t := typeAt(parent)
	if t == nil || !isKeyOf(t, a) || !isKeyOf(t, b) {
		return a == b
	}
	a, _, _ = lookUp(t, a)
	b, _, _ = lookUp(t, b)
	return a == b
}

// Setting is a part of the file.
type Setting struct {
	text string
	node *yaml.Node
}

// String gives a value as it is, and a section or a list as YAML.
func (s Setting) String() string { return s.text }

// MarshalJSON keeps numbers, lists and sections what they are.
func (s Setting) MarshalJSON() ([]byte, error) {
	var value any
	if err := s.node.Decode(&value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// Get returns a setting as the file has it. It shows a reference to a secret,
// and never a secret.
func Get(dir Dir, key string) (Setting, error) {
	data, err := readConfig(dir)
	if err != nil {
		return Setting{}, err
	}
	doc, err := parseDocument(dir, data)
	if err != nil {
		return Setting{}, err
	}
	doc.hideSecrets()
	n, path := doc.root, keyPath(SplitKey(key))
	for i := range path {
		if n = child(doc.spellOut(n, path[:i]), path[:i], path[i]); n == nil || isNull(n) {
			return Setting{}, fmt.Errorf("%s is not set in %s: check its spelling, or set it with `tfctl config set`", key, dir.File())
		}
	}
	setting := Setting{text: n.Value, node: bare(n)}
	if n.Kind != yaml.ScalarNode {
		setting.text, err = render(setting.node)
	}
	return setting, err
}

func child(n *yaml.Node, at keyPath, key string) *yaml.Node {
	if i, err := strconv.Atoi(key); err == nil && n.Kind == yaml.SequenceNode && i >= 0 && i < len(n.Content) {
		return unalias(n.Content[i])
	}
	for _, e := range entries(n) {
		if sameKey(at, e.key.Value, key) {
			return e.value
		}
	}
	return nil
}

// spellOut gives a model that is named in one word as {provider, model}, and
// any other node as it is.
func (d *document) spellOut(n *yaml.Node, at keyPath) *yaml.Node {
	if n.Kind != yaml.ScalarNode || isNull(n) || typeAt(at) != reflect.TypeFor[modelFile]() {
		return n
	}
	c, _ := d.read(nil)
	long := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	provider, model, _ := strings.Cut(n.Value, "/")
	if ref, err := c.Models.Resolve(n.Value); err == nil {
		provider, model = ref.Provider, ref.Model
	} else if model == "" {
		long.Content = []*yaml.Node{word("model"), word(n.Value)}
		return long
	}
	long.Content = []*yaml.Node{word("provider"), word(provider), word("model"), word(model)}
	return long
}

func word(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// bare copies a node's meaning, without its comments, styles and aliases.
func bare(n *yaml.Node) *yaml.Node {
	n = unalias(n)
	if isEmpty(n) && n.Kind != yaml.SequenceNode {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
	}
	copied := &yaml.Node{Kind: n.Kind, Value: n.Value, Tag: n.ShortTag()}
	for _, e := range entries(n) {
		copied.Content = append(copied.Content, word(e.key.Value), bare(e.value))
	}
	if n.Kind == yaml.SequenceNode {
		for _, item := range n.Content {
			copied.Content = append(copied.Content, bare(item))
		}
	}
	return copied
}
