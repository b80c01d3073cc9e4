package document

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

const (
	listLevels = 9
	// maxStyleDepth ends a chain of styles that is a circle.
	maxStyleDepth = 16
)

// wordLists works out the numbers of lists, headings and notes. Word stores none, though the text refers to them: "see clause 4.2".
type wordLists struct {
	styles, lists, definitions map[string]*etree.Element
	// counts holds the items so far on each level. Lists with one definition count on from each other.
	counts map[*etree.Element]*[listLevels]int
	// begun holds the lists that have had an item.
	begun map[*etree.Element]bool
	// notes has the number of each note, by its kind and ID.
	notes map[string]map[string]int
}

func newWordLists(p *officePackage, related relations) *wordLists {
	index := func(kind, tag, key string) map[string]*etree.Element {
		found := map[string]*etree.Element{}
		for _, part := range related.ofType(kind) {
			for _, e := range p.xml(part).SelectElements(tag) {
				found[attribute(e, key)] = e
			}
		}
		return found
	}
	return &wordLists{
		styles: index("styles", "style", "styleId"), lists: index("numbering", "num", "numId"), definitions: index("numbering", "abstractNum", "abstractNumId"),
		counts: map[*etree.Element]*[listLevels]int{}, begun: map[*etree.Element]bool{},
		notes: map[string]map[string]int{"footnote": {}, "endnote": {}, "comment": {}},
	}
}

// noteMark numbers the footnotes, the endnotes and the comments in the order in which they are first met.
func (w *wordLists) noteMark(kind, id string) string {
	numbers := w.notes[kind]
	if numbers[id] == 0 {
		numbers[id] = len(numbers) + 1
	}
	return "[^" + map[string]string{"endnote": "e", "comment": "c"}[kind] + strconv.Itoa(numbers[id]) + "]"
}

// property looks in a paragraph's own properties, and then in its styles.
func (w *wordLists) property(properties *etree.Element, path ...string) string {
	value := attribute(child(properties, path...), "val")
	style := w.styles[attribute(child(properties, "pStyle"), "val")]
	for depth := 0; value == "" && style != nil && depth < maxStyleDepth; depth++ {
		value = attribute(child(child(style, "pPr"), path...), "val")
		style = w.styles[attribute(child(style, "basedOn"), "val")]
	}
	return value
}

// prefix counts a paragraph, and returns what stands before its text.
func (w *wordLists) prefix(properties *etree.Element) string {
	level := numberIn(w.property(properties, "numPr", "ilvl"), 0, listLevels-1)
	mark := w.mark(w.lists[w.property(properties, "numPr", "numId")], level)
	if outline := numberIn(w.property(properties, "outlineLvl"), listLevels, listLevels); outline < listLevels {
		return strings.Repeat("#", outline+1) + " " + mark
	}
	if mark == "" {
		return ""
	}
	return strings.Repeat("  ", level) + mark
}

func (w *wordLists) mark(list *etree.Element, level int) string {
	definition := w.definitions[attribute(child(list, "abstractNumId"), "val")]
	if definition == nil {
		return ""
	}
	if w.counts[definition] == nil {
		w.counts[definition] = new([listLevels]int)
	}
	counts := w.counts[definition]
	if !w.begun[list] && child(atLevel(list, "lvlOverride", level), "startOverride") != nil {
		counts[level] = 0
	}
	w.begun[list] = true
	counts[level]++
	clear(counts[level+1:])

	setting := func(level int, tag string) string {
		return attribute(cmp.Or(child(atLevel(list, "lvlOverride", level), "lvl", tag), child(atLevel(definition, "lvl", level), tag)), "val")
	}
	if setting(level, "numFmt") == "bullet" {
		return "- "
	}
	mark := setting(level, "lvlText")
	for l := range level + 1 {
		start := cmp.Or(attribute(child(atLevel(list, "lvlOverride", l), "startOverride"), "val"), setting(l, "start"))
		number := numberIn(start, 1, math.MaxInt32) + max(counts[l]-1, 0)
		mark = strings.ReplaceAll(mark, "%"+strconv.Itoa(l+1), formatNumber(number, setting(l, "numFmt")))
	}
	if mark == "" {
		return ""
	}
	return mark + " "
}

func atLevel(e *etree.Element, tag string, level int) *etree.Element {
	for _, c := range e.SelectElements(tag) {
		if attribute(c, "ilvl") == strconv.Itoa(level) {
			return c
		}
	}
	return nil
}

// formatNumber knows the names that Word and OpenDocument have for a list's formats.
func formatNumber(n int, format string) string {
	const maxRoman = 3999
	if n < 1 || n > maxRoman {
		return strconv.Itoa(n)
	}
	switch format {
	case "none":
		return ""
	case "lowerLetter", "a":
		return strings.Repeat(string(rune('a'+(n-1)%26)), (n-1)/26+1)
	case "upperLetter", "A":
		return strings.ToUpper(formatNumber(n, "a"))
	case "lowerRoman", "i":
		return strings.ToLower(formatNumber(n, "I"))
	case "upperRoman", "I":
		digit := func(d int, one, five, ten string) string {
			return strings.NewReplacer("I", one, "V", five, "X", ten).Replace([]string{"", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"}[d%10])
		}
		return digit(n/1000, "M", "", "") + digit(n/100, "C", "D", "M") + digit(n/10, "X", "L", "C") + digit(n, "I", "V", "X")
	}
	return strconv.Itoa(n)
}
