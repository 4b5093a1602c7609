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
// lines times indentation and rows times columns. These bound each factor.
const (
	maxNodes        = 100_000
	maxArticleNodes = 50_000 // a larger page is converted whole
	maxDepth        = 48
	maxIndents      = 8
	maxColumns      = 64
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
	columns := 0
	for _, n := range slices.Collect(parent.ChildNodes()) {
		t.nodes++
		t.cut = t.nodes > maxNodes || t.linkBytes > web.MaxBodyBytes
		inner := indents
		switch n.DataAtom {
		case atom.Blockquote, atom.Li:
			inner++
		case atom.Td, atom.Th:
			columns++
		case atom.Title:
			if t.title == "" && n.FirstChild != nil {
				t.title = oneLine(n.FirstChild.Data)
			}
		}
		switch {
		case t.cut, n.DataAtom == atom.Script, n.DataAtom == atom.Style, n.DataAtom == atom.Svg:
			parent.RemoveChild(n)
		case n.FirstChild != nil && (depth >= maxDepth || inner > maxIndents), columns > maxColumns && n.Type == html.ElementNode:
			flatten(n)
		default:
			t.tidyAttributes(n)
			t.tidy(n, depth+1, inner)
		}
	}
}

// flatten replaces an element with its text.
func flatten(n *html.Node) {
	var text strings.Builder
	for inner := range n.Descendants() {
		if inner.Type == html.TextNode {
			text.WriteString(inner.Data + " ")
		}
	}
	n.Parent.InsertBefore(&html.Node{Type: html.TextNode, Data: text.String()}, n)
	n.Parent.RemoveChild(n)
}

func (t *tidier) tidyAttributes(n *html.Node) {
	for i, attribute := range n.Attr {
		switch attribute.Key {
		case "href", "src":
			n.Attr[i].Val = t.absolute(n, strings.TrimSpace(attribute.Val))
		case "colspan", "rowspan":
			if len(attribute.Val) > 1 {
				n.Attr[i].Val = "1"
			}
		}
	}
	if n.DataAtom == atom.A && !slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "href" && a.Val != "" }) {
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
