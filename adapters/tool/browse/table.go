package browse

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/marker"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// maxColumns bounds the places that spans can add to a row.
	maxColumns = 64
	// ditto stands where a cell reaches down from the row above.
	ditto = "↑"
)

// slot is a place in a table's grid. The zero slot is empty.
type slot struct {
	cell      *html.Node
	fromAbove bool
}

// renderTable stands in for the library's table plugin, which gives up at a list
// in a cell, and puts cells in the wrong column where spans meet.
func renderTable(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
	switch atom.Lookup([]byte(n.Data)) { // readability renames a lone cell, and leaves its DataAtom
	case atom.Table:
		if rows := gridOf(n); len(rows) > 0 {
			writeGrid(ctx, w, n, rows)
			return converter.RenderSuccess
		}
	case atom.Tr, atom.Caption: // of a table that is not laid out
		_, _ = w.WriteString("\n\n")
		ctx.RenderChildNodes(ctx, w, n)
		_, _ = w.WriteString("\n\n")
		return converter.RenderSuccess
	case atom.Td, atom.Th:
		ctx.RenderChildNodes(ctx, w, n)
		if n.NextSibling != nil {
			_, _ = w.WriteString(" | ")
		}
		return converter.RenderSuccess
	}
	return converter.RenderTryNext
}

// arrangesPage reports whether a table holds the parts of a page, and not data.
func arrangesPage(table *html.Node) bool {
	headed, prose := false, false
	for n := range table.Descendants() {
		switch n.DataAtom {
		case atom.Table:
			return true
		case atom.Th:
			headed = true
		case atom.H1, atom.H2, atom.H3, atom.Pre:
			prose = true
		}
	}
	return prose && !headed || attribute(table, "role") == "presentation"
}

// gridOf puts each cell in its column. It gives nothing for a table that is not to be laid out.
func gridOf(table *html.Node) (rows [][]slot) {
	if arrangesPage(table) {
		return nil
	}
	for group := range table.ChildNodes() {
		var taken [maxColumns]int // for how many more rows; a span ends with its group
		for tr := range group.ChildNodes() {
			if tr.DataAtom != atom.Tr {
				continue
			}
			row, fits := rowOf(tr, &taken)
			if !fits {
				return nil
			}
			if len(row) > 0 {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

func rowOf(tr *html.Node, taken *[maxColumns]int) (row []slot, fits bool) {
	var slots [maxColumns]slot
	width := 0
	for x := range taken {
		if taken[x] > 0 {
			taken[x]--
			slots[x].fromAbove, width = true, x+1
		}
	}
	x, empty := 0, true
	for cell := range tr.ChildNodes() {
		if !isCell(cell) {
			continue
		}
		for x < maxColumns && slots[x].fromAbove {
			x++
		}
		if x == maxColumns {
			return nil, false
		}
		slots[x].cell, width, empty = cell, max(width, x+1), false
		down := span(cell, "rowspan")
		if down == 0 { // which means to the end
			down = math.MaxInt
		}
		for range min(max(span(cell, "colspan"), 1), maxColumns-x) {
			taken[x] = max(taken[x], down-1)
			x++
		}
	}
	if empty {
		return nil, true
	}
	return slices.Clone(slots[:width]), true
}

func span(cell *html.Node, name string) int {
	n, err := strconv.Atoi(strings.TrimSpace(attribute(cell, name)))
	if err != nil || n < 0 {
		return 1
	}
	return n
}

func writeGrid(ctx converter.Context, w converter.Writer, table *html.Node, rows [][]slot) {
	for n := range table.ChildNodes() {
		if n.DataAtom == atom.Caption {
			ctx.RenderNodes(ctx, w, n)
		}
	}
	header := make([]slot, len(slices.MaxFunc(rows, func(a, b []slot) int { return len(a) - len(b) })))
	if last := rows[0][len(rows[0])-1].cell; last != nil && (last.DataAtom == atom.Th || last.Parent.Parent.DataAtom == atom.Thead) {
		copy(header, rows[0])
		rows = rows[1:]
	}
	_, _ = w.WriteString("\n\n" + rowText(ctx, header) + strings.Repeat("|---", len(header)) + "|\n")
	for _, row := range rows {
		_, _ = w.WriteString(rowText(ctx, row))
	}
	_, _ = w.WriteString("\n")
}

func rowText(ctx converter.Context, row []slot) string {
	texts := make([]string, len(row))
	for x, s := range row {
		switch {
		case s.fromAbove:
			texts[x] = ditto
		case s.cell != nil:
			texts[x] = cellText(ctx, s.cell)
		}
	}
	return "| " + strings.Join(texts, " | ") + " |\n"
}

// cellText keeps a cell on one line, as a row of Markdown must be.
func cellText(ctx converter.Context, cell *html.Node) string {
	var text strings.Builder
	ctx.RenderChildNodes(ctx, &text, cell)
	var lines []string
	for line := range strings.FieldsFuncSeq(text.String(), func(r rune) bool { return r == '\n' || r == marker.MarkerCodeBlockNewline }) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.ReplaceAll(strings.Join(lines, "<br>"), "|", `\|`)
}

func isCell(n *html.Node) bool { return n.DataAtom == atom.Td || n.DataAtom == atom.Th }

func attribute(n *html.Node, key string) string {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key }); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}
