package slack

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/slack-go/slack/slackutilsx"

	"github.com/parley/parley/plugin/sdk"
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	bareURL = lazyPattern(`https?://(?:[^\s<>()|]|\([^\s<>()|]*\))*(?:[^\s<>()|.,;:!?'"]|\([^\s<>()|]*\))`)
	// styled also matches code, references and doubled marks, so that no style is found inside them.
	styled = lazyPattern("(?s)```.+?```|`[^`\n]+`" + `|<[^<>]+>|\*\*+|~~+|\B\*[^*\s](?:[^*\n]*[^*\s])?\*\B|\B~[^~\s](?:[^~\n]*[^~\s])?~\B`)
	// reference is a link, or a mention of a person, a channel or a group.
	reference = lazyPattern(`<[^<>]+>`)
)

// escape disarms every mention and link, since each begins with "<".
var escape = slackutilsx.EscapeMessage

func around(mark string) func(string) string {
	return func(inner string) string { return mark + inner + mark }
}

// toMrkdwn is never blank for a text that is not, since Slack refuses an empty message.
func toMrkdwn(markdown string) string {
	return cmp.Or(strings.TrimSpace(sdk.Markup{
		Text: linkURLs, Bold: around("*"), Italic: around("_"), Strike: around("~"), Link: link,
		Code: func(raw string) string { return "`" + escape(raw) + "`" },
		// Slack would show a language as the first line, and would end the block at any three backticks.
		CodeBlock: func(_, raw string) string {
			return "```\n" + strings.ReplaceAll(escape(raw), "```", "`\u200b`\u200b`\u200b") + "\n```"
		},
		Heading: func(_ int, inner string) string {
			if inner == "" || strings.Contains(inner, "*") {
				return inner
			}
			return "*" + inner + "*"
		},
	}.Render(markdown)), escape(markdown))
}

func splitter() sdk.Splitter {
	return sdk.Splitter{Limit: textLimit, Size: func(markdown string) int { return len(toMrkdwn(markdown)) }}
}

// linkURLs does what Slack leaves undone once it is told not to look for names.
func linkURLs(raw string) string {
	var text strings.Builder
	at := 0
	for _, url := range bareURL().FindAllStringIndex(raw, -1) {
		text.WriteString(escape(raw[at:url[0]]) + "<" + escape(raw[url[0]:url[1]]) + ">")
		at = url[1]
	}
	return text.String() + escape(raw[at:])
}

var (
	labelCleaner = strings.NewReplacer("<", "", ">", "", "\n", " ")
	urlEscaper   = strings.NewReplacer("|", "%7C", " ", "%20")
)

func link(inner, url string) string {
	return "<" + escape(urlEscaper.Replace(url)) + "|" + labelCleaner.Replace(inner) + ">"
}

func toMarkdown(mrkdwn string) string {
	text := reference().ReplaceAllStringFunc(restyle(mrkdwn), spellOut)
	return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text)
}

func restyle(mrkdwn string) string {
	var text strings.Builder
	at := 0
	for _, span := range styled().FindAllStringIndex(mrkdwn, -1) {
		text.WriteString(mrkdwn[at:span[0]])
		found := mrkdwn[span[0]:span[1]]
		mark := mrkdwn[span[0] : span[0]+1]
		at = span[1]
		switch {
		case strings.HasPrefix(found, "```"):
			// Markdown wants each fence on a line of its own.
			found = "```\n" + strings.Trim(found[3:len(found)-3], "\n") + "\n```"
			if span[0] > 0 && mrkdwn[span[0]-1] != '\n' {
				found = "\n" + found
			}
			if at < len(mrkdwn) && mrkdwn[at] != '\n' {
				found += "\n"
			}
		case (mark == "*" || mark == "~") && found[1] != found[0]:
			found = mark + mark + restyle(found[1:len(found)-1]) + mark + mark
		}
		text.WriteString(found)
	}
	return text.String() + mrkdwn[at:]
}

func spellOut(found string) string {
	target, label, _ := strings.Cut(found[1:len(found)-1], "|")
	switch {
	case strings.HasPrefix(target, "@"), strings.HasPrefix(target, "#"):
		return target[:1] + cmp.Or(label, target[1:])
	case strings.HasPrefix(target, "!"):
		return cmp.Or(label, "@"+target[1:])
	case label == "":
		return target
	case target == label, target == "http://"+label, target == "mailto:"+label, target == "tel:"+label:
		// Slack made the link out of what was typed.
		return label
	}
	return "[" + label + "](" + target + ")"
}
