package document

import (
	"cmp"
	"strings"

	"github.com/beevik/etree"
)

// styleName is unique only within a family, such as "text" or "paragraph".
type styleName struct{ family, name string }

// look is how a piece of an OpenDocument file's text is shown.
type look struct {
	textStyle
	font string
}

// lookOf lays the style of a paragraph or a span over the look of what is around it.
func (d *openDocument) lookOf(e *etree.Element, outer look) look {
	name := styleName{family: "paragraph", name: attribute(e, "style-name")}
	if e.Tag == "span" {
		name.family = "text"
	}
	own := outer
	// A position is "super", "sub" or a percentage, and then a size.
	if position, _, _ := strings.Cut(d.textProperty(name, "text-position"), " "); position != "" {
		own.raised = position == "super" || measure(position) > 0
		own.lowered = position == "sub" || measure(position) < 0
	}
	if line := d.textProperty(name, "text-line-through-style"); line != "" {
		own.struck = line != "none"
	}
	if display := d.textProperty(name, "display"); display != "" {
		own.hidden = display == "none"
	}
	own.font = cmp.Or(d.fonts[d.textProperty(name, "font-name")], strings.Trim(d.textProperty(name, "font-family"), "'"), outer.font)
	return own
}

// textProperty looks in a style, and then in its parents.
func (d *openDocument) textProperty(name styleName, key string) string {
	for depth := 0; d.styles[name] != nil && depth < maxStyleDepth; depth++ {
		style := d.styles[name]
		if value := attribute(child(style, "text-properties"), key); value != "" {
			return value
		}
		name.name = attribute(style, "parent-style-name")
	}
	return ""
}

func (d *openDocument) addStyles(part *etree.Element) {
	for _, font := range descendants(child(part, "font-face-decls"), "font-face") {
		d.fonts[attribute(font, "name")] = strings.Trim(attribute(font, "font-family"), "'")
	}
	for _, group := range []string{"styles", "automatic-styles"} {
		for _, style := range descendants(child(part, group), "style") {
			d.styles[styleName{family: attribute(style, "family"), name: attribute(style, "name")}] = style
		}
	}
}
