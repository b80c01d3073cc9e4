// Package passage cuts a document's text into the pieces that a search finds and cites.
//
// Guarantees:
//   - The passages of a text, joined in order, are that text.
//   - A passage has at most MaxBytes, and lies under one heading, or on one page, slide or sheet.
//   - The time taken is in proportion to the text's length.
package passage

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// MaxBytes is about 250 words of English.
const MaxBytes = 1500

const maxColumnsRunes = 300

// Format says how a text marks its parts.
type Format int

// The formats.
const (
	Plain Format = iota
	// Table is text whose first line names its columns, such as CSV.
	Table
	Markdown
	// Converted is Markdown that was made from HTML, whose lines are not the file's.
	Converted
	// Extracted is what package document makes of a PDF or an office file.
	Extracted
)

// Passage is a stretch of a text.
type Passage struct {
	// Offset is where it starts, in bytes.
	Offset int
	Text   string
	// Place is what to cite: "Leave > Parental leave", "page 3" or "lines 10-42".
	Place string
	// Heading has the words of Place that the author wrote, if any.
	Heading string
	// Columns is the first row of the table in the middle of which it starts, if any.
	Columns string
}

// section starts at an offset, and ends where the next one starts.
type section struct {
	start int
	// body is the offset after its heading or label.
	body           int
	place, heading string
}

// Split takes UTF-8 whose lines end in "\n".
func Split(text string, format Format) (passages []Passage) {
	sections := sectionsOf(text, format)
	start, line := 0, 1
	columns := ""
	for i, s := range sections {
		end := len(text)
		if i+1 < len(sections) {
			end = sections[i+1].start
			// A heading with nothing under it goes with what follows.
			if strings.TrimSpace(text[s.body:end]) == "" && end-start < MaxBytes/2 {
				continue
			}
		}
		for start < end {
			piece := firstPiece(text[start:end])
			p := Passage{Offset: start, Text: piece, Place: s.place, Heading: s.heading}
			if format == Table || strings.HasPrefix(piece, "|") {
				p.Columns = columns
			}
			columns = columnsAfter(piece, columns, format)
			if p.Place == "" && format != Extracted && format != Converted {
				p.Place = lineRange(line, piece)
			}
			passages = append(passages, p)
			start += len(piece)
			line += strings.Count(piece, "\n")
		}
	}
	return passages
}

// columnsAfter returns the first row of the table in which a piece ends, given that of the table in which it starts.
func columnsAfter(piece, columns string, format Format) string {
	for line := range strings.Lines(piece) {
		if format != Table && !strings.HasPrefix(line, "|") {
			columns = ""
		} else if columns == "" && isRow(line) {
			columns = fmt.Sprintf("%.*s", maxColumnsRunes, strings.TrimSpace(line))
		}
	}
	return columns
}

// isRow is false for a title above a table, and for the line that names its separator to Excel.
func isRow(line string) bool {
	return strings.ContainsAny(strings.TrimRight(line, ",;\t\n"), ",;\t|") && !strings.HasPrefix(line, "sep=")
}

func lineRange(first int, piece string) string {
	last := first + strings.Count(strings.TrimRight(piece, "\n"), "\n")
	if last == first {
		return fmt.Sprint("line ", first)
	}
	return fmt.Sprintf("lines %d-%d", first, last)
}

// breaks are where a passage may end, best first.
var breaks = []string{"\n\n", ".\n", "\n", ". ", "。", " "}

func firstPiece(text string) string {
	if len(text) <= MaxBytes {
		return text
	}
	// What is left over should be long enough to make sense alone.
	limit := min(MaxBytes, len(text)-MaxBytes/4)
	for _, mark := range breaks {
		if at := strings.LastIndex(text[:limit], mark); at > MaxBytes/3 {
			return text[:at+len(mark)]
		}
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}
