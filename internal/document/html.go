package document

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

// readHTML gives Markdown. A page with nothing to read, as when a script builds it, is given as its source.
func readHTML(data []byte, out *output) error {
	// Valid UTF-8 outranks what the page declares, which editors leave behind.
	contentType := "text/html"
	if utf8.Valid(data) {
		contentType += "; charset=utf-8"
	}
	decoded, err := charset.NewReader(bytes.NewReader(data), contentType)
	if err != nil {
		return err
	}
	source, err := io.ReadAll(decoded)
	if err != nil {
		return err
	}
	page, err := html.Parse(bytes.NewReader(bytes.TrimPrefix(source, []byte("\ufeff"))))
	if err != nil {
		return readText(data, out)
	}
	title := ""
	for node := range page.Descendants() {
		if dom.NodeName(node) == "title" && title == "" {
			title = strings.TrimSpace(dom.CollectText(node))
		}
		for i, attribute := range node.Attr {
			if strings.HasPrefix(attribute.Val, "data:") {
				node.Attr[i].Val = "embedded"
			}
		}
	}
	markdown, err := newConverter().ConvertNode(page)
	if err != nil || len(bytes.TrimSpace(markdown)) == 0 {
		return readText(data, out)
	}
	if title != "" {
		out.verbatim("Title: " + title + "\n\n")
	}
	out.verbatim(string(markdown))
	return nil
}

func newConverter() *converter.Converter {
	c := converter.NewConverter(
		converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(
			base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false)), strikethrough.NewStrikethroughPlugin()))
	c.Register.RendererFor("tr", converter.TagTypeBlock, renderRow, converter.PriorityEarly)
	return c
}

// renderRow takes the place of the library's table plugin, which runs the cells together when one holds a list or a table.
func renderRow(ctx converter.Context, w converter.Writer, row *html.Node) converter.RenderStatus {
	for node := range row.Descendants() {
		if dom.NodeName(node) == "table" {
			// This row only lays the page out.
			return converter.RenderTryNext
		}
	}
	var cells []string
	for _, cell := range dom.AllChildElements(row) {
		var text bytes.Buffer
		ctx.RenderChildNodes(ctx, &text, cell)
		cells = append(cells, strings.Join(strings.FieldsFunc(text.String(), func(r rune) bool { return r == '\n' }), "\n"))
		cells = append(cells, spannedCells(dom.GetAttributeOr(cell, "colspan", ""))...)
	}
	_, _ = w.WriteString("\n" + tableRow(cells)) // It writes to memory.
	return converter.RenderSuccess
}
