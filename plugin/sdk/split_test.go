package sdk_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/parley/parley/plugin/sdk"
)

const family = "👩‍👩‍👧"

var units = []func(string) int{sdk.Bytes, sdk.CodePoints, sdk.UTF16}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func repeat(r *rand.Rand, most int, separator string, one func() string) string {
	items := make([]string, 1+r.IntN(most))
	for i := range items {
		items[i] = one()
	}
	return strings.Join(items, separator)
}

// document is well-formed Markdown whose code holds only capitals, and whose prose holds none.
func document(r *rand.Rand) string {
	prose := func() string {
		return repeat(r, 40, " ", func() string {
			return pick(r, "word", "end.", "世界", "é", family, "**bold text**", "`a b`", "[link](https://example.test/a)", strings.Repeat("long", r.IntN(40)+1))
		})
	}
	code := func() string {
		return repeat(r, 20, "\n", func() string {
			return pick(r, "CALL(Ä)", "\tINDENTED", "", "A ``` B", strings.Repeat("WIDE", r.IntN(40)+1))
		})
	}
	return repeat(r, 8, "\n\n", func() string {
		return pick(r, prose, prose,
			func() string { return "# " + prose() },
			func() string { return "- " + prose() + "\n- " + prose() },
			func() string { return "```go\n" + code() + "\n```" },
			func() string { return "~~~go\n" + code() + "\n~~~" },
			func() string { return "> ```go\n> " + strings.ReplaceAll(code(), "\n", "\n> ") + "\n> ```" },
			func() string {
				return "1. step\n\n   ```go\n   " + strings.ReplaceAll(code(), "\n", "\n   ") + "\n   ```"
			},
		)()
	})
}

// substance is what a reader must not lose: all but white space, fences and the marks of a quote.
func substance(markdown string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("`~>", r) {
			return -1
		}
		return r
	}, strings.NewReplacer("`go\n", "", "~go\n", "").Replace(markdown+"\n"))
}

// codeOf returns the content of the Go blocks, as a standard parser reads them, and whether one runs on past the end.
func codeOf(markdown string) (code string, open bool) {
	source := []byte(markdown + "\n\nsentinel")
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if block, ok := n.(*ast.FencedCodeBlock); ok && entering && string(block.Language(source)) == "go" {
			code += string(block.Lines().Value(source))
		}
		return ast.WalkContinue, nil
	})
	return substance(code), strings.Contains(code, "sentinel")
}

func checkLimits(t *testing.T, seed uint64, s sdk.Splitter, parts []string) {
	t.Helper()
	for _, part := range parts {
		if s.Size(part) > s.Limit || !utf8.ValidString(part) || strings.TrimSpace(part) == "" {
			t.Fatalf("seed %d: a part of size %d at the limit %d: %q", seed, s.Size(part), s.Limit, part)
		}
	}
}

func TestSplittingKeepsTheLimitTheTextAndTheFences(t *testing.T) {
	t.Parallel()
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		markdown, s := document(r), sdk.Splitter{Limit: 60 + r.IntN(400), Size: pick(r, units...)}
		parts := s.Split(markdown)
		checkLimits(t, seed, s, parts)
		var whole, code string
		for _, part := range parts {
			inPart, open := codeOf(part)
			if open || strings.Count(part, "\u200d") != 2*strings.Count(part, family) {
				t.Fatalf("seed %d: a fence is open, or an emoji cut: %q", seed, part)
			}
			whole, code = whole+substance(part), code+inPart
		}
		if want, _ := codeOf(markdown); code != want || whole != substance(markdown) {
			t.Fatalf("seed %d: text was lost, or left its code block:\n%q\n%q", seed, markdown, parts)
		}
	}
}

func TestSplittingAnyTextKeepsTheLimitAndItsLetters(t *testing.T) {
	t.Parallel()
	// A fence's language is repeated in each part, so the parts need only hold the letters in order.
	holdsInOrder := func(text, letters string) bool {
		for _, letter := range letters {
			var found bool
			if _, text, found = strings.Cut(text, string(letter)); !found {
				return false
			}
		}
		return true
	}
	for seed := range uint64(1500) {
		r, letters := rand.New(rand.NewPCG(seed, 2)), ""
		markdown := repeat(r, 120, "", func() string {
			if r.IntN(3) == 0 {
				letter := string(rune(0x4e00 + len(letters)))
				letters += letter
				return letter
			}
			return pick(r, "\n", "\n", "\r\n", "\n\n", " ", "    ", "\t", "```", "````", "~~~", "`", "> ", "- ", "1. ", "**", "|", "[", "](", ")", "\xff", "\x00", "🙂", "---")
		})
		s := sdk.Splitter{Limit: 8 + r.IntN(80), Size: pick(r, units...)}
		for _, parts := range [][]string{s.Split(markdown), s.SplitLines(markdown)} {
			checkLimits(t, seed, s, parts)
			if !holdsInOrder(strings.Join(parts, ""), letters) {
				t.Fatalf("seed %d: a letter was lost:\n%q\n%q", seed, markdown, parts)
			}
		}
	}
}

func TestSplitting(t *testing.T) {
	t.Parallel()
	escaped := func(markdown string) int { return len(strings.ReplaceAll(markdown, "&", "&amp;")) }
	for _, c := range []struct {
		sdk.Splitter
		markdown string
		want     []string
	}{
		{sdk.Splitter{Limit: 20}, " \n\t", nil},
		{sdk.Splitter{Limit: 20}, "one two\n\nthree four five six", []string{"one two\n\nthree four", "five six"}},
		{sdk.Splitter{Limit: 20}, "one two three\n\nfour five", []string{"one two three", "four five"}},
		{sdk.Splitter{Limit: 20}, "one two three **a b c d**", []string{"one two three", "**a b c d**"}},
		{sdk.Splitter{Limit: 20}, "```go\nfirst()\nsecond()\n```", []string{"```go\nfirst()\n```", "```go\nsecond()\n```"}},
		{sdk.Splitter{Limit: 3, Size: sdk.UTF16}, "🙂🙂", []string{"🙂", "🙂"}},
		{sdk.Splitter{Limit: 10, Size: escaped}, "&&&", []string{"&&", "&"}},
	} {
		if got := c.Split(c.markdown); !slices.Equal(got, c.want) {
			t.Errorf("%q is split into %q, want %q", c.markdown, got, c.want)
		}
	}
}

func TestRendering(t *testing.T) {
	t.Parallel()
	escape := strings.NewReplacer("<", "&lt;", "&", "&amp;").Replace
	html := sdk.Markup{
		Text: escape, Bold: func(inner string) string { return "<b>" + inner + "</b>" },
		Link: func(inner, url string) string { return fmt.Sprintf("<a href=%q>%s</a>", url, inner) },
	}
	for markdown, want := range map[string]string{
		"**Ops** <ops@example.test> a<b & c": "<b>Ops</b> &lt;ops@example.test> a&lt;b &amp; c",
		"<script>x</script>":                 "&lt;script>x&lt;/script>",
		"[a](https://example.test)":          `<a href="https://example.test">a</a>`,
		"[a](javascript:go)":                 "a (javascript:go)",
		"# Title\n\n3. a\n4. `<`":            "<b>Title</b>\n\n3. a\n4. &lt;",
		"|a|b|\n|-|-|\n|`c\\|d`|e|surplus|":  "a   | b\nc|d | e | surplus",
		"|a|long|\n|-|-|\n|ccc|d|":           "a   | long\nccc | d",
	} {
		if got := html.Render(markdown); got != want {
			t.Errorf("%q is rendered as %q, want %q", markdown, got, want)
		}
	}
}
