package redact

import "regexp"

// maxPlaceholder is the longest placeholder, and so how much of a key a Stream holds back before it decides.
const maxPlaceholder = 64

const (
	word      = `(?:[a-z]+\d{0,3}[a-z]*|[A-Z]+\d{0,3}[A-Z]*|[a-z]*(?:[A-Z][a-z]{2,})+|\d{1,10})`
	separator = `[-_.\s]`
)

var (
	onlyWords = regexp.MustCompile(`^` + separator + `*` + word + `(?:` + separator + `+` + word + `)*` + separator + `*$`)
	telltale  = regexp.MustCompile(`(?i)your|example|placeholder|replace|insert|change.?me|xxxx|[-_]here|(?-i:_(TOKEN|KEY)(_|\.?$))`)
)

// isPlaceholder recognises what documentation writes in place of a key, such as YOUR_TOKEN_HERE.
// It wants two signs, since a random key may have either one by chance.
func isPlaceholder(text []byte) bool {
	return len(text) <= maxPlaceholder && telltale.Match(text) && onlyWords.Match(text)
}

// body returns the run of a shape's alphabet behind its prefix, or enough of it to be too long for a placeholder.
func (p *pattern) body(text []byte) []byte {
	text = text[min(len(p.prefix), len(text)):]
	n := 0
	for n < len(text) && n <= maxPlaceholder && p.alphabet[text[n]] {
		n++
	}
	return text[:n]
}

// needsMore reports whether text, which fits the pattern, ends too soon to tell a secret from other text.
func (p *pattern) needsMore(text []byte) bool {
	if len(text) < p.length() {
		return true
	}
	if p.alphabet == nil {
		return false
	}
	n := len(p.body(text))
	return n <= maxPlaceholder && len(p.prefix)+n == len(text)
}
