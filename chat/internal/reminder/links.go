package reminder

import (
	"regexp"
	"strings"

	"github.com/parley/parley/chat/internal/text"
)

var (
	// wordWithURL splits a word into a URL and what stands around it. A "!" before a link would make it an image.
	wordWithURL = regexp.MustCompile(`^((?:.*?[^!])??)((?i:https?)://[^<>]+?)([>"'.,;:!?]*)$`)
	// markup matches what Markdown could act on within a line. An underscore after a letter or a digit opens nothing.
	markup = regexp.MustCompile("[\\\\`*~<>\\[\\]]|(?:^|[^\\pL\\pN])_|&#?\\w+;")

	escapeDestination = strings.NewReplacer(`\`, `%5C`, "`", "%60", "&", "&amp;")
)

// plainWithLinks is text.PlainLine for a text whose URLs must work. A backslash in a bare URL would become part of it.
// The form <URL> is of no use, since chats show its brackets.
func plainWithLinks(typed string) string {
	words := strings.Fields(typed)
	for i, word := range words {
		switch parts := wordWithURL.FindStringSubmatch(word); {
		case parts == nil:
			words[i] = plain(word)
		case markup.MatchString(word):
			before, url, after := parts[1], parts[2], parts[3]
			words[i] = plain(before) + "[" + plain(url) + "](<" + escapeDestination.Replace(url) + ">)" + plain(after)
		}
	}
	return strings.Join(words, " ")
}

func plain(typed string) string { return strings.ReplaceAll(text.PlainLine(typed), "&", `\&`) }
