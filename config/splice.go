package config

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Writing a whole tree out again loses blank lines and alignment. So a change is
// made to the tree, and only the smallest piece of text around it is rewritten.

var errByHand = errors.New("cannot be changed without disturbing other settings: edit the file by hand")

// apply returns the document after a change, and spends d.
func (d *document) apply(c Change) (*document, error) {
	value, err := c.node()
	if err != nil {
		return nil, err
	}
	if len(c.Path) == 0 || d.root.Kind != yaml.MappingNode {
		return nil, errByHand
	}
	s := splicer{doc: d, path: c.Path, value: value, lines: strings.Split(d.text, "\n")}
	written, err := s.change(d.root, 0)
	if err != nil {
		return nil, err
	}
	text := strings.Join(s.lines, "\n")
	if !written {
		if text, err = render(d.root); err != nil {
			return nil, err
		}
		text += "\n"
	}
	changed, err := parseDocument(d.dir, []byte(text))
	if err != nil || !reflect.DeepEqual(bare(changed.root), bare(d.root)) {
		return nil, errByHand
	}
	return changed, nil
}

type splicer struct {
	doc   *document
	path  keyPath
	value *yaml.Node // nil removes
	lines []string
}

// change works on the mapping at path[:depth]. It reports whether the lines now
// agree with the tree; if not, the caller must write the mapping out.
func (s *splicer) change(mapping *yaml.Node, depth int) (written bool, err error) {
	i := 0
	for i < len(mapping.Content) && !sameKey(s.path[:depth], mapping.Content[i].Value, s.path[depth]) {
		i += 2
	}
	if i == len(mapping.Content) {
		return s.add(mapping, depth)
	}
	key, old := mapping.Content[i], mapping.Content[i+1]
	inBlock, last := mapping.Style&yaml.FlowStyle == 0 && key.Line > 0, depth == len(s.path)-1
	switch {
	case last && s.value == nil:
		mapping.Content = slices.Delete(mapping.Content, i, i+2)
		if inBlock {
			s.lines = slices.Delete(s.lines, key.Line-1, s.endOf(key))
		}
		return inBlock, nil
	case last:
		written = s.swapScalar(old)
		replace(old, s.value)
	case old.Kind == yaml.MappingNode:
		written, err = s.change(old, depth+1)
	case isNull(old) && s.value == nil:
		return true, nil
	case isNull(old):
		replace(old, s.nest(depth+1))
	default:
		long := s.doc.spellOut(old, s.path[:depth+1])
		if long == old {
			return false, errors.New(s.path[:depth+1].String() + " is a list, a value or an alias: set it as a whole")
		}
		_, err = s.change(long, depth+1)
		replace(old, long)
	}
	if written || err != nil || !inBlock {
		return written, err
	}
	return true, s.write(key.Line-1, s.endOf(key), key.Column-1, key, old)
}

// add puts a new entry at the end of a mapping.
func (s *splicer) add(mapping *yaml.Node, depth int) (written bool, err error) {
	if s.value == nil {
		return true, nil
	}
	key, value, siblings := word(s.path[depth]), s.nest(depth+1), mapping.Content
	mapping.Content = append(mapping.Content, key, value)
	if len(siblings) == 0 && mapping.Line > 0 {
		mapping.Style = 0 // {} grows into a block
		return false, nil
	}
	if mapping.Style&yaml.FlowStyle != 0 {
		return false, nil
	}
	if len(siblings) == 0 {
		s.lines = strings.Split(strings.TrimLeft(strings.TrimRight(s.doc.text, "\n")+"\n", "\n"), "\n")
		return true, s.write(len(s.lines)-1, len(s.lines)-1, 0, key, value)
	}
	previous := siblings[len(siblings)-2]
	end := s.pastInnerComments(s.endOf(previous), previous.Column)
	return true, s.write(end, end, previous.Column-1, key, value)
}

// nest wraps the value in the keys of the path from depth on.
func (s *splicer) nest(depth int) *yaml.Node {
	if depth == len(s.path) {
		return s.value
	}
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{word(s.path[depth]), s.nest(depth + 1)}}
}

func replace(old, with *yaml.Node) {
	anchor, comment := old.Anchor, old.LineComment
	*old = *with
	old.Anchor, old.LineComment = anchor, comment
}

// swapScalar rewrites just the characters of a value that stands on one line.
func (s *splicer) swapScalar(old *yaml.Node) bool {
	if old.Kind != yaml.ScalarNode || s.value.Kind != yaml.ScalarNode || old.Line == 0 || old.Value == "" {
		return false
	}
	quoted := *s.value
	if quoted.ShortTag() == "!!str" && quoted.Style == 0 {
		quoted.Style = old.Style & (yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle)
	}
	was, err := render(&yaml.Node{Kind: yaml.ScalarNode, Value: old.Value, Style: old.Style})
	now, err2 := render(&quoted)
	line := []rune(s.lines[old.Line-1])
	start := min(old.Column-1, len(line))
	rest, found := strings.CutPrefix(string(line[start:]), was)
	if !found || err != nil || err2 != nil {
		return false
	}
	s.lines[old.Line-1] = string(line[:start]) + now + rest
	return true
}

// endOf is the index of the line after a key's value. Comments and blank lines
// that follow the value are not part of it.
func (s *splicer) endOf(key *yaml.Node) int {
	end := key.Line
	for i := key.Line; i < len(s.lines); i++ {
		content := strings.TrimSpace(s.lines[i])
		if content == "" || content[0] == '#' {
			continue
		}
		indent := len(s.lines[i]) - len(strings.TrimLeft(s.lines[i], " "))
		goesOn := strings.HasPrefix(content, "- ") || content[0] == '}' || content[0] == ']'
		if indent < key.Column && !goesOn {
			break
		}
		end = i + 1
	}
	return end
}

// pastInnerComments skips the comments from line end on that are indented under
// a key at column. They may be settings of that key, waiting to be uncommented.
func (s *splicer) pastInnerComments(end, column int) int {
	for i := end; i < len(s.lines); i++ {
		content := strings.TrimLeft(s.lines[i], " ")
		if content == "" {
			continue
		}
		if content[0] != '#' || len(s.lines[i])-len(content) < column {
			break
		}
		end = i + 1
	}
	return end
}

// write puts an entry in place of lines[from:to].
func (s *splicer) write(from, to, indent int, key, value *yaml.Node) error {
	k, v := *key, *value
	k.HeadComment, k.FootComment, v.FootComment = "", "", "" // these lie outside the lines
	if v.LineComment != "" && v.Kind == yaml.MappingNode && v.Style == 0 {
		k.LineComment, v.LineComment = v.LineComment, ""
	} else if k.LineComment != "" && v.LineComment == "" && v.Style == yaml.FlowStyle {
		k.LineComment, v.LineComment = "", k.LineComment
	}
	text, err := render(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{&k, &v}})
	margin := strings.Repeat(" ", indent)
	s.lines = slices.Replace(s.lines, from, to, strings.Split(margin+strings.ReplaceAll(text, "\n", "\n"+margin), "\n")...)
	return err
}
