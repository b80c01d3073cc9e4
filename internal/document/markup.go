package document

import (
	"cmp"
	"slices"
	"strings"

	"github.com/beevik/etree"
)

// markup reads the text of one part of a Word or PowerPoint file. Both use the same tags for paragraphs, runs and tables.
type markup struct {
	pkg       *officePackage
	relations relations
	// lists is nil outside Word.
	lists *wordLists
	out   *output
	// floating holds the text boxes and charts of the paragraph being read, which follow it.
	floating []string
}

func newMarkup(p *officePackage, part string, lists *wordLists, out *output) *markup {
	return &markup{pkg: p, relations: p.relations(part), lists: lists, out: out}
}

// isWord reports whether the part is Word's own text, and not a slide or a drawing.
func (m *markup) isWord() bool { return m.lists != nil }

// children gives one of the alternatives that a file has for older programs, which would repeat the text.
func children(e *etree.Element) []*etree.Element {
	all := e.ChildElements()
	if e.Tag == "AlternateContent" {
		return all[:min(len(all), 1)]
	}
	return all
}

// blocks returns a line for each paragraph and each table row inside e.
func (m *markup) blocks(e *etree.Element) (lines []string) {
	for _, c := range children(e) {
		lines = append(lines, m.block(c)...)
	}
	return lines
}

func (m *markup) block(e *etree.Element) []string {
	switch e.Tag {
	case "p":
		return m.paragraph(e)
	case "tbl":
		return m.table(e)
	case "del", "moveFrom":
		m.out.remark = changesRemark
		return nil
	case "pic":
		return []string{picture(attribute(child(e, "nvPicPr", "cNvPr"), "descr"))}
	case "chart":
		return chartLines(m.pkg.xml(m.relations.target(e, "id")))
	case "relIds":
		// A SmartArt diagram has its text in a part of its own. That part is given no relations, so it cannot lead back here.
		diagram := &markup{pkg: m.pkg, out: m.out}
		return slices.DeleteFunc(diagram.blocks(m.pkg.xml(m.relations.target(e, "dm"))), func(line string) bool { return line == "" })
	case "altChunk":
		m.out.note("It embeds another document, which was left out. Open it in Word, save it again, and send the new copy.")
	}
	return m.blocks(e)
}

func (m *markup) paragraph(p *etree.Element) []string {
	outer := m.floating
	m.floating = nil
	text := m.inline(p)
	if m.isWord() && child(p, "pPr", "rPr", "del") == nil {
		if prefix := m.lists.prefix(child(p, "pPr")); text != "" {
			text = prefix + text
		}
	}
	lines := append([]string{text}, m.floating...)
	m.floating = outer
	return lines
}

func (m *markup) inline(e *etree.Element) string {
	var text styledText
	for _, c := range children(e) {
		text.add(m.styleOf(c), m.run(c))
	}
	return text.String()
}

func (m *markup) run(e *etree.Element) string {
	switch e.Tag {
	case "t":
		return m.runText(e)
	case "sym", "symEx":
		return insertedSymbol(e)
	case "tab", "ptab":
		return "\t"
	case "br", "cr":
		return "\n"
	case "noBreakHyphen":
		return "-"
	case "pPr", "rPr", "endParaRPr":
		return ""
	case "ins", "moveTo":
		m.out.remark = changesRemark
	case "footnoteReference", "endnoteReference", "commentReference":
		if m.isWord() {
			return m.lists.noteMark(strings.TrimSuffix(e.Tag, "Reference"), attribute(e, "id"))
		}
	case "imagedata":
		m.floating = append(m.floating, picture(attribute(e, "title")))
	case "hyperlink":
		return link(m.inline(e), m.relations.target(e, "id"))
	case "checkBox":
		state := cmp.Or(child(e, "checked"), child(e, "default"))
		if state != nil && !slices.Contains([]string{"0", "false"}, attribute(state, "val")) {
			return "☒"
		}
		return "☐"
	case "num":
		return "(" + m.inline(e) + ")/"
	case "den":
		return "(" + m.inline(e) + ")"
	case "sup":
		return enclose("^(", m.inline(e))
	case "sub":
		return enclose("_(", m.inline(e))
	case "rad":
		return m.optional(e, "deg") + enclose("√(", m.optional(e, "e"))
	case "del", "moveFrom", "txbxContent", "pic", "chart", "relIds":
		m.floating = append(m.floating, m.block(e)...)
		return ""
	}
	return m.inline(e)
}

func (m *markup) optional(e *etree.Element, tag string) string {
	if c := child(e, tag); c != nil {
		return m.inline(c)
	}
	return ""
}

func enclose(opening, text string) string {
	if text == "" {
		return ""
	}
	return opening + text + ")"
}

func (m *markup) table(table *etree.Element) []string {
	lines := []string{""}
	for _, row := range descendants(table, "tr") {
		if child(row, "trPr", "del") != nil {
			m.out.remark = changesRemark
			continue
		}
		cells := make([]string, numberIn(attribute(child(row, "trPr", "gridBefore"), "val"), 0, maxColumns))
		for _, cell := range descendants(row, "tc") {
			cells = append(cells, strings.Join(m.blocks(cell), "\n"))
			cells = append(cells, spannedCells(attribute(child(cell, "tcPr", "gridSpan"), "val"))...)
		}
		lines = append(lines, tableRow(cells))
	}
	return append(lines, "")
}
