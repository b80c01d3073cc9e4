package words

import (
	"unicode"
	"unicode/utf8"
)

// Query lists the distinct terms to search for. They are those of Terms, without the single characters that only spell part of a word.
// A Han or Hangul character may be a word, so it always counts. A text that has the pair as well matches more terms, and ranks higher.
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

// partsOfWords tells, by where they start, which kana and Thai characters are in a pair.
func partsOfWords(text string) map[int]bool {
	parts := map[int]bool{}
	var before character
	for c := range characters(text) {
		if kindOf(before.folded) == unspaced && kindOf(c.folded) == unspaced {
			parts[before.start] = !mayBeWord(before.folded)
			parts[c.start] = !mayBeWord(c.folded)
		}
		before = c
	}
	return parts
}

func mayBeWord(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hangul) }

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
