package words

import (
	"unicode"
	"unicode/utf8"
)

// longestCompound is the most Han characters in a row that are taken for one word. More are a sentence.
const longestCompound = 4

// Query lists the distinct terms to search for. They are those of Terms, without the single characters that are only part of a word:
// 東京 does not find 京都. A character counts if it stands alone, or is Han and may be a word of a sentence.
func Query(text string) (terms []string) {
	partOfWord := partsOfWords(text)
	seen := map[string]bool{}
	for token := range Tokens(text) {
		if seen[token.Term] || (partOfWord[token.Start] && utf8.RuneCountInString(token.Term) == 1) {
			continue
		}
		seen[token.Term] = true
		terms = append(terms, token.Term)
	}
	return terms
}

// partsOfWords tells, by where they start, which characters of unspaced scripts are no words by themselves.
func partsOfWords(text string) map[int]bool {
	parts := map[int]bool{}
	var run []character
	for c := range characters(text + " ") {
		if kindOf(c.folded) == unspaced {
			run = append(run, c)
			continue
		}
		for len(run) > 1 {
			run = markParts(run, parts)
		}
		run = nil
	}
	return parts
}

// markParts notes the parts among the first characters of a run, and returns the rest.
func markParts(run []character, parts map[int]bool) []character {
	han := 0
	for han < len(run) && unicode.Is(unicode.Han, run[han].folded) {
		han++
	}
	end := han
	for end < len(run) && !unicode.Is(unicode.Han, run[end].folded) {
		end++
	}
	for i, c := range run[:end] {
		parts[c.start] = i >= han || (han > 1 && han <= longestCompound)
	}
	return run[end:]
}

// Span is a stretch of a text, in bytes.
type Span struct{ Start, End int }

// Find lists, in order, the first limit places at which a text has any of the terms. Places that touch are joined.
func Find(text string, terms []string, limit int) (spans []Span) {
	wanted := make(map[string]bool, len(terms))
	for _, term := range terms {
		wanted[term] = true
	}
	for token := range Tokens(text) {
		last := len(spans) - 1
		switch {
		case !wanted[token.Term]:
		case last >= 0 && token.Start <= spans[last].End:
			spans[last].End = max(spans[last].End, token.End)
		case len(spans) == limit:
			return spans
		default:
			spans = append(spans, Span{token.Start, token.End})
		}
	}
	return spans
}
