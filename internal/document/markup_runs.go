package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

// styleOf is plain for what is no run, and for the mark of a note, which Word raises.
func (m *markup) styleOf(run *etree.Element) textStyle {
	isNoteMark := func(e *etree.Element) bool { return strings.HasSuffix(e.Tag, "Reference") }
	if (run.Tag != "r" && run.Tag != "fld") || slices.ContainsFunc(run.ChildElements(), isNoteMark) {
		return textStyle{}
	}
	if m.isWord() {
		return officeStyle(func(tag string) *etree.Element { return m.runProperty(run, tag) })
	}
	// Slides and drawings have attributes instead.
	properties := child(run, "rPr")
	baseline := measure(attribute(properties, "baseline"))
	strike := attribute(properties, "strike")
	return textStyle{raised: baseline > 0, lowered: baseline < 0, struck: strike != "" && strike != "noStrike"}
}

// runProperty looks in a run's own properties, then in its styles, and then in those of its paragraph.
func (m *markup) runProperty(run *etree.Element, tag string) *etree.Element {
	if own := child(run, "rPr", tag); own != nil || !m.isWord() {
		return own
	}
	paragraph := run
	for paragraph != nil && paragraph.Tag != "p" {
		paragraph = paragraph.Parent()
	}
	return cmp.Or(m.styleProperty(child(run, "rPr", "rStyle"), tag), m.styleProperty(child(paragraph, "pPr", "pStyle"), tag))
}

func (m *markup) styleProperty(reference *etree.Element, tag string) *etree.Element {
	for depth := 0; reference != nil && depth < maxStyleDepth; depth++ {
		style := m.lists.styles[attribute(reference, "val")]
		if property := child(style, "rPr", tag); property != nil {
			return property
		}
		reference = child(style, "basedOn")
	}
	return nil
}

// runText is the text of a "t", with the letters of a symbol font as what they show.
func (m *markup) runText(t *etree.Element) string {
	run := t.Parent()
	font := cmp.Or(attribute(m.runProperty(run, "rFonts"), "ascii"), attribute(child(run, "rPr", "latin"), "typeface"))
	// A slide names the font of its private characters apart.
	privateFont := cmp.Or(attribute(child(run, "rPr", "sym"), "typeface"), font)
	return withSymbols(t.Text(), font, privateFont)
}

// insertedSymbol is a character that Word stores by its font and its code.
func insertedSymbol(e *etree.Element) string {
	code, err := strconv.ParseInt(attribute(e, "char"), 16, 32)
	font := attribute(e, "font")
	switch {
	case err != nil:
		return unknownSymbol
	case code > lastCode && !isPrivateCode(rune(code)):
		return string(rune(code))
	}
	return symbol(font, rune(code)&lastCode)
}
