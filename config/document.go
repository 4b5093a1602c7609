package config

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxNodes bounds the keys and values of a file, with its aliases written out.
const maxNodes = 100_000

// document is a config file as text and as a tree.
type document struct {
	dir  Dir
	text string // with "\n" for line ends
	crlf bool
	root *yaml.Node
}

func parseDocument(dir Dir, data []byte) (*document, error) {
	if len(data) > maxTextBytes {
		return nil, problem{file: dir.File(), text: "is larger than 1 MiB: shorten it"}
	}
	text, crlf, err := DecodeText(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir.File(), err)
	}
	d := &document{dir: dir, text: text, crlf: crlf, root: &yaml.Node{Kind: yaml.MappingNode}}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var next yaml.Node
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF):
			budget := maxNodes
			return d, d.check(d.root, &budget)
		case err != nil:
			return nil, fmt.Errorf("%s: %w; indent with spaces, and quote a value that holds a colon or starts with a sign", dir.File(), err)
		case isNull(next.Content[0]):
		case d.root.Line > 0:
			return nil, d.faultAt(&next, "a second document starts here: remove the `---`")
		default:
			d.root = next.Content[0]
		}
	}
}

// check finds the faults that are the same anywhere in the file. Once it has
// passed, a walk that follows aliases is sure to end soon.
func (d *document) check(n *yaml.Node, budget *int) error {
	if *budget--; *budget < 0 {
		return d.faultAt(n, fmt.Sprintf("the file holds more than %d keys and values, aliases included: shorten it", maxNodes))
	}
	if strings.ContainsRune(n.Value, '\uFFFD') {
		return d.faultAt(n, "this is not UTF-8: save the file as UTF-8")
	}
	n = unalias(n)
	seen := map[string]int{}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			key := unalias(child).Value
			if first, twice := seen[key]; twice {
				return d.faultAt(child, fmt.Sprintf("%q is already set on line %d: merge the two", key, first))
			}
			seen[key] = child.Line
		}
		if err := d.check(child, budget); err != nil {
			return err
		}
	}
	return nil
}

func (d *document) faultAt(n *yaml.Node, text string) error {
	return problem{file: d.dir.File(), line: n.Line, text: text}
}

func unalias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func isEmpty(n *yaml.Node) bool { return isNull(n) || n.Kind != yaml.ScalarNode && len(n.Content) == 0 }

type entry struct{ key, value *yaml.Node }

// entries lists a mapping's own entries, then those that it merges in with "<<".
func entries(n *yaml.Node) []entry {
	if n.Kind != yaml.MappingNode {
		return nil
	}
	var own, merged []entry
	seen := map[string]bool{}
	for i := 0; i < len(n.Content); i += 2 {
		key, value := unalias(n.Content[i]), unalias(n.Content[i+1])
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.MappingNode:
			merged = entries(value)
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			for _, source := range value.Content {
				merged = append(merged, entries(unalias(source))...)
			}
		default:
			own, seen[key.Value] = append(own, entry{key, value}), true
		}
	}
	for _, e := range merged {
		if !seen[e.key.Value] {
			own, seen[e.key.Value] = append(own, e), true
		}
	}
	return own
}

// spellNulls fills in the blank of {key: }, which the encoder would turn into
// an empty string.
func spellNulls(n *yaml.Node, inFlow bool) {
	if inFlow && isNull(n) {
		n.Value = "null"
	}
	for _, child := range n.Content {
		spellNulls(child, inFlow || n.Style&yaml.FlowStyle != 0)
	}
}

func render(n *yaml.Node) (string, error) {
	spellNulls(n, false)
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(n), encoder.Close())
	return strings.TrimSuffix(text.String(), "\n"), err
}
