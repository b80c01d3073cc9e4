package document

import (
	"slices"
	"strings"
)

// readSlides follows the presentation's own list, since the names of the parts keep the order in which the slides were made.
func readSlides(p *officePackage, main string, out *output) {
	related := p.relations(main)
	slides := descendants(child(p.xml(main), "sldIdLst"), "sldId")
	for i, entry := range slides {
		if out.full() {
			return
		}
		part := related.target(entry, "id")
		if !p.has(part) {
			p.fail(errDamaged)
		}
		slide := p.xml(part)
		out.label("Slide %d of %d%s", i+1, len(slides), hiddenMark(slices.Contains([]string{"0", "false"}, attribute(slide, "show"))))
		m := newMarkup(p, part, nil, out)
		if content := child(slide, "cSld"); content != nil {
			out.lines(m.blocks(content)...)
		}
		for _, notes := range m.relations.ofType("notesSlide") {
			out.labelled("Speaker notes", speakerNotes(p, notes, out))
		}
		for _, comments := range m.relations.ofType("comments") {
			out.labelled("Comments", slideComments(p, comments, out))
		}
	}
}

func hiddenMark(hidden bool) string {
	if hidden {
		return ", hidden"
	}
	return ""
}

// speakerNotes leaves out what the page of notes repeats, such as the slide's number.
func speakerNotes(p *officePackage, part string, out *output) (lines []string) {
	m := newMarkup(p, part, nil, out)
	for _, shape := range descendants(p.xml(part), "sp") {
		if kind := attribute(child(shape, "nvSpPr", "nvPr", "ph"), "type"); kind == "" || kind == "body" {
			lines = append(lines, m.blocks(shape)...)
		}
	}
	return lines
}

// slideComments reads both forms: plain text, and the paragraphs that PowerPoint has written since 2020.
func slideComments(p *officePackage, part string, out *output) []string {
	comments := p.xml(part)
	lines := newMarkup(p, part, nil, out).blocks(comments)
	for _, text := range descendants(comments, "text") {
		lines = append(lines, strings.TrimSpace(text.Text()))
	}
	return lines
}
