// Package clip shortens text for a reader. Except in a title, it shows that the text was shortened.
package clip

import (
	"fmt"
	"unicode/utf8"
)

// noteBytes is room for any Note.
const noteBytes = 32

// Middle cuts text to at most limit bytes, or to the note alone, and keeps its start and its end.
func Middle(text string, limit int) string {
	from, to := Gap(text, limit)
	if from == to {
		return text
	}
	return text[:from] + Note(to-from) + text[to:]
}

// Gap is the stretch that Middle leaves out. It is empty if the text fits.
func Gap(text string, limit int) (from, to int) {
	if len(text) <= max(limit, noteBytes) {
		return 0, 0
	}
	keep := max(limit-noteBytes, 0)
	from, to = keep-keep/4, len(text)-keep/4
	for from > 0 && !utf8.RuneStart(text[from]) {
		from--
	}
	for to < len(text) && !utf8.RuneStart(text[to]) {
		to++
	}
	return from, to
}

// Note stands on a line of its own, in place of so many bytes.
func Note(bytes int) string { return fmt.Sprintf("\n[... %d bytes cut ...]\n", bytes) }
