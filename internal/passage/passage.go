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

// Format says how a text marks its parts.
type Format int

// The formats.
const (
	Plain Format = iota
	Markdown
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
			if p.Place == "" && format != Extracted {
				p.Place = lineRange(line, piece)
			}
			passages = append(passages, p)
			start += len(piece)
			line += strings.Count(piece, "\n")
		}
	}
	return passages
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
