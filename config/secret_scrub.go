package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	nodeProperties = lazily(`^(?:[&!]\S*\s+)*`)
	quotedScalar   = lazily(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)
	commentOnly    = lazily(`(?m)^[ \t]*#.*$`)
	userInfo       = lazily(`(://[^\s/:@]*:)[^\s/@]+@`)
	// secretLine finds `key: value` where there is no tree: in a comment, or a broken file.
	secretLine = lazily(`(?i)(` + secretWords + `["']?:[ \t]+)("[^"\n]*"|'[^'\n]*'|[^\s,{}\[\]]+)`)
)

// swapSecrets returns the text with other values in the places of the secrets,
// and their copies in comments hidden. No other character changes. It spends d.
func (d *document) swapSecrets(found []plainSecret, values []string) (string, error) {
	known, text := secretTexts(found), d.text
	for i, secret := range slices.Backward(found) {
		from, to := span(text, secret.node)
		text = text[:from] + strconv.Quote(values[i]) + text[to:]
		secret.node.SetString(values[i])
	}
	for _, comment := range commentLines(d.root) {
		text = strings.ReplaceAll(text, comment, hideAll(comment, known, 0))
	}
	if swapped, err := parseDocument(d.dir, []byte(text)); err != nil || !reflect.DeepEqual(bare(swapped.root), bare(d.root)) {
		return "", fmt.Errorf("%s %w", d.dir.File(), errByHand)
	}
	// The parser gives some comments to no node.
	if further, err := parseDocument(d.dir, []byte(hideAll(text, known, distinctBytes))); err == nil && reflect.DeepEqual(bare(further.root), bare(d.root)) {
		text = further.text
	}
	return text, nil
}

// span is where a scalar is written, without its anchor and tag.
func span(text string, n *yaml.Node) (from, to int) {
	for range n.Line - 1 {
		from += strings.IndexByte(text[from:], '\n') + 1
	}
	from += len(fmt.Sprintf("%.*s", n.Column-1, text[from:]))
	from += len(nodeProperties().FindString(text[from:]))
	if quoted := quotedScalar().FindString(text[from:]); quoted != "" {
		return from, from + len(quoted)
	}
	to = from
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		to += strings.IndexByte(text[from:], '\n') + 1
	}
	for word := range strings.FieldsSeq(n.Value) {
		if i := strings.Index(text[to:], word); i >= 0 {
			to += i + len(word)
		}
	}
	return from, to
}

func commentLines(n *yaml.Node) []string {
	lines := strings.FieldsFunc(n.HeadComment+"\n"+n.LineComment+"\n"+n.FootComment, func(r rune) bool { return r == '\n' })
	for _, child := range n.Content {
		lines = append(lines, commentLines(child)...)
	}
	return lines
}

func hideAll(text string, secrets []string, minBytes int) string {
	for _, secret := range secrets {
		if len(secret) >= minBytes {
			text = strings.ReplaceAll(text, secret, hidden)
		}
	}
	return text
}

// hideByLine blanks whatever looks like a secret, or follows a secret's key.
func hideByLine(text string) string {
	text = userInfo().ReplaceAllString(secretValue().ReplaceAllString(text, "${1}"+hidden), "${1}"+hidden+"@")
	return secretLine().ReplaceAllStringFunc(text, func(match string) string {
		parts := secretLine().FindStringSubmatch(match)
		if value := strings.Trim(parts[2], `"'`); value == "" || value == hidden || strings.HasPrefix(value, SecretPrefix) {
			return match
		}
		return parts[1] + strconv.Quote(hidden)
	})
}

// scrubConfig hides the secrets in a copy of a config, even one that does not parse.
func scrubConfig(text string) string {
	doc, err := parseDocument("", []byte(text))
	if err == nil {
		found := doc.findSecrets()
		if swapped, err := doc.swapSecrets(found, slices.Repeat([]string{hidden}, len(found))); err == nil {
			return commentOnly().ReplaceAllStringFunc(swapped, hideByLine)
		}
	}
	return hideByLine(text)
}

// rewrite is a file as it is and as it shall be.
type rewrite struct {
	path          string
	before, after []byte
}

func withLineEnds(text string, crlf bool) []byte {
	if crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return []byte(text)
}

// scrubBackups plans to hide the secrets in backups/, whatever a file is called,
// and in copies such as triggerfish.yaml.bak. It names those that are not text.
func scrubBackups(dir Dir, known []string) (rewrites []rewrite, unread []string, err error) {
	root := os.DirFS(string(dir))
	tops := []string{"backups"}
	for _, ending := range []string{".bak*", ".backup*", ".old", ".orig", "~"} { // another ending may be a config in use
		copies, _ := fs.Glob(root, filepath.Base(dir.File())+ending) // the patterns are valid
		tops = append(tops, copies...)
	}
	visit := func(name string, entry fs.DirEntry, err error) error {
		path := dir.Join(name)
		// What a restore set aside is the only copy of keys and work: there, only the config is ours to change.
		if strings.HasPrefix(name, "backups/"+BeforeRestore) && strings.Count(name, "/") == 2 && entry.Name() != filepath.Base(dir.File()) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if err != nil || entry.IsDir() {
			return err
		}
		if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > maxTextBytes {
			unread = append(unread, path)
			return err
		}
		data, err := readBounded(path)
		if err != nil {
			return err
		}
		text, crlf, err := DecodeText(data)
		if err != nil || strings.ContainsRune(text, 0) {
			unread = append(unread, path)
			return err
		}
		clean := text
		if !strings.Contains(strings.ToLower(entry.Name()), ".md") {
			clean = scrubConfig(text)
		}
		if clean = hideAll(clean, known, distinctBytes); clean != text {
			rewrites = append(rewrites, rewrite{path, data, withLineEnds(clean, crlf)})
		}
		return nil
	}
	for _, top := range tops {
		if err := fs.WalkDir(root, top, visit); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
	}
	return rewrites, unread, nil
}
