package document

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/marker"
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
	page, err := html.Parse(strings.NewReader(strings.TrimPrefix(strings.ToValidUTF8(string(source), badBytes), "\ufeff")))
	if err != nil {
		return readText(data, out)
	}
	title, hasCode := "", false
	for _, node := range slices.Collect(page.Descendants()) {
		name := dom.NodeName(node)
		if name == "title" && title == "" {
			title = strings.TrimSpace(dom.CollectText(node))
		}
		if name == "script" || name == "style" {
			hasCode = hasCode || strings.TrimSpace(dom.CollectText(node)) != ""
		}
		spellOut(node)
	}
	markdown, err := newConverter().ConvertNode(page)
	if err != nil || len(bytes.TrimSpace(markdown)) == 0 {
		return readText(data, out)
	}
	out.remark = encodingRemark(data)
	if hasCode {
		out.remark = strings.TrimPrefix(out.remark+"; its scripts and styles are not shown; a copy renamed to .txt gives its source", "; ")
		out.note("Its scripts and styles were left out. To have its source read, rename it to .txt, and send that.")
	}
	if title != "" {
		out.verbatim("Title: " + title + "\n\n")
	}
	out.verbatim(string(markdown))
	return nil
}

// spellOut turns what the converter would drop or merge into text, and takes out embedded data.
func spellOut(node *html.Node) {
	for i, attribute := range node.Attr {
		if strings.HasPrefix(attribute.Val, "data:") {
			node.Attr[i].Val = "embedded"
		}
	}
	if text, isField := fieldText(node); isField {
		node.Parent.InsertBefore(textNode(" "+text+" "), node)
		node.Parent.RemoveChild(node)
		return
	}
	markMath(node)
	if standsApart(node) {
		surround(node, " ", " ")
	}
	if style := htmlStyle(node); style != (textStyle{}) && strings.TrimSpace(dom.CollectText(node)) != "" {
		markInside(node, style)
	}
}

// standsApart knows the elements that a browser draws in a box of their own, and whose words the converter would join.
func standsApart(node *html.Node) bool {
	name := dom.NodeName(node)
	isBox := name == "span" && strings.Contains(declaredStyle(node), "display:block")
	return isBox || name == "button" || name == "summary"
}

func declaredStyle(node *html.Node) string {
	return strings.ToLower(strings.ReplaceAll(dom.GetAttributeOr(node, "style", ""), " ", ""))
}

// markInside marks each cell of a row or a table by itself, since text cannot stand between cells.
func markInside(node *html.Node, style textStyle) {
	if slices.Contains([]string{"table", "thead", "tbody", "tfoot", "tr", "ul", "ol"}, dom.NodeName(node)) {
		for _, part := range dom.AllChildElements(node) {
			markInside(part, style)
		}
		return
	}
	if node.FirstChild != nil {
		before, after := style.marks()
		surround(node, before, after)
	}
}

// surround puts text at both ends of a node's content.
func surround(node *html.Node, before, after string) {
	node.InsertBefore(textNode(before), node.FirstChild)
	node.AppendChild(textNode(after))
}

// htmlStyle knows tags and the attribute "style", but no style sheet. The converter marks the tags that strike out.
func htmlStyle(node *html.Node) textStyle {
	name := dom.NodeName(node)
	declared := declaredStyle(node)
	return textStyle{
		raised:  name == "sup" || strings.Contains(declared, "vertical-align:super"),
		lowered: name == "sub" || strings.Contains(declared, "vertical-align:sub"),
		struck:  strings.Contains(declared, "line-through") && !slices.Contains([]string{"s", "del", "strike"}, name),
	}
}

func textNode(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

func newConverter() *converter.Converter {
	c := converter.NewConverter(
		converter.WithEscapeMode(converter.EscapeModeDisabled),
		converter.WithPlugins(
			base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false)), strikethrough.NewStrikethroughPlugin()))
	tables := htmlTables{spans: map[*html.Node][]int{}}
	c.Register.RendererFor("tr", converter.TagTypeBlock, tables.renderRow, converter.PriorityEarly)
	c.Register.RendererFor("ol", converter.TagTypeBlock, renderNumberedList, converter.PriorityEarly)
	// These repeat a formula in another notation.
	c.Register.TagType("annotation", converter.TagTypeRemove, converter.PriorityStandard)
	c.Register.TagType("annotation-xml", converter.TagTypeRemove, converter.PriorityStandard)
	// The library escapes "<" and ">" in any mode. With "&" escaped before that, all can be undone after it.
	c.Register.TextTransformer(func(_ converter.Context, text string) string { return strings.ReplaceAll(text, "&", "&amp;") }, converter.PriorityEarly)
	c.Register.TextTransformer(func(_ converter.Context, text string) string { return html.UnescapeString(text) }, converter.PriorityLate)
	return c
}

// codeLineEnd ends the lines of a block of code until the converter has finished.
const codeLineEnd = string(marker.MarkerCodeBlockNewline)

// filledLines are the lines of a text that are not empty.
func filledLines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}
