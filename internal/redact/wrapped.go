package redact

import (
	"regexp"
	"slices"
	"strings"
)

// shortestWrapped is the shortest secret that a page's layout may be expected to break.
const shortestWrapped = 12

// Wrapped is String for the text of a document, in which a configured secret may run over the end of a line.
func (r *Redactor) Wrapped(text string) string {
	if broken := r.broken(); broken != nil {
		text = broken.ReplaceAllLiteralString(text, Mask)
	}
	return r.String(text)
}

// brokenPattern matches each long secret with a line break at any place. It is nil if there is none, or too much of them.
func brokenPattern(secrets []string) *regexp.Regexp {
	const lineBreak = `(?:-?[ \t]*[\r\n]+[ \t]*)?`
	var patterns []string
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) }) {
		if len(secret) < shortestWrapped {
			continue
		}
		var letters []string
		for _, letter := range secret {
			letters = append(letters, regexp.QuoteMeta(string(letter)))
		}
		patterns = append(patterns, strings.Join(letters, lineBreak))
	}
	if patterns == nil {
		return nil
	}
	broken, _ := regexp.Compile(strings.Join(patterns, "|")) // Its parts are quoted, so only its size can be refused.
	return broken
}
