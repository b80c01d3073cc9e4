package telegram

import (
	"html"
	"regexp"
	"strings"
	"sync"

	"github.com/parley/parley/plugin/sdk"
)

const (
	// textLimit counts UTF-16 units once the markup is parsed, and rawLimit bytes before that.
	textLimit = 4096
	rawLimit  = 32768
)

// urlOrMention matches URLs only to pass over them. An @ at the end may be completed by the markup that follows.
var urlOrMention = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`https?://\S+|\B@(?:\w+|$)`) })

// withoutPings rewrites each @name, which would notify that person.
func withoutPings(text string, disarm func(mention string) string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return urlOrMention().ReplaceAllStringFunc(text, func(match string) string {
		if match[0] != '@' {
			return match
		}
		return disarm(match)
	})
}

func tag(name string) func(string) string {
	return func(inner string) string { return "<" + name + ">" + inner + "</" + name + ">" }
}

func untag(name, inner string) string {
	return strings.ReplaceAll(strings.ReplaceAll(inner, "<"+name+">", ""), "</"+name+">", "")
}

// toHTML renders Markdown in the Bot API's HTML, in which a link holds no code and a quote no quote.
func toHTML(markdown string) string {
	return sdk.Markup{
		Text: literalHTML, Bold: tag("b"), Italic: tag("i"), Strike: tag("s"),
		Code: func(raw string) string { return tag("code")(html.EscapeString(raw)) },
		CodeBlock: func(language, raw string) string {
			if language == "" {
				return tag("pre")(html.EscapeString(raw))
			}
			return `<pre><code class="language-` + html.EscapeString(language) + `">` + html.EscapeString(raw) + "</code></pre>"
		},
		Link: func(inner, url string) string {
			return `<a href="` + html.EscapeString(url) + `">` + untag("code", inner) + "</a>"
		},
		Quote: func(inner string) string { return tag("blockquote")(untag("blockquote", inner)) },
	}.Render(markdown)
}

func literalHTML(text string) string { return withoutPings(html.EscapeString(text), tag("code")) }

// literalPlain has no code to put a name in, so it breaks the name with an invisible word joiner.
func literalPlain(text string) string {
	return withoutPings(text, func(mention string) string { return "@\u2060" + mention[1:] })
}

// style is how the text of one kind of content is written: with markup, and without if Telegram refuses that.
type style struct{ html, plain func(string) string }

func literalStyle() style { return style{literalHTML, literalPlain} }

func markdownStyle() style {
	return style{toHTML, func(markdown string) string { return literalPlain(sdk.PlainText(markdown)) }}
}

// forText is the literal style for markup with nothing in it, which would be an empty message. It also returns the plain form.
func (s style) forText(text string) (_ style, plain string) {
	plain = s.plain(text)
	if strings.TrimSpace(plain) == "" {
		return literalStyle(), literalPlain(text)
	}
	return s, plain
}

// split makes parts that fit in either form.
func (s style) split(text string) []string {
	return sdk.Splitter{Limit: textLimit, Size: func(part string) int {
		s, plain := s.forText(part)
		size := sdk.UTF16(plain)
		if size > textLimit {
			return size
		}
		return max(size, len(s.html(part))*textLimit/rawLimit+1)
	}}.Split(text)
}
