package test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"go.yaml.in/yaml/v3"

	"triggerfish/config"
	"triggerfish/test/harness"
)

// manualPage is what can be checked in one Markdown file.
type manualPage struct {
	anchors, links []string
	yaml           []string
	code           []string // spans, and the lines of other blocks
}

// readManual reads the README and the docs, by their paths from the root.
func readManual(t *testing.T) map[string]*manualPage {
	t.Helper()
	pages := map[string]*manualPage{"README.md": readManualPage(t, "README.md")}
	err := fs.WalkDir(os.DirFS(harness.Root()), "docs", func(name string, _ fs.DirEntry, err error) error {
		if path.Ext(name) == ".md" {
			pages[name] = readManualPage(t, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)

func readManualPage(t *testing.T, name string) *manualPage {
	t.Helper()
	page, source := &manualPage{}, []byte(shippedFile(t, name))
	tree := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			words := notInAnchor.ReplaceAllString(strings.ToLower(wordsUnder(node, source)), "")
			page.anchors = append(page.anchors, strings.ReplaceAll(words, " ", "-"))
		case *ast.Link:
			page.links = append(page.links, string(node.Destination))
		case *ast.Image:
			page.links = append(page.links, string(node.Destination))
		case *ast.CodeSpan:
			page.code = append(page.code, verbOfColumn(node, source)+wordsUnder(node, source))
		case *ast.FencedCodeBlock:
			if body := string(node.Lines().Value(source)); string(node.Language(source)) == "yaml" {
				page.yaml = append(page.yaml, body)
			} else {
				page.code = append(page.code, strings.Split(body, "\n")...)
			}
		}
		return ast.WalkContinue, nil
	})
	return page
}

func wordsUnder(node ast.Node, source []byte) string {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	var words strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		words.WriteString(wordsUnder(child, source))
	}
	return words.String()
}

// verbOfColumn is the heading, such as "tfctl team ", that a span in a table's first column goes on from.
func verbOfColumn(span ast.Node, source []byte) string {
	cell := span.Parent()
	row, ok := cell.Parent().(*tables.TableRow)
	if !ok || row.FirstChild() != cell {
		return ""
	}
	if heading := wordsUnder(row.Parent().FirstChild().FirstChild(), source); strings.HasPrefix(heading, "tfctl") {
		return heading + " "
	}
	return ""
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages, linked := readManual(t), map[string]bool{"README.md": true}
	for name, page := range pages {
		for _, link := range page.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			linked[target] = linked[target] || target != name
			if _, err := fs.Stat(os.DirFS(harness.Root()), target); err != nil {
				t.Errorf("%s links to %s: %v", name, link, err)
			} else if anchor != "" && (pages[target] == nil || !slices.Contains(pages[target].anchors, anchor)) {
				t.Errorf("%s links to %s, which is no heading", name, link)
			}
		}
	}
	for name := range pages {
		if !linked[name] {
			t.Errorf("nothing links to %s", name)
		}
	}
}

// besideExamples is the rest of the config, which an example may refer to.
const besideExamples = `
models: {primary: anthropic/claude-sonnet-4-5}
channels:
  telegram: {botToken: "secret:telegram", ownerId: 1}
  slack-work: {type: slack, botToken: "secret:bot", appToken: "secret:app"}
`

// otherYAML matches an example whose first line names another file, or that is a team's, which the team tests run.
var otherYAML = regexp.MustCompile(`\A# [\w.-]+\.yaml|(?m:^members:)`)

func TestDocsConfigExamplesAreValid(t *testing.T) {
	t.Parallel()
	checked := 0
	for name, page := range readManual(t) {
		for _, example := range page.yaml {
			sections := map[string]yaml.Node{}
			for _, part := range []string{besideExamples, example} {
				if err := yaml.Unmarshal([]byte(part), &sections); err != nil {
					t.Fatalf("%s: %v in:\n%s", name, err, part)
				}
			}
			if otherYAML.MatchString(example) {
				continue
			}
			whole, err := yaml.Marshal(sections)
			if err != nil {
				t.Fatal(err)
			}
			checked++
			if parsed, err := config.Parse(config.Dir(t.TempDir()), whole, nil); err != nil {
				t.Errorf("%s: %v in:\n%s", name, err, whole)
			} else if len(parsed.Warnings) > 0 {
				t.Errorf("%s: %v in:\n%s", name, parsed.Warnings, whole)
			}
		}
	}
	if checked == 0 {
		t.Error("found no example")
	}
}

var (
	// A command ends where the shell, or a program that it is to start, takes over.
	tfctlCommand = regexp.MustCompile(`(?:^|\$ |\| |&& |sudo |bin/)tfctl ((?s).*?)(?: #| -- | < | > | && | \| [a-z]|$)`)
	quotedWords  = regexp.MustCompile(`"[^"]*"|'[^']*'`)
	flagWritten  = regexp.MustCompile(`(?:^|[\s\[|])(--?[a-z][a-z-]*)`)
	verbsWritten = regexp.MustCompile(`^[a-z][a-z|-]*$`)
	verbInHelp   = regexp.MustCompile(`(?m)^  ([a-z-]+) `)
)

// tfctlHelp asks the built program what it takes, once for each verb.
type tfctlHelp struct {
	home  *harness.Home
	pages map[string]string
}

func (h tfctlHelp) of(verb string) (verbs []string, flags []string) {
	if h.pages[verb] == "" {
		h.pages[verb] = h.home.MustCtl(append(strings.Fields(verb), "--help")...)
	}
	above, options, _ := strings.Cut(h.pages[verb], "\nFlags:\n")
	_, commands, _ := strings.Cut(above, "\nAvailable Commands:\n")
	for _, match := range verbInHelp.FindAllStringSubmatch(commands, -1) {
		verbs = append(verbs, match[1])
	}
	for _, match := range flagWritten.FindAllStringSubmatch(options, -1) {
		flags = append(flags, match[1])
	}
	return verbs, flags
}

// unknown lists the verbs and flags that do not exist, among the words that follow verb. A word may be "this|that".
func (h tfctlHelp) unknown(verb string, words []string) (wrong []string) {
	verbs, flags := h.of(verb)
	if len(verbs) > 0 && len(words) > 0 && verbsWritten.MatchString(words[0]) {
		for word := range strings.SplitSeq(words[0], "|") {
			if slices.Contains(verbs, word) {
				wrong = append(wrong, h.unknown(verb+" "+word, words[1:])...)
			} else {
				wrong = append(wrong, word)
			}
		}
		return wrong
	}
	for _, match := range flagWritten.FindAllStringSubmatch(strings.Join(words, " "), -1) {
		if !slices.Contains(flags, match[1]) {
			wrong = append(wrong, match[1])
		}
	}
	return wrong
}

func TestDocsCommandsExist(t *testing.T) {
	t.Parallel()
	help := tfctlHelp{harness.New(t, ""), map[string]string{}}
	check := func(code string) (wrong []string) {
		for _, match := range tfctlCommand.FindAllStringSubmatch(quotedWords.ReplaceAllString(code, "TEXT"), -1) {
			wrong = append(wrong, help.unknown("", strings.Fields(match[1]))...)
		}
		return wrong
	}
	if wrong := check("bin/tfctl team list|lsit [--json | --jsno] # --note"); !slices.Equal(wrong, []string{"--jsno", "lsit"}) {
		t.Fatalf("in a command with two slips the check found %q", wrong)
	}
	for name, page := range readManual(t) {
		for _, code := range page.code {
			if wrong := check(code); len(wrong) > 0 {
				t.Errorf("%s: tfctl has no %q, in: %s", name, wrong, code)
			}
		}
	}
}
