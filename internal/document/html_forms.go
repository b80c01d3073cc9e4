package document

import (
	"strings"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
)

// fieldText is what a form's field shows. Other elements are no field.
func fieldText(node *html.Node) (text string, isField bool) {
	switch dom.NodeName(node) {
	case "input":
		return inputText(node), true
	case "textarea":
		return filled(dom.CollectText(node)), true
	case "select":
		return filled(strings.Join(chosenOptions(node), ", ")), true
	case "datalist":
		return "", true
	}
	return "", false
}

func inputText(input *html.Node) string {
	switch strings.ToLower(dom.GetAttributeOr(input, "type", "")) {
	case "checkbox", "radio":
		if hasAttribute(input, "checked") {
			return "☒"
		}
		return "☐"
	case "hidden", "password":
		return ""
	}
	return filled(dom.GetAttributeOr(input, "value", ""))
}

// chosenOptions is the first one of a drop-down list in which none is selected, as a browser shows it.
func chosenOptions(list *html.Node) (chosen []string) {
	var all []string
	for node := range list.Descendants() {
		if dom.NodeName(node) != "option" {
			continue
		}
		text := strings.TrimSpace(dom.CollectText(node))
		all = append(all, text)
		if hasAttribute(node, "selected") {
			chosen = append(chosen, text)
		}
	}
	if len(chosen) == 0 && len(all) > 0 && !hasAttribute(list, "multiple") {
		return all[:1]
	}
	return chosen
}

func filled(value string) string {
	if value = strings.TrimSpace(value); value == "" {
		return ""
	}
	return "[" + value + "]"
}

func hasAttribute(node *html.Node, key string) bool {
	_, has := dom.GetAttribute(node, key)
	return has
}
