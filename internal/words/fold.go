package words

import (
	"iter"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// character is a folded rune, and the bytes that it came from. A ligature gives several with the same place.
type character struct {
	folded     rune
	start, end int
}

// ignored are the accents of Latin, Greek and Cyrillic, the optional vowels of Hebrew and Arabic, the soft hyphen, and variation
// selectors. Other marks, such as those of kana and Devanagari, make a different letter.
var ignored = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x00ad, Hi: 0x00ad, Stride: 1},
	{Lo: 0x0300, Hi: 0x036f, Stride: 1},
	{Lo: 0x0591, Hi: 0x05bd, Stride: 1},
	{Lo: 0x05c1, Hi: 0x05c2, Stride: 1},
	{Lo: 0x064b, Hi: 0x065f, Stride: 1},
	{Lo: 0xfe00, Hi: 0xfe0f, Stride: 1},
}}

// Unicode does not take these letters apart, but people type them without their strokes.
var plainLetters = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ħ", "h", "ı", "i", "æ", "ae", "œ", "oe")

var caseFolder = cases.Fold()

func characters(text string) iter.Seq[character] {
	return func(yield func(character) bool) {
		for start, end := 0, 0; start < len(text); start = end {
			end = start + 1
			if text[start] < utf8.RuneSelf && (end == len(text) || text[end] < utf8.RuneSelf) {
				if !yield(character{unicode.ToLower(rune(text[start])), start, end}) {
					return
				}
				continue
			}
			end = start + max(1, norm.NFKC.NextBoundaryInString(text[start:], true))
			for _, r := range foldCached(text[start:end]) {
				if !yield(character{r, start, end}) {
					return
				}
			}
		}
	}
}

// foldedRunes has what fold gave for each rune of the Basic Multilingual Plane that has been met without marks.
var foldedRunes [1 << 16]atomic.Pointer[string]

func foldCached(cluster string) string {
	r, size := utf8.DecodeRuneInString(cluster)
	if size < len(cluster) || int(r) >= len(foldedRunes) {
		return fold(cluster)
	}
	if known := foldedRunes[r].Load(); known != nil {
		return *known
	}
	// A copy, so that the table does not keep the whole text alive.
	folded := strings.Clone(fold(cluster))
	foldedRunes[r].Store(&folded)
	return folded
}

// fold takes one character with its marks.
func fold(cluster string) string {
	if r, _ := utf8.DecodeRuneInString(cluster); unicode.Is(unicode.So, r) {
		// Spelled out, a sign such as ™ would join the word before it.
		return " "
	}
	apart := caseFolder.String(norm.NFKD.String(cluster))
	bare := strings.Map(func(r rune) rune {
		if unicode.Is(ignored, r) {
			return -1
		}
		return r
	}, apart)
	return norm.NFC.String(plainLetters.Replace(bare))
}
