package markup

import (
	"bufio"
	"bytes"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/yuin/goldmark/ast"
	gfmast "github.com/yuin/goldmark/extension/ast"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
)

// maxPadding bounds the width to which a table's column is padded.
const maxPadding = 32

// A walk renders one document. It is passed down by value: a style that is in
// force is blanked for the nodes inside it, since no platform nests one in itself.
type walk struct {
	dialect
	source []byte
}

func (d dialect) render(markdown string) string {
	markdown = strings.ToValidUTF8(strings.TrimPrefix(markdown, "\ufeff"), "\ufffd")
	markdown = strings.ReplaceAll(markdown, "\r\n", "\n")
	if tooDense(markdown) {
		return d.codeBlock("", markdown)
	}
	w := walk{dialect: d, source: []byte(markdown)}
	if rendered := w.children(gfm().Parse(text.NewReader(w.source)), "\n\n"); strings.TrimSpace(rendered) != "" {
		return rendered
	}
	return d.escape(strings.TrimSpace(markdown)) // platforms refuse an empty message
}

func (w walk) each(parent ast.Node) []string {
	rendered := make([]string, 0, parent.ChildCount())
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if n.Type() == ast.TypeInline {
			rendered = append(rendered, w.inline(n))
		} else {
			rendered = append(rendered, w.block(n))
		}
	}
	return rendered
}

func (w walk) children(parent ast.Node, between string) string {
	return strings.Join(slices.DeleteFunc(w.each(parent), func(s string) bool { return s == "" }), between)
}

func (w walk) element(name, rendered string) string {
	if !w.elements {
		return rendered
	}
	return "<" + name + ">" + rendered + "</" + name + ">"
}

func (w walk) block(node ast.Node) string {
	switch n := node.(type) {
	case *ast.Paragraph:
		return w.element("p", w.children(n, ""))
	case *ast.Heading:
		if w.elements {
			return w.element(fmt.Sprint("h", n.Level), w.children(n, ""))
		}
		return w.styled(n, &w.bold)
	case *ast.ThematicBreak:
		if w.elements {
			return "<hr>"
		}
		return "———"
	case *ast.FencedCodeBlock:
		return w.listing(n, string(n.Language(w.source)))
	case *ast.CodeBlock:
		return w.listing(n, "")
	case *ast.Blockquote:
		quote := w.quote
		if !w.elements {
			w.quote = verbatim
		}
		if quoted := w.children(n, "\n\n"); quoted != "" {
			return quote(quoted)
		}
		return ""
	case *ast.List:
		return w.list(n)
	case *ast.ListItem:
		return w.element("li", w.children(n, "\n"))
	case *gfmast.Table:
		if !w.elements {
			return w.codeBlock("", w.grid(n))
		}
		return w.element("table", w.children(n, "\n"))
	case *gfmast.TableHeader, *gfmast.TableRow:
		return w.element("tr", w.children(n, ""))
	case *gfmast.TableCell:
		if n.Parent().Kind() == gfmast.KindTableHeader {
			return w.element("th", w.children(n, ""))
		}
		return w.element("td", w.children(n, ""))
	}
	return w.children(node, "")
}

func (w walk) listing(n ast.Node, language string) string {
	code := strings.TrimSuffix(string(n.Lines().Value(w.source)), "\n")
	if strings.TrimSpace(code) == "" {
		return ""
	}
	if strings.Trim(strings.ToLower(language), "abcdefghijklmnopqrstuvwxyz0123456789+#-_.") != "" {
		language = ""
	}
	return w.codeBlock(language, code)
}

func (w walk) list(n *ast.List) string {
	switch {
	case w.elements && n.IsOrdered():
		return fmt.Sprintf(`<ol start="%d">%s</ol>`, n.Start, w.children(n, "\n"))
	case w.elements:
		return w.element("ul", w.children(n, "\n"))
	}
	// Only markers are indented: spaces before other lines would end up in code.
	indent := ""
	for outer := n.Parent(); outer.Kind() == ast.KindListItem; outer = outer.Parent().Parent() {
		indent += "   "
	}
	items := w.each(n)
	for i, item := range items {
		marker := "• "
		if n.IsOrdered() {
			marker = fmt.Sprint(n.Start+i, ". ")
		}
		items[i] = indent + marker + item
	}
	return strings.Join(items, "\n")
}

// grid draws a table for a fixed-width font.
func (w walk) grid(table *gfmast.Table) string {
	w.dialect = plain
	var rows [][]string
	widths := make([]int, len(table.Alignments))
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		cells := w.each(row)
		for i, cell := range cells {
			widths[i] = max(widths[i], min(uniseg.StringWidth(cell), maxPadding))
		}
		rows = append(rows, cells)
	}
	var lines, rule []string
	for _, cells := range rows {
		for i, cell := range cells {
			cells[i] += strings.Repeat(" ", max(0, widths[i]-uniseg.StringWidth(cell)))
		}
		lines = append(lines, strings.TrimRight(strings.Join(cells, " | "), " "))
	}
	for _, width := range widths {
		rule = append(rule, strings.Repeat("-", width))
	}
	return strings.Join(slices.Insert(lines, 1, strings.Join(rule, "-+-")), "\n")
}

func (w walk) inline(node ast.Node) string {
	switch n := node.(type) {
	case *ast.Text:
		words := w.escape(unescaped(n.Value(w.source)))
		switch {
		case !n.SoftLineBreak() && !n.HardLineBreak():
			return words
		case w.elements:
			return words + "<br>\n"
		}
		return words + "\n"
	case *ast.CodeSpan:
		var code []byte
		for part := n.FirstChild(); part != nil; part = part.NextSibling() {
			if words, ok := part.(*ast.Text); ok {
				code = append(code, words.Value(w.source)...)
			}
		}
		return w.code(strings.ReplaceAll(string(code), "\n", " "))
	case *ast.Emphasis:
		if n.Level == 1 {
			return w.styled(n, &w.italic)
		}
		return w.styled(n, &w.bold)
	case *gfmast.Strikethrough:
		return w.styled(n, &w.strike)
	case *ast.Link:
		return w.labelled(n, n.Destination)
	case *ast.Image:
		return w.labelled(n, n.Destination)
	case *ast.AutoLink:
		if address, ok := live(string(n.URL(w.source))); ok && n.Protocol == nil && n.AutoLinkType == ast.AutoLinkURL {
			return w.link("", address)
		}
		return w.escape(string(n.Label(w.source)))
	}
	return w.children(node, "")
}

// styled marks each line apart, since some platforms end a style with its line.
func (w *walk) styled(n ast.Node, style *pair) string {
	marks := *style
	*style = pair{}
	inner := w.children(n, "")
	switch {
	case marks == pair{} || inner == "":
		return inner
	case strings.HasPrefix(marks.open, "<"):
		return marks.open + inner + marks.close
	}
	return marks.open + strings.ReplaceAll(inner, "\n", marks.close+"\n"+marks.open) + marks.close
}

func (w walk) labelled(n ast.Node, destination []byte) string {
	link, written := w.link, unescaped(destination)
	w.link = func(label, address string) string { return spelledOut(label, w.escape(address)) }
	label := strings.ReplaceAll(w.children(n, ""), "\n", " ")
	address, ok := live(written)
	switch {
	case written == "":
		return label
	case !ok:
		return w.link(label, written)
	case label == w.escape(written):
		return link("", address)
	}
	return link(label, address)
}

// live returns an address that may be linked, without the characters that
// would end a link in any dialect.
func live(written string) (string, bool) {
	u, err := url.Parse(written)
	if err != nil || u.Scheme != "mailto" && (u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return "", false
	}
	return escapeAddress(u.Scheme + written[len(u.Scheme):]), true
}

var escapeAddress = strings.NewReplacer(" ", "%20", "\n", "%0A", `"`, "%22", "<", "%3C", ">", "%3E", "|", "%7C", "`", "%60", `\`, "%5C").Replace

// unescaped resolves backslashes and entities, which goldmark does only on the way to HTML.
func unescaped(written []byte) string {
	if !bytes.ContainsAny(written, "\\&\x00") {
		return string(written)
	}
	var out strings.Builder
	buffer := bufio.NewWriterSize(&out, len(written)+1)
	goldhtml.DefaultWriter.Write(buffer, written)
	_ = buffer.Flush() // a Builder takes everything
	return html.UnescapeString(out.String())
}
