// Package words turns a text into the terms by which it is indexed and searched, so that every database finds the same.
//
// Guarantees:
//   - Case, accents and compatibility forms (NFKC) make no difference, and English words are stemmed as SQLite's porter tokenizer does.
//   - A script that is written without spaces, such as Chinese or Japanese, gives each character and each pair of neighbours.
//   - A term is at most MaxTermBytes of letters, digits and combining marks, none of them ASCII upper case. Between quotes it is safe
//     in an FTS5 or tsquery expression.
//   - Time is linear in the length of the text.
//
// Indexes store terms, so a change to what a text gives needs a migration that empties them.
package words

import (
	"iter"
	"unicode"
	"unicode/utf8"

	porter "github.com/blevesearch/go-porterstemmer"
)

// MaxTermBytes is where a longer word is cut.
const MaxTermBytes = 64

// Token is a term, and the bytes of the text that it stands for.
type Token struct {
	Term       string
	Start, End int
}

// Terms lists the terms under which a text is indexed, in order and with repeats. For what is searched for, use Query.
func Terms(text string) (terms []string) {
	for token := range Tokens(text) {
		terms = append(terms, token.Term)
	}
	return terms
}

// Tokens is Terms with each term's place. Start never falls, and the tokens of unspaced scripts overlap.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		var w word
		// before is the previous character, if that was of an unspaced script.
		var before Token
		for c := range characters(text) {
			kind := kindOf(c.folded)
			if kind == spaced || (kind == mark && len(w.runes) > 0) {
				w.add(c)
				before = Token{}
				continue
			}
			if len(w.runes) > 0 && !yield(w.take()) {
				return
			}
			if kind != unspaced {
				before = Token{}
				continue
			}
			single := Token{string(c.folded), c.start, c.end}
			if before.Term != "" && !yield(Token{before.Term + single.Term, before.Start, c.end}) {
				return
			}
			if !yield(single) {
				return
			}
			before = single
		}
		if len(w.runes) > 0 {
			yield(w.take())
		}
	}
}

// word collects the characters between two separators.
type word struct {
	runes             []rune
	bytes, start, end int
}

func (w *word) add(c character) {
	if len(w.runes) == 0 {
		w.start = c.start
	}
	w.end = c.end
	w.bytes += utf8.RuneLen(c.folded)
	if w.bytes <= MaxTermBytes {
		w.runes = append(w.runes, c.folded)
	}
}

func (w *word) take() Token {
	token := Token{string(porter.StemWithoutLowerCasing(w.runes)), w.start, w.end}
	w.runes, w.bytes = w.runes[:0], 0
	return token
}

type kind int

const (
	separator kind = iota
	spaced
	unspaced
	// A mark belongs to the word before it.
	mark
)

// Korean has spaces, but joins particles to its words.
var unspacedScripts = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai}

func kindOf(r rune) kind {
	const longVowel = 'ー'
	switch {
	case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
		return spaced
	case r < utf8.RuneSelf, !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
		return separator
	case r == longVowel, unicode.In(r, unspacedScripts...):
		return unspaced
	case unicode.IsMark(r):
		return mark
	default:
		return spaced
	}
}
