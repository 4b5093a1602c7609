package markup

import (
	"bytes"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Past these bounds, which keep parsing cheap, markup is shown as it was written.
const (
	maxDepth = 16      // of quotes and lists; a list and its item count one each
	maxMarks = 10_000  // characters that open a span, in one message
	maxCells = 100_000 // of one table
)

// gfm parses GitHub's Markdown, less raw HTML and link definitions: a model
// that writes List<int> or "[1]: see above" means those characters.
var gfm = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(inOrder(
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(),
			shallow{parser.NewListParser()}, parser.NewListItemParser(),
			parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
			shallow{parser.NewBlockquoteParser()}, parser.NewParagraphParser())...),
		parser.WithInlineParsers(inOrder(
			parser.NewCodeSpanParser(), parser.NewLinkParser(), webOnly{parser.NewAutoLinkParser()},
			parser.NewEmphasisParser(), extension.NewStrikethroughParser(), extension.NewLinkifyParser())...),
		parser.WithParagraphTransformers(inOrder(modest{extension.NewTableParagraphTransformer()})...),
		parser.WithASTTransformers(inOrder(extension.NewTableASTTransformer())...),
	)
})

func inOrder(parsers ...any) (ranked []util.PrioritizedValue) {
	for i, p := range parsers {
		ranked = append(ranked, util.Prioritized(p, i))
	}
	return ranked
}

func tooDense(markdown string) bool {
	marks := 0
	for _, mark := range "*_~`[<" {
		marks += strings.Count(markdown, string(mark))
	}
	return marks > maxMarks
}

// shallow opens no container below maxDepth.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if depth > maxDepth {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// webOnly leaves the brackets round <ann@example.com>.
type webOnly struct{ parser.InlineParser }

func (w webOnly) Parse(parent ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	line, _ := reader.PeekLine()
	if !bytes.HasPrefix(line, []byte("<http://")) && !bytes.HasPrefix(line, []byte("<https://")) {
		return nil
	}
	return w.InlineParser.Parse(parent, reader, pc)
}

// modest makes no table of more than maxCells, since short rows are padded.
type modest struct{ parser.ParagraphTransformer }

func (m modest) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	lines := paragraph.Lines()
	for _, line := range lines.Sliced(0, lines.Len()) {
		if bytes.Count(line.Value(reader.Source()), []byte("|"))*lines.Len() > maxCells {
			return
		}
	}
	m.ParagraphTransformer.Transform(paragraph, reader, pc)
}
