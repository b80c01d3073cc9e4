package sdk

import (
	"bytes"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Goldmark's work grows with the square of some texts. These limits keep it linear. Markup beyond them stays as the text that it is.
const (
	// maxNesting bounds the quotes and lists around a block.
	maxNesting = 10
	// maxMarks bounds the marks that are read in one paragraph, heading or cell. Each may be compared with all before it.
	maxMarks = 600
	// maxSearches bounds the links and code spans there that do not close. Each is searched for to the paragraph's end.
	maxSearches = 8
	// maxOpenBrackets bounds the brackets around a word. Each copies all that it holds.
	maxOpenBrackets = 16
	// maxDelimiterRun is the longest run of *, _ or ~ that can be a style.
	maxDelimiterRun = 8
)

// parse reads Markdown in linear time and memory.
func parse(source []byte) ast.Node { return markdownParser().Parse(text.NewReader(source)) }

// markdownParser knows no HTML and no link definitions, so both stay visible as the text that they are.
var markdownParser = sync.OnceValue(func() parser.Parser {
	var blockParsers []util.PrioritizedValue
	for _, p := range parser.DefaultBlockParsers() {
		switch p.Value {
		case parser.NewHTMLBlockParser():
			continue
		case parser.NewBlockquoteParser(), parser.NewListParser():
			p.Value = boundedContainers{p.Value.(parser.BlockParser)}
		}
		blockParsers = append(blockParsers, p)
	}
	return parser.NewParser(
		parser.WithBlockParsers(blockParsers...),
		parser.WithInlineParsers(
			util.Prioritized(boundedCodeSpans{parser.NewCodeSpanParser()}, 100),
			util.Prioritized(boundedLinks{parser.NewLinkParser()}, 200),
			util.Prioritized(boundedStyles{parser.NewEmphasisParser()}, 500),
			util.Prioritized(boundedStyles{extension.NewStrikethroughParser()}, 500),
		),
		parser.WithParagraphTransformers(util.Prioritized(boundedTables{extension.NewTableParagraphTransformer()}, 200)),
	)
})

// boundedContainers opens no quote or list beyond maxNesting.
type boundedContainers struct{ parser.BlockParser }

func (b boundedContainers) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		if n.Kind() == ast.KindBlockquote || n.Kind() == ast.KindListItem {
			depth++
		}
	}
	if depth >= maxNesting {
		return nil, parser.NoChildren
	}
	return b.BlockParser.Open(parent, reader, pc)
}

// boundedTables makes no table with more cells than bytes. A short row is filled up to the width of the head, so a wide head
// above many short lines would be millions of cells.
type boundedTables struct{ parser.ParagraphTransformer }

func (b boundedTables) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	lines := paragraph.Lines()
	size, pipes := 0, 0
	for i := range lines.Len() {
		line := lines.At(i)
		size += line.Len()
		pipes = max(pipes, bytes.Count(line.Value(reader.Source()), []byte("|")))
	}
	if pipes*lines.Len() <= size {
		b.ParagraphTransformer.Transform(paragraph, reader, pc)
	}
}

// inlineWork is what has been spent on one paragraph, heading or cell.
type inlineWork struct {
	block                         ast.Node
	marks, searches, openBrackets int
}

var inlineWorkKey = parser.NewContextKey()

// workOn relies on blocks being parsed one after another.
func workOn(block ast.Node, pc parser.Context) *inlineWork {
	work := pc.ComputeIfAbsent(inlineWorkKey, func() any { return &inlineWork{} }).(*inlineWork)
	if work.block != block {
		*work = inlineWork{block: block}
	}
	return work
}

// takeMark reports whether one more mark may be read.
func (w *inlineWork) takeMark() bool {
	w.marks++
	return w.marks <= maxMarks && w.searches < maxSearches
}

type boundedCodeSpans struct{ parser.InlineParser }

func (b boundedCodeSpans) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	work := workOn(block, pc)
	if !work.takeMark() {
		return nil
	}
	node := b.InlineParser.Parse(block, reader, pc)
	if _, closed := node.(*ast.CodeSpan); !closed {
		work.searches++
	}
	return node
}

type boundedLinks struct{ parser.InlineParser }

func (b boundedLinks) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	work := workOn(block, pc)
	line, _ := reader.PeekLine()
	closing := line[0] == ']'
	if (!closing && work.openBrackets >= maxOpenBrackets) || !work.takeMark() {
		return nil
	}
	node := b.InlineParser.Parse(block, reader, pc)
	switch {
	case !closing && node != nil:
		work.openBrackets++
	case closing && work.openBrackets > 0:
		work.openBrackets--
		if node == nil && bytes.HasPrefix(line, []byte("](")) {
			work.searches++
		}
	}
	return node
}

// CloseBlock turns the brackets that are still open into text.
func (b boundedLinks) CloseBlock(block ast.Node, reader text.Reader, pc parser.Context) {
	b.InlineParser.(parser.CloseBlocker).CloseBlock(block, reader, pc)
}

type boundedStyles struct{ parser.InlineParser }

func (b boundedStyles) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	if !workOn(block, pc).takeMark() {
		return nil
	}
	line, segment := reader.PeekLine()
	run := len(line) - len(bytes.TrimLeft(line, string(line[:1])))
	if run > maxDelimiterRun {
		reader.Advance(run)
		return ast.NewTextSegment(segment.WithStop(segment.Start + run))
	}
	return b.InlineParser.Parse(block, reader, pc)
}
