package document

import (
	"slices"
	"strings"
)

func readWord(p *officePackage, main string, out *output) {
	related := p.relations(main)
	lists := newWordLists(p, related)
	margins := func(kind string) (lines []string) {
		for _, part := range related.ofType(kind) {
			for _, line := range newMarkup(p, part, lists, out).blocks(p.xml(part)) {
				if !slices.Contains(lines, line) {
					lines = append(lines, line)
				}
			}
		}
		return lines
	}
	// Each note starts with the mark that refers to it in the text.
	notes := func(kind string) (lines []string) {
		for _, part := range related.ofType(kind + "s") {
			m := newMarkup(p, part, lists, out)
			for _, note := range p.xml(part).ChildElements() {
				if text := strings.TrimSpace(strings.Join(m.blocks(note), "\n")); text != "" {
					lines = append(lines, lists.noteMark(kind, attribute(note, "id"))+": "+comment(attribute(note, "author"), text))
				}
			}
		}
		return lines
	}

	body := child(p.xml(main), "body")
	if body == nil {
		p.fail(errDamaged)
		return
	}
	out.lines(newMarkup(p, main, lists, out).blocks(body)...)
	out.labelled("Header", margins("header"))
	out.labelled("Footer", margins("footer"))
	out.labelled("Footnotes", notes("footnote"))
	out.labelled("Endnotes", notes("endnote"))
	out.labelled("Comments", notes("comment"))
}
