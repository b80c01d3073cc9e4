package document

import (
	"bytes"
	"math"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"
)

// htmlTables takes the place of the library's table plugin, which runs the cells together when one holds a list or a table.
type htmlTables struct {
	// spans has, for each group of rows, how many more rows each column's last cell covers.
	spans map[*html.Node][]int
}

// renderRow gives one line. A cell that holds a table follows it, since such a cell may be the whole page.
func (t htmlTables) renderRow(ctx converter.Context, w converter.Writer, row *html.Node) converter.RenderStatus {
	var cells []string
	below := ""
	elements := dom.AllChildElements(row)
	for i, column := range t.columns(row.Parent, elements) {
		var rendered bytes.Buffer
		ctx.RenderChildNodes(ctx, &rendered, elements[i])
		text := strings.Join(filledLines(strings.ReplaceAll(rendered.String(), codeLineEnd, "\n")), "\n")
		if text != "" && holdsTable(elements[i]) {
			below += "\n\n" + rendered.String() + "\n\n"
			text = tableBelow
		}
		cells = append(cells, make([]string, column-len(cells))...)
		cells = append(cells, text)
	}
	line := "\n" + tableRow(cells)
	if strings.TrimSpace(strings.Join(cells, "")) == tableBelow {
		// This row only lays the page out.
		line = ""
	}
	_, _ = w.WriteString(line + below) // It writes to memory.
	return converter.RenderSuccess
}

const tableBelow = "(see below)"

// columns gives where each cell of a group's next row starts, after those that reach down from the rows above.
func (t htmlTables) columns(group *html.Node, cells []*html.Node) (columns []int) {
	spans := t.spans[group]
	column := 0
	for _, cell := range cells {
		for column < len(spans) && spans[column] > 0 {
			column++
		}
		columns = append(columns, column)
		rows := numberIn(dom.GetAttributeOr(cell, "rowspan", ""), 1, math.MaxInt32)
		if rows == 0 {
			// It reaches to the group's end.
			rows = math.MaxInt32
		}
		end := column + max(numberIn(dom.GetAttributeOr(cell, "colspan", ""), 1, maxColumns), 1)
		spans = append(spans, make([]int, max(end-len(spans), 0))...)
		for ; column < end; column++ {
			spans[column] = max(spans[column], rows)
		}
	}
	for i := range spans {
		spans[i] = max(spans[i]-1, 0)
	}
	t.spans[group] = spans
	return columns
}

func holdsTable(cell *html.Node) bool {
	for node := range cell.Descendants() {
		if dom.NodeName(node) == "table" {
			return true
		}
	}
	return false
}
