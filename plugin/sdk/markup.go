package sdk

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"
)

// Markup is a platform's way to write each element of Markdown. Any function may be nil: the zero Markup renders
// plain text. An argument named inner is already rendered; those named raw, language and url are not escaped.
type Markup struct {
	// Text escapes. All text passes through it, HTML included, unless it is the raw argument of another function.
	Text                 func(raw string) string
	Bold, Italic, Strike func(inner string) string
	Code                 func(raw string) string
	// CodeBlock gets no final newline. Tables come here too, with their columns lined up.
	CodeBlock func(language, raw string) string
	// Link gets only http, https and mailto URLs, also those of images. By default it is "inner (url)".
	Link func(inner, url string) string
	// Heading is by default Bold.
	Heading   func(level int, inner string) string
	Paragraph func(inner string) string
	Quote     func(inner string) string
	// List gets the first item's number, or -1 for bullets.
	List func(start int, inner []string) string
	// LineBreak is by default a newline, BlockBreak a blank line, and Rule three dashes.
	LineBreak, BlockBreak, Rule string
}

// Render translates Markdown, in time and memory that are linear in its length. Markup that would cost more, such as quotes
// nested hundreds deep, is rendered as text.
func (m Markup) Render(markdown string) string {
	r := renderer{markup: m, source: []byte(markdown)}
	return r.blocks(parse(r.source), r.blockBreak())
}

// PlainText is Markdown without its markup.
func PlainText(markdown string) string { return Markup{}.Render(markdown) }

type renderer struct {
	markup Markup
	source []byte
	// depth counts the styles and links around what is being rendered.
	depth   int
	inTable bool
}

// maxInlineDepth bounds the styles and links around a word, since each copies all that it holds.
const maxInlineDepth = 8

func apply(style func(string) string, inner string) string {
	if style == nil {
		return inner
	}
	return style(inner)
}

func (r renderer) text(raw string) string { return apply(r.markup.Text, raw) }
func (r renderer) blockBreak() string     { return cmp.Or(r.markup.BlockBreak, "\n\n") }

func (r renderer) blocks(parent ast.Node, between string) string {
	var blocks []string
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		blocks = append(blocks, r.block(n))
	}
	return strings.Join(blocks, between)
}

func (r renderer) block(node ast.Node) string {
	switch n := node.(type) {
	case *ast.Paragraph:
		return apply(r.markup.Paragraph, r.inlines(n))
	case *ast.Heading:
		if r.markup.Heading != nil {
			return r.markup.Heading(n.Level, r.inlines(n))
		}
		return apply(r.markup.Bold, r.inlines(n))
	case *ast.ThematicBreak:
		return cmp.Or(r.markup.Rule, r.text("---"))
	case *ast.CodeBlock:
		return r.codeBlock("", string(n.Lines().Value(r.source)))
	case *ast.FencedCodeBlock:
		return r.codeBlock(string(n.Language(r.source)), string(n.Lines().Value(r.source)))
	case *ast.Blockquote:
		inner := r.blocks(n, r.blockBreak())
		if r.markup.Quote != nil {
			return r.markup.Quote(inner)
		}
		return r.text("> ") + strings.ReplaceAll(inner, "\n", "\n"+r.text("> "))
	case *ast.List:
		return r.list(n)
	case *extast.Table:
		return r.codeBlock("", r.table(n))
	}
	return r.inlines(node)
}

func (r renderer) codeBlock(language, raw string) string {
	raw = strings.TrimSuffix(raw, "\n")
	if r.markup.CodeBlock != nil {
		return r.markup.CodeBlock(language, raw)
	}
	return r.text(raw)
}

func (r renderer) list(n *ast.List) string {
	start := -1
	items := []string{}
	if n.IsOrdered() {
		start = n.Start
	}
	for item := n.FirstChild(); item != nil; item = item.NextSibling() {
		items = append(items, r.blocks(item, "\n"))
	}
	if r.markup.List != nil {
		return r.markup.List(start, items)
	}
	for i, item := range items {
		marker := "• "
		if start >= 0 {
			marker = fmt.Sprintf("%d. ", start+i)
		}
		items[i] = r.text(marker) + strings.ReplaceAll(item, "\n", "\n  ")
	}
	return strings.Join(items, "\n")
}

// maxColumnPadding keeps one long cell from widening every row.
const maxColumnPadding = 40

func (r renderer) table(n *extast.Table) string {
	plain := renderer{source: r.source, inTable: true}
	var rows [][]string
	widths := map[int]int{}
	for row := n.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			content := plain.inlines(cell)
			widths[len(cells)] = min(max(widths[len(cells)], utf8.RuneCountInString(content)), maxColumnPadding)
			cells = append(cells, content)
		}
		if surplus := r.surplusCells(row); surplus != "" {
			cells = append(cells, surplus)
		}
		rows = append(rows, cells)
	}
	var table strings.Builder
	for _, cells := range rows {
		for i, content := range cells {
			cells[i] = fmt.Sprintf("%-*s", widths[i], content)
		}
		table.WriteString(strings.TrimRight(strings.Join(cells, " | "), " ") + "\n")
	}
	return table.String()
}

// surplusCells returns what a row has beyond the columns of its table, which the parser leaves out.
func (r renderer) surplusCells(row ast.Node) string {
	last := row.LastChild()
	if last == nil || last.Lines().Len() == 0 {
		return ""
	}
	rest, _, _ := bytes.Cut(r.source[last.Lines().At(0).Stop:], []byte("\n"))
	return string(bytes.Trim(rest, "| \t\r"))
}

func (r renderer) inlines(parent ast.Node) string {
	var out, run strings.Builder
	// Adjacent text is escaped as one, so that Text sees a whole "@everyone" or "<!channel>".
	flush := func(next string) {
		if run.Len() > 0 {
			out.WriteString(r.text(unescape([]byte(run.String()))))
			run.Reset()
		}
		out.WriteString(next)
	}
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		n, isText := node.(*ast.Text)
		if !isText {
			flush(r.inline(node))
			continue
		}
		run.Write(n.Value(r.source))
		if n.SoftLineBreak() || n.HardLineBreak() {
			flush(cmp.Or(r.markup.LineBreak, "\n"))
		}
	}
	flush("")
	return out.String()
}

func unescape(raw []byte) string {
	return string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(raw))))
}

func (r renderer) inline(node ast.Node) string {
	if r.depth == maxInlineDepth {
		return r.unstyled(node)
	}
	r.depth++
	switch n := node.(type) {
	case *ast.Emphasis:
		if n.Level > 1 {
			return apply(r.markup.Bold, r.inlines(n))
		}
		return apply(r.markup.Italic, r.inlines(n))
	case *extast.Strikethrough:
		return apply(r.markup.Strike, r.inlines(n))
	case *ast.CodeSpan:
		return r.codeSpan(n)
	case *ast.Link:
		return r.link(r.inlines(n), unescape(n.Destination))
	case *ast.Image:
		return r.link(r.inlines(n), unescape(n.Destination))
	}
	return r.inlines(node)
}

// unstyled renders the text and the addresses in a node, in one pass.
func (r renderer) unstyled(node ast.Node) string {
	var raw bytes.Buffer
	_ = ast.Walk(node, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.Text:
			raw.Write(n.Value(r.source))
			if n.SoftLineBreak() || n.HardLineBreak() {
				raw.WriteByte(' ')
			}
		case *ast.Link:
			fmt.Fprintf(&raw, " (%s)", n.Destination)
		case *ast.Image:
			fmt.Fprintf(&raw, " (%s)", n.Destination)
		}
		return ast.WalkContinue, nil
	})
	return r.text(unescape(raw.Bytes()))
}

func (r renderer) codeSpan(n *ast.CodeSpan) string {
	var raw strings.Builder
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		if piece, ok := child.(*ast.Text); ok {
			raw.WriteString(strings.ReplaceAll(string(piece.Value(r.source)), "\n", " "))
		}
	}
	code := raw.String()
	if r.inTable {
		// Goldmark's own pass for this compares every cell with every other.
		code = strings.ReplaceAll(code, `\|`, "|")
	}
	if r.markup.Code != nil {
		return r.markup.Code(code)
	}
	return r.text(code)
}

func (r renderer) link(inner, address string) string {
	shown := r.text(address)
	parsed, err := url.Parse(address)
	switch {
	case r.markup.Link != nil && err == nil && slices.Contains([]string{"http", "https", "mailto"}, parsed.Scheme):
		return r.markup.Link(cmp.Or(inner, shown), address)
	case inner == "" || inner == shown || address == "":
		return cmp.Or(inner, shown)
	}
	return inner + r.text(" ("+address+")")
}
