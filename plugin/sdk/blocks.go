package sdk

import (
	"slices"
	"sort"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// block is a stretch of prose, or the content of a code block with the fences that each piece of it needs.
type block struct {
	body        string
	open, close string
	// spans are the emphasis, links and inline code of prose, in order.
	spans []span
	// plain says that the body is not Markdown, so its indentation means nothing and stays.
	plain bool
}

type span struct{ start, stop int }

// blocksOf lifts every code block out of its list or quote, so that a piece of it means the same in any part.
func blocksOf(markdown string) (blocks []block) {
	source := []byte(markdown)
	at := 0
	var spans []span
	prose := func(until int) {
		if body := markdown[at:max(at, until)]; body != "" {
			blocks = append(blocks, block{body: body, spans: spans})
		}
		spans = nil
	}
	_ = ast.Walk(parse(source), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch kind := n.Kind(); {
		case !entering || kind == ast.KindText:
		case kind == ast.KindFencedCodeBlock || kind == ast.KindCodeBlock:
			code, extent := codeBlock(n, markdown, source)
			prose(extent.start)
			blocks = append(blocks, code)
			at = max(at, extent.stop)
		case n.Type() == ast.TypeInline:
			last := n
			for last.HasChildren() {
				last = last.LastChild()
			}
			if end, ok := last.(*ast.Text); ok {
				spans = append(spans, span{n.Pos() - at, end.Segment.Stop + 1 - at})
			}
			return ast.WalkSkipChildren, nil
		}
		return ast.WalkContinue, nil
	})
	prose(len(markdown))
	return blocks
}

// codeBlock also returns the stretch of the source that the block replaces.
func codeBlock(n ast.Node, markdown string, source []byte) (code block, extent span) {
	lineEnd := func(at int) int {
		line, _, _ := strings.Cut(markdown[at:], "\n")
		return min(at+len(line)+1, len(markdown))
	}
	lines := n.Lines()
	info := ""
	code.body = string(lines.Value(source))
	fenced, isFenced := n.(*ast.FencedCodeBlock)
	if isFenced {
		lineStart := strings.LastIndexByte(markdown[:min(n.Pos(), len(markdown)-1)], '\n') + 1
		extent.start = lineStart + max(strings.IndexAny(markdown[lineStart:], "`~"), 0)
		if fenced.Info != nil {
			info = string(fenced.Info.Value(source))
		}
	} else {
		extent.start = lines.At(0).Start
	}
	extent.stop = lineEnd(extent.start)
	if lines.Len() > 0 {
		extent.stop = lines.At(lines.Len() - 1).Stop
	}
	mark := "`"
	if isFenced {
		opening := markdown[extent.start:lineEnd(extent.start)]
		mark = opening[:1]
		next := strings.Trim(markdown[extent.stop:lineEnd(extent.stop)], "> \t\n")
		closes := strings.Trim(next, mark) == "" && len(next) >= len(opening)-len(strings.TrimLeft(opening, mark))
		// A fence that ends the container instead opens the next block.
		if following := nextBlock(n); closes && (following == nil || following.Pos() >= lineEnd(extent.stop)) {
			extent.stop = lineEnd(extent.stop)
		}
	}
	if before := strings.TrimRight(markdown[:extent.start], "> \t"); before == "" || strings.HasSuffix(before, "\n") {
		extent.start = len(before)
	}
	fence := fenceFor(code.body, mark)
	code.open, code.close = fence+info+"\n", fence+"\n"
	return code, extent
}

func nextBlock(n ast.Node) ast.Node {
	for ; n != nil; n = n.Parent() {
		if next := n.NextSibling(); next != nil {
			return next
		}
	}
	return nil
}

// fenceFor is longer than any run of the mark in the code, so that no cut can leave a line that closes the block.
func fenceFor(code, mark string) string {
	longest := 2
	for run := range strings.FieldsFuncSeq(code, func(r rune) bool { return r != rune(mark[0]) }) {
		longest = max(longest, len(run))
	}
	return strings.Repeat(mark, longest+1)
}

// withoutLongFence is for a block whose fences would leave no room. What does not fit in a fence is sent as prose.
func (b block) withoutLongFence(limit int) block {
	fence := strings.TrimSuffix(b.close, "\n")
	if info := strings.TrimPrefix(b.open, fence); len(fence) < limit/8 {
		return block{body: strings.TrimLeft(info, "\n") + b.body, open: fence + "\n", close: b.close}
	}
	return block{body: strings.TrimPrefix(b.open, fence) + b.body}
}

// piece is body[from:to], fit to stand alone.
func (b block) piece(from, to int) string {
	piece := b.body[from:to]
	if b.open != "" {
		if piece != "" && !strings.HasSuffix(piece, "\n") {
			piece += "\n"
		}
		return b.open + piece + b.close
	}
	// Without the list that it stood in, indented text would be read as code.
	first := strings.TrimLeft(piece, "\n")
	indent := first[:len(first)-len(strings.TrimLeft(first, " \t"))]
	if b.plain || (len(indent) < 4 && !strings.Contains(indent, "\t")) {
		return piece
	}
	return strings.ReplaceAll("\n"+piece, "\n"+indent, "\n")[1:]
}

// resume skips the blank lines behind a cut in prose.
func (b block) resume(at int) int {
	if b.open != "" {
		return at
	}
	return len(b.body) - len(strings.TrimLeft(b.body[at:], "\n"))
}

// safeStart reports whether a part that began at this place would not open a code block by accident.
func (b block) safeStart(at int) bool {
	next := strings.TrimLeft(b.body[at:min(at+64, len(b.body))], " \t\n>-*+")
	return b.open != "" || !slices.Contains([]string{"```", "~~~"}, next[:min(len(next), 3)])
}

func (b block) inSpan(at int) bool {
	i := sort.Search(len(b.spans), func(i int) bool { return b.spans[i].stop > at })
	return i < len(b.spans) && b.spans[i].start < at
}
