package document

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/beevik/etree"
)

// maxRows is Excel's. It bounds the rows that a repeat stands for.
const maxRows = 1 << 20

// openDocument reads the text documents, spreadsheets and presentations of LibreOffice, which share their tags.
type openDocument struct {
	out *output
	// listStyles are by name, and lastCounts has how far the last list of each has counted.
	listStyles map[string]*etree.Element
	lastCounts map[string][]int
	spaces     *regexp.Regexp
	styles     map[styleName]*etree.Element
	// fonts has the family of each font, by the name that styles know it by.
	fonts map[string]string

	// floating holds the frames of the paragraph being read, which follow it.
	floating        []string
	notes, comments []string
}

func readOpenDocument(p *officePackage, out *output) {
	if bytes.Contains(p.bytes("META-INF/manifest.xml"), []byte("encryption-data")) {
		p.fail(errLocked)
		return
	}
	content, styles := p.xml("content.xml"), p.xml("styles.xml")
	body := child(content, "body")
	if body == nil {
		p.fail(errDamaged)
		return
	}
	d := &openDocument{
		out: out, listStyles: map[string]*etree.Element{}, lastCounts: map[string][]int{}, spaces: regexp.MustCompile(`[ \t\r\n]+`),
		styles: map[styleName]*etree.Element{}, fonts: map[string]string{},
	}
	d.addStyles(styles)
	d.addStyles(content)
	for _, style := range append(descendants(styles, "list-style"), descendants(content, "list-style")...) {
		d.listStyles[attribute(style, "name")] = style
	}
	d.listStyles[outlineStyle] = child(styles, "styles", "outline-style")
	switch {
	case child(body, "spreadsheet") != nil:
		for _, sheet := range child(body, "spreadsheet").SelectElements("table") {
			out.label("Sheet %q", attribute(sheet, "name"))
			out.lines(d.table(sheet)...)
			d.flushNotes()
		}
	case child(body, "text") != nil:
		out.lines(d.blocks(body)...)
		out.labelled("Header", d.margins(styles, "header"))
		out.labelled("Footer", d.margins(styles, "footer"))
		d.flushNotes()
	default:
		d.readSlides(descendants(body, "page"))
	}
}

func (d *openDocument) readSlides(slides []*etree.Element) {
	for i, slide := range slides {
		d.out.label("Slide %d of %d", i+1, len(slides))
		d.out.lines(d.blocks(slide)...)
		if notes := child(slide, "notes"); notes != nil {
			d.out.labelled("Speaker notes", d.blocks(notes))
		}
		d.flushNotes()
	}
}

func (d *openDocument) flushNotes() {
	d.out.labelled("Footnotes", d.notes)
	d.out.labelled("Comments", d.comments)
	d.notes, d.comments = nil, nil
}

// margins has the headers or footers of all kinds of page, each line once.
func (d *openDocument) margins(styles *etree.Element, tag string) (lines []string) {
	for _, page := range descendants(styles, "master-page") {
		for _, margin := range page.ChildElements() {
			if !strings.HasPrefix(margin.Tag, tag) {
				continue
			}
			for _, line := range d.blocks(margin) {
				if !slices.Contains(lines, line) {
					lines = append(lines, line)
				}
			}
		}
	}
	return lines
}

// blocks returns a line for each paragraph and each table row inside e.
func (d *openDocument) blocks(e *etree.Element) (lines []string) {
	for _, c := range e.ChildElements() {
		lines = append(lines, d.block(c)...)
	}
	return lines
}

func (d *openDocument) block(e *etree.Element) []string {
	switch e.Tag {
	case "p":
		return d.paragraph("", e)
	case "h":
		level := max(numberIn(attribute(e, "outline-level"), 1, listLevels), 1)
		return d.paragraph(strings.Repeat("#", level)+" "+d.headingMark(e, level), e)
	case "list":
		return d.list(e, "", nil)
	case "table":
		return slices.Concat([]string{""}, d.table(e), []string{""})
	case "frame":
		// A table on a slide comes with a picture of itself.
		if child(e, "image") != nil && child(e, "table") == nil {
			return append([]string{picture(d.optional(e, "desc"))}, d.blocks(e)...)
		}
	case "tracked-changes":
		if len(e.ChildElements()) > 0 {
			d.out.remark = changesRemark
		}
		return nil
	case "annotation":
		d.addComment(e)
		return nil
	case "notes":
		return nil
	}
	return d.blocks(e)
}

func (d *openDocument) paragraph(prefix string, p *etree.Element) []string {
	outer := d.floating
	d.floating = nil
	text := d.inline(p)
	if text != "" {
		text = prefix + text
	}
	lines := append([]string{text}, d.floating...)
	d.floating = outer
	return lines
}

func (d *openDocument) inline(e *etree.Element) string {
	var text styledText
	d.addInline(&text, e, d.lookOf(e, look{}))
	return text.String()
}

func (d *openDocument) addInline(text *styledText, e *etree.Element, shown look) {
	for _, token := range e.Child {
		switch token := token.(type) {
		case *etree.CharData:
			text.add(shown.textStyle, withSymbols(d.spaces.ReplaceAllString(token.Data, " "), shown.font, shown.font))
		case *etree.Element:
			switch token.Tag {
			case "span":
				d.addInline(text, token, d.lookOf(token, shown))
			case "note", "annotation":
				text.add(textStyle{}, d.span(token))
			default:
				text.add(shown.textStyle, d.span(token))
			}
		}
	}
}

func (d *openDocument) span(e *etree.Element) string {
	switch {
	case e.Tag == "s":
		return strings.Repeat(" ", numberIn(attribute(e, "c"), 1, maxColumns))
	case e.Tag == "tab":
		return "\t"
	case e.Tag == "line-break":
		return "\n"
	case e.Tag == "annotation":
		return d.addComment(e)
	case e.Tag == "note":
		mark := "[^" + d.optional(e, "note-citation") + "]"
		d.notes = append(d.notes, mark+": "+strings.TrimSpace(strings.Join(d.blocks(e), "\n")))
		return mark
	case e.Space == "draw":
		d.floating = append(d.floating, d.block(e)...)
		return ""
	case e.Tag == "a":
		return link(d.inline(e), attribute(e, "href"))
	}
	return d.inline(e)
}

func (d *openDocument) optional(e *etree.Element, tag string) string {
	if c := child(e, tag); c != nil {
		return d.inline(c)
	}
	return ""
}

// addComment returns the mark that refers to it.
func (d *openDocument) addComment(e *etree.Element) string {
	text := comment(d.optional(e, "creator"), strings.Join(d.blocks(e), "\n"))
	mark := fmt.Sprintf("[^c%d]", len(d.comments)+1)
	d.comments = append(d.comments, mark+": "+text)
	return mark
}

// outlineStyle stands for the numbering of headings, which no list can name.
const outlineStyle = "\x00outline"

func (d *openDocument) headingMark(heading *etree.Element, level int) string {
	if heading.Parent().Tag == "list-item" || attribute(heading, "is-list-header") == "true" {
		return ""
	}
	counts := append(d.lastCounts[outlineStyle], make([]int, level)...)[:level]
	counts[level-1]++
	d.lastCounts[outlineStyle] = counts
	return listMark(d.listStyles[outlineStyle], counts)
}

// list numbers its items. outer has the counts of the lists around it.
func (d *openDocument) list(list *etree.Element, style string, outer []int) (lines []string) {
	style = cmp.Or(style, attribute(list, "style-name"))
	level := len(outer)
	counts := append(slices.Clone(outer), 0)
	continues := attribute(list, "continue-numbering") == "true" || attribute(list, "continue-list") != ""
	if last := d.lastCounts[style]; len(last) > level && (continues || level > 0) && slices.Equal(last[:level], outer) {
		counts[level] = last[level]
	}
	for _, item := range list.ChildElements() {
		for i, e := range item.ChildElements() {
			if e.Tag == "list" {
				lines = append(lines, d.list(e, style, counts)...)
				continue
			}
			inner := d.block(e)
			if i == 0 && item.Tag == "list-item" && len(inner) > 0 {
				counts[level] = numberIn(attribute(item, "start-value"), counts[level]+1, math.MaxInt32)
				d.lastCounts[style] = slices.Clone(counts)
				if inner[0] != "" {
					inner[0] = strings.Repeat("  ", level) + listMark(d.listStyles[style], counts) + inner[0]
				}
			}
			lines = append(lines, inner...)
		}
	}
	return lines
}

// listMark is what stands before an item, given the counts of its level and those above.
func listMark(style *etree.Element, counts []int) string {
	levelStyle := func(level int) *etree.Element {
		if style == nil {
			return nil
		}
		levels := style.ChildElements()
		if i := slices.IndexFunc(levels, func(e *etree.Element) bool { return attribute(e, "level") == strconv.Itoa(level) }); i >= 0 {
			return levels[i]
		}
		return nil
	}
	own := levelStyle(len(counts))
	if own != nil && own.Tag == "list-level-style-bullet" {
		return "- "
	}
	if attribute(own, "num-format") == "" {
		return ""
	}
	var numbers []string
	for level := len(counts) - numberIn(attribute(own, "display-levels"), 1, len(counts)) + 1; level <= len(counts); level++ {
		start := numberIn(attribute(levelStyle(level), "start-value"), 1, math.MaxInt32)
		numbers = append(numbers, formatNumber(start+max(counts[level-1]-1, 0), attribute(levelStyle(level), "num-format")))
	}
	return attribute(own, "num-prefix") + strings.Join(numbers, ".") + attribute(own, "num-suffix") + " "
}

// table writes out repeated rows and cells only if they hold something: a sheet ends with a million empty ones.
func (d *openDocument) table(table *etree.Element) (lines []string) {
	for _, row := range descendants(table, "table-row") {
		var cells []string
		column := 0
		for _, cell := range row.ChildElements() {
			repeats := numberIn(attribute(cell, "number-columns-repeated"), 1, max(maxColumns-column, 0))
			if text := d.cell(cell); text != "" {
				cells = append(cells, make([]string, column-len(cells))...)
				cells = append(cells, slices.Repeat([]string{text}, repeats)...)
			}
			column += repeats
		}
		line := tableRow(cells)
		repeats := 1
		if line != "" {
			repeats = numberIn(attribute(row, "number-rows-repeated"), 1, maxRows)
		}
		lines = append(lines, slices.Repeat([]string{line}, repeats)...)
	}
	if shapes := child(table, "shapes"); shapes != nil {
		lines = append(lines, d.blocks(shapes)...)
	}
	return lines
}

func (d *openDocument) cell(cell *etree.Element) string {
	comments := len(d.comments)
	text := strings.Join(d.blocks(cell), "\n")
	text = shownNumber(text, attribute(cell, "value"))
	text = cmp.Or(strings.Replace(attribute(cell, "date-value"), "T", " ", 1), text)
	if child(cell, "annotation") != nil {
		text += fmt.Sprintf("[^c%d]", comments+1)
	}
	return text
}

// negativeSign matches "-€7", "€-7", "7-" and "€(7)", but no hyphen or bracket of a unit, as in "7 t (net)".
var negativeSign = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\pZ*[-−]|^\D*[-−]\pZ*\d|\d[-−]\pZ*$|^\D*\([^)]*\d`)
})

// shownNumber is a cell's text, unless that hides the stored number, its sign, or digits behind an exponent.
func shownNumber(text, stored string) string {
	lacksSign := strings.HasPrefix(stored, "-") && !negativeSign().MatchString(text)
	switch {
	case stored == "":
		return text
	case text == "", strings.Contains(text, "E+"):
		return stored
	case lacksSign && strings.ContainsAny(text, "123456789"):
		return "-" + text
	}
	return text
}
