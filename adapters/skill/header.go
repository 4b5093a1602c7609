package skill

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxListItems = 500

var (
	opening     = regexp.MustCompile(`\A\s*(?:<!--(?s:.*?)-->\s*)?-{3,}[ \t]*\n`)
	closing     = regexp.MustCompile(`(?m)^(?:-{3,}|\.\.\.)[ \t]*$`)
	topKey      = regexp.MustCompile(`^([\w-]+)[ \t]*:[ \t]*`)
	lineComment = regexp.MustCompile(`(?m)(^|\s)//.*$`)
	tightKey    = regexp.MustCompile(`([{,]\s*\w+):`)
	keyMarks    = strings.NewReplacer("_", "", "-", "")
)

// split parts the front matter from the instructions. Front matter that is
// never closed ends where the instructions seem to begin, and a limit further
// down stays in it.
func split(text string) (header, body string) {
	start := opening.FindStringIndex(text[:min(len(text), 1024)])
	if start == nil {
		return "", text
	}
	text = text[start[1]:]
	at := 0
	for next := range strings.Lines(text) {
		if (next[0] == '-' || next[0] == '.') && closing.MatchString(next) {
			return text[:at], text[at+len(next):]
		}
		at += len(next)
	}
	_, body, _ = strings.Cut(text, "\n\n")
	return text, body
}

// readHeader gives the front matter as a mapping. Where the whole is not YAML,
// each top-level key is read alone, and as plain text if that fails too.
func readHeader(header string) *yaml.Node {
	front := mapping(header)
	if front == nil {
		front = &yaml.Node{Kind: yaml.MappingNode}
		for _, block := range blocks(header) {
			key := topKey.FindStringSubmatch(block)
			rest := block[len(key[0]):]
			if alone := mapping(key[1] + ": " + strings.ReplaceAll(rest, "\t", "  ")); alone != nil {
				front.Content = append(front.Content, alone.Content...)
			} else {
				front.Content = append(front.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key[1]},
					&yaml.Node{Kind: yaml.ScalarNode, Value: strings.Trim(rest, "\"' \n")})
			}
		}
	}
	metadata := child(front, "metadata")
	unfold(metadata, scalar(metadata))
	for _, block := range blocks(header) { // JSON5 may pass for YAML that means something else
		if text, ok := strings.CutPrefix(block, "metadata:"); ok && metadata != nil {
			unfold(metadata, text)
		}
	}
	for _, vendor := range []string{"triggerfish", "openclaw", "clawdbot"} {
		unfold(child(metadata, vendor), scalar(child(metadata, vendor)))
	}
	return front
}

// blocks cuts a header before each top-level key.
func blocks(header string) (found []string) {
	start, at := -1, 0
	for text := range strings.Lines(header) {
		if topKey.MatchString(text) {
			if start >= 0 {
				found = append(found, header[start:at])
			}
			start = at
		}
		at += len(text)
	}
	if start >= 0 {
		found = append(found, header[start:])
	}
	return found
}

func mapping(text string) *yaml.Node {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil
	}
	return document.Content[0]
}

// unfold replaces a node with the JSON or JSON5 object in text, if that is one.
func unfold(node *yaml.Node, text string) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		if object := mapping(tightKey.ReplaceAllString(lineComment.ReplaceAllString(text, ""), "$1: ")); object != nil {
			*node = *object
		}
	}
}

// plainKey is the one spelling of requires_tools, requires-tools and requiresTools.
func plainKey(key string) string { return keyMarks.Replace(strings.ToLower(key)) }

func resolve(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

// child is the value of a plain key in a mapping, or nil.
func child(node *yaml.Node, key string) *yaml.Node {
	if node == nil || node.Kind != yaml.MappingNode {
		return nil
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		if plainKey(node.Content[i].Value) == key {
			return resolve(node.Content[i+1])
		}
	}
	return nil
}

func scalar(node *yaml.Node) string {
	if node == nil || node.Kind != yaml.ScalarNode || node.Tag == "!!null" {
		return ""
	}
	return node.Value
}

// list reads a sequence of words, or words parted by commas or spaces. It is
// never nil, and ok is false if anything had to be left out.
func list(node *yaml.Node) (items []string, ok bool) {
	items = append([]string{}, strings.Fields(strings.ReplaceAll(scalar(node), ",", " "))...)
	if ok = node.Kind == yaml.ScalarNode; node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			if text := scalar(resolve(item)); text != "" {
				items = append(items, text)
			}
		}
		ok = len(items) == len(node.Content)
	}
	return items[:min(len(items), maxListItems)], ok && len(items) <= maxListItems
}

func lenientList(node *yaml.Node) (items []string) {
	if node == nil {
		return nil
	}
	written, _ := list(node)
	for _, item := range written {
		items = append(items, line(item, maxFieldRunes))
	}
	return items
}
