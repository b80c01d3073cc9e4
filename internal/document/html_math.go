package document

import (
	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
)

// markMath writes out what the layout of a MathML element means, since its parts would run together.
func markMath(node *html.Node) {
	parts := dom.AllChildElements(node)
	mark := func(part int, before, after string) {
		if part < len(parts) {
			node.InsertBefore(textNode(before), parts[part])
			node.InsertBefore(textNode(after), parts[part].NextSibling)
		}
	}
	switch dom.NodeName(node) {
	case "mfrac":
		mark(0, "(", ")/")
		mark(1, "(", ")")
	case "msup", "mover":
		mark(1, "^(", ")")
	case "msub", "munder":
		mark(1, "_(", ")")
	case "msubsup", "munderover":
		mark(1, "_(", ")")
		mark(2, "^(", ")")
	case "mroot":
		mark(0, "(", ")")
		mark(1, "^(1/(", "))")
	case "msqrt":
		surround(node, "√(", ")")
	case "mtr", "mfenced":
		for i := 1; i < len(parts); i++ {
			mark(i, ", ", "")
		}
		surround(node, "(", ")")
	}
}
