package text

import "strings"

// PlainLine turns a text into one line of Markdown that shows it as it was typed.
func PlainLine(typed string) string {
	var out strings.Builder
	for _, r := range strings.Join(strings.Fields(typed), " ") {
		if strings.ContainsRune("\\`*_~|[]<>#", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
