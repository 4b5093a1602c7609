package browse

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"triggerfish/adapters/web"
)

// The libraries' work grows with nodes times depth, and their output with
// lines times indentation. These bound each factor.
const (
	maxNodes        = 100_000
	maxArticleNodes = 50_000 // a larger page is converted whole
	maxDepth        = 48
	maxIndents      = 8
)

var (
	// unseen are the elements whose text a reader of the page does not see.
	unseen = []atom.Atom{atom.Script, atom.Style, atom.Svg, atom.Iframe}
	// tableParts are flattened only with their table, or the rest of it would shift.
	tableParts = []atom.Atom{atom.Caption, atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr, atom.Td, atom.Th}
	// signs go around text whose meaning lies in how it is set. They are text
	// themselves, and so last where elements do not, as in code.
	signs = map[atom.Atom][2]string{
		atom.Sup: {"^(", ")"}, atom.Sub: {"_(", ")"},
		atom.S: {"~~", "~~"}, atom.Del: {"~~", "~~"}, atom.Strike: {"~~", "~~"},
		atom.Td: {"", " "}, atom.Th: {"", " "}, atom.Li: {"", " "},
	}
)

// tidier readies a parsed page for conversion: it makes links absolute, and
// flattens the shapes with which a small page could cost a great deal.
type tidier struct {
	base      *url.URL
	title     string
	nodes     int
	linkBytes int
	cut       bool
}

func (t *tidier) tidy(parent *html.Node, depth, indents int) {
	for _, n := range slices.Collect(parent.ChildNodes()) {
		t.nodes++
		t.cut = t.nodes > maxNodes || t.linkBytes > web.MaxBodyBytes
		inner := indents
		switch n.DataAtom {
		case atom.Blockquote, atom.Li:
			inner++
		case atom.Title:
			if t.title == "" && n.FirstChild != nil {
				t.title = oneLine(n.FirstChild.Data)
			}
		}
		switch {
		case t.cut, slices.Contains(unseen, n.DataAtom):
			parent.RemoveChild(n)
		case n.FirstChild != nil && (depth >= maxDepth || inner > maxIndents) && !slices.Contains(tableParts, n.DataAtom):
			flatten(n)
		default:
			t.tidyAttributes(n)
			t.tidy(n, depth+1, inner)
			addSigns(n)
		}
	}
}

func addSigns(n *html.Node) {
	if around, has := signs[n.DataAtom]; has && n.FirstChild != nil {
		if around[0] != "" {
			n.InsertBefore(textNode(around[0]), n.FirstChild)
		}
		n.AppendChild(textNode(around[1]))
	}
}

func textNode(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

// flatten replaces an element with its text.
func flatten(n *html.Node) {
	var text strings.Builder
	writeText(&text, n)
	n.Parent.InsertBefore(textNode(text.String()), n)
	n.Parent.RemoveChild(n)
}

func writeText(text *strings.Builder, n *html.Node) {
	switch {
	case n.Type == html.TextNode:
		text.WriteString(n.Data + " ")
	case n.DataAtom == atom.Noscript, slices.Contains(unseen, n.DataAtom): // the parser leaves a noscript as source
	default:
		addSigns(n)
		for child := range n.ChildNodes() {
			writeText(text, child)
		}
		if isCell(n) {
			text.WriteString("| ")
		}
	}
}

func (t *tidier) tidyAttributes(n *html.Node) {
	for i, a := range n.Attr {
		if a.Key == "href" || a.Key == "src" {
			n.Attr[i].Val = t.absolute(n, strings.TrimSpace(a.Val))
		}
	}
	if n.DataAtom == atom.A && attribute(n, "href") == "" {
		n.DataAtom, n.Data = atom.Span, "span"
	}
}

// absolute gives nothing for a link that leads nowhere, or to this same page,
// which would repeat the URL that the model wrote.
func (t *tidier) absolute(n *html.Node, ref string) string {
	u, err := t.base.Parse(ref)
	if err != nil || ref == "" || ref[0] == '#' || u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "mailto" {
		return ""
	}
	if n.DataAtom == atom.Base {
		t.base = u
	}
	link := u.String()
	t.linkBytes += len(link)
	return link
}
