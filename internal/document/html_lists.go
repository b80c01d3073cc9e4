package document

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"
)

// renderNumberedList numbers the items as a browser does. The library knows only the attribute "start".
func renderNumberedList(ctx converter.Context, w converter.Writer, list *html.Node) converter.RenderStatus {
	items := dom.AllChildElements(list)
	number, step := 1, 1
	if hasAttribute(list, "reversed") {
		number, step = len(items), -1
	}
	number = numberAttribute(list, "start", number)
	var lines []string
	for _, item := range items {
		number = numberAttribute(item, "value", number)
		mark := formatNumber(number, dom.GetAttributeOr(item, "type", dom.GetAttributeOr(list, "type", ""))) + ". "
		number += step
		var rendered bytes.Buffer
		ctx.RenderNodes(ctx, &rendered, item)
		indent := strings.Repeat(" ", len(mark))
		if text := strings.Join(filledLines(strings.TrimSpace(rendered.String())), "\n"+indent); text != "" {
			lines = append(lines, mark+strings.ReplaceAll(text, codeLineEnd, codeLineEnd+indent))
		}
	}
	_, _ = w.WriteString("\n\n" + strings.Join(lines, "\n") + "\n\n") // It writes to memory.
	return converter.RenderSuccess
}

func numberAttribute(node *html.Node, key string, missing int) int {
	if number, err := strconv.Atoi(dom.GetAttributeOr(node, key, "")); err == nil {
		return number
	}
	return missing
}
