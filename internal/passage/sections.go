package passage

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A longer line is no heading, and a longer heading is cited by its start.
const maxHeadingLine, maxHeadingRunes = 1000, 100

type patterns struct{ atx, fence, notParagraph, title, link, decoration, numbered, sheet, part *regexp.Regexp }

var syntax = sync.OnceValue(func() patterns {
	return patterns{
		atx:          regexp.MustCompile(`^ {0,3}(#{1,6})[\pZ\t]+(.*?)(?:[ \t]+#+)?$`),
		fence:        regexp.MustCompile("^[ \t]*(?:[-*+] +|\\d+[.)] +)?(?:(```+)[^`]*|(~~~+).*)$"),
		notParagraph: regexp.MustCompile(`^(?: {4}|\t| {0,3}(?:[>|<]|[-*+] |\d+[.)] ))`),
		title:        regexp.MustCompile(`(?mi)^title[ \t]*[:=][ \t]*["']?(.*?)["']?[ \t]*$`),
		link:         regexp.MustCompile(`!?\[([^\]]*)\]\([^)]*\)`),
		decoration:   regexp.MustCompile("\\*+|`+|\\{#[^}]*\\}|</?a\\b[^>]*>"),
		numbered:     regexp.MustCompile(`^\[((?:Page|Slide) \d+) of \d+.*\]$`),
		sheet:        regexp.MustCompile(`^\[Sheet "(.*)".*\]$`),
		part:         regexp.MustCompile(`^\[(Header|Footer|Footnotes|Endnotes|Comments)\]$`),
	}
})

// outline finds a text's sections line by line. A Markdown parser would need many times the text's size, and more than linear time.
type outline struct {
	sections []section
	// headings are those in force, by level. Level 0 is the title in the front matter.
	headings [7]string
	// fence opened the block of code that the line is in, if any.
	fence     string
	inComment bool
	// paragraph is the line above, if a line of = or - would make a heading of it.
	paragraph  string
	afterBreak bool
	// paged says that labels, and not headings, divide the text.
	paged bool
}

func sectionsOf(text string, format Format) []section {
	o := outline{sections: []section{{}}, afterBreak: true}
	if format == Plain || format == Table {
		return o.sections
	}
	at := 0
	if format == Markdown {
		at = o.readFrontMatter(text)
	}
	for line := range strings.Lines(text[at:]) {
		if format == Extracted {
			o.readExtracted(line, at)
		} else {
			o.readMarkdown(line, at)
		}
		at += len(line)
	}
	return o.sections
}

// readFrontMatter returns its length.
func (o *outline) readFrontMatter(text string) (length int) {
	first, rest, _ := strings.Cut(text, "\n")
	mark := strings.TrimSpace(first)
	if (mark != "---" && mark != "+++") || strings.HasPrefix(rest, "\n") {
		return 0
	}
	length = len(first) + 1
	for line := range strings.Lines(rest) {
		length += len(line)
		if strings.TrimSpace(line) != mark {
			continue
		}
		if title := syntax().title.FindStringSubmatch(text[:length]); title != nil {
			o.startHeading(0, title[1], 0, 0)
		}
		return length
	}
	return 0
}

func (o *outline) readMarkdown(line string, at int) {
	above, afterBreak := o.paragraph, o.afterBreak
	o.paragraph, o.afterBreak = "", true
	bare := strings.TrimSpace(line)
	switch {
	case o.fence != "":
		if strings.HasPrefix(bare, o.fence) && strings.Trim(bare, o.fence[:1]) == "" {
			o.fence = ""
		}
	case o.inComment || strings.HasPrefix(bare, "<!--"):
		o.inComment = !strings.Contains(bare, "-->")
	case bare == "":
	case len(line) > maxHeadingLine:
		o.afterBreak = false
	case o.readFence(line), o.readHashes(line, at):
	case above != "" && strings.Trim(bare, "=") == "":
		o.startHeading(1, above, at-len(above), at+len(line))
	case above != "" && strings.Trim(bare, "-") == "":
		o.startHeading(2, above, at-len(above), at+len(line))
	case strings.Trim(bare, "-") == "":
	default:
		o.afterBreak = false
		if afterBreak && !syntax().notParagraph.MatchString(line) {
			o.paragraph = line
		}
	}
}

func (o *outline) readFence(line string) bool {
	if !strings.ContainsAny(line, "`~") {
		return false
	}
	if match := syntax().fence.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
		o.fence = cmp.Or(match[1], match[2])
	}
	return o.fence != ""
}

// readHashes reads a heading such as "## Leave".
func (o *outline) readHashes(line string, at int) bool {
	if !strings.Contains(line, "#") {
		return false
	}
	match := syntax().atx.FindStringSubmatch(strings.TrimRight(line, " \t\n"))
	if match != nil {
		o.startHeading(len(match[1]), match[2], at, at+len(line))
	}
	return match != nil
}

func (o *outline) readExtracted(line string, at int) {
	if len(line) > maxHeadingLine {
		return
	}
	if !strings.HasPrefix(line, "[") {
		if !o.paged {
			o.readHashes(line, at)
		}
		return
	}
	label := strings.TrimSpace(line)
	s := section{start: at, body: at + len(line)}
	if match := syntax().numbered.FindStringSubmatch(label); match != nil {
		o.paged = true
		s.place = strings.ToLower(match[1])
	} else if match := syntax().sheet.FindStringSubmatch(label); match != nil {
		o.paged = true
		s.heading = plainHeading(match[1])
		s.place = "sheet " + s.heading
	} else if match := syntax().part.FindStringSubmatch(label); match != nil && !o.paged {
		s.place = strings.ToLower(match[1])
	}
	if s.place != "" {
		o.sections = append(o.sections, s)
	}
}

func (o *outline) startHeading(level int, text string, start, body int) {
	clear(o.headings[level:])
	o.headings[level] = plainHeading(text)
	trail := slices.DeleteFunc(slices.Clone(o.headings[:]), func(h string) bool { return h == "" })
	place := strings.Join(slices.Compact(trail), " > ")
	o.sections = append(o.sections, section{start: start, body: body, place: place, heading: place})
}

// plainHeading is a heading as its reader sees it.
func plainHeading(text string) string {
	text = syntax().link.ReplaceAllString(text, "$1")
	text = syntax().decoration.ReplaceAllString(text, "")
	return fmt.Sprintf("%.*s", maxHeadingRunes, strings.Join(strings.Fields(text), " "))
}
