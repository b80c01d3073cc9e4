package passage_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/parley/parley/internal/passage"
	"github.com/parley/parley/internal/testing/expect"
)

func TestPlaces(t *testing.T) {
	for _, c := range []struct {
		name, text string
		format     passage.Format
		want       string
	}{
		{"headings", "intro\n# A\na\n## B ##\nb\n### C\nc\n## D\nd\n", passage.Markdown, "line 1|A|A > B|A > B > C|A > D"},
		{"a heading with no text", "# A\n\n## B\nb\n", passage.Markdown, "A > B"},
		{"underlined", "A\n===\na\n\nB\n---\nb\n\n---\n\n- item\n---\n", passage.Markdown, "A|A > B"},
		{"code", "# A\n```sh\n# one\n~~~\n# two\n```\n    # three\n1. ```\n   # four\n   ```\n#five\n# B\nb", passage.Markdown, "A|B"},
		{"inline code", "# A\n```a``` b\n# B\nb", passage.Markdown, "A|B"},
		{"a comment", "# A\na\n<!--\n# no\n-->\n# C#\nb", passage.Markdown, "A|C#"},
		{"front matter", "---\n# note\ntitle: \"T\"\ntags: x\n---\nt\n# A\na\n", passage.Markdown, "T|T > A"},
		{"a title that is repeated", "---\ntitle: T\n---\n# T\na\n", passage.Markdown, "T|T"},
		{"markup", "# **A** [b](http://c) `d` {#e}\na", passage.Markdown, "A b d"},
		{"HTML", "a\n# B\nb\n", passage.Converted, "|B"},
		{"plain text", "# a\nb\n", passage.Plain, "lines 1-2"},
		{"pages", "[Page 1 of 2]\n# a\n[Comments]\nb\n\\[Page 9 of 9]\n[Page 2 of 2]\nc\n", passage.Extracted, "page 1|page 2"},
		{"sheets", "[Sheet \"Q1\", hidden]\n| a |\n[Sheet \"Q2\"]\n| b |\n", passage.Extracted, "sheet Q1|sheet Q2"},
		{"Word", "a\n# A\nb\n[Footnotes]\nc\n", passage.Extracted, "|A|footnotes"},
	} {
		var places []string
		for _, p := range passage.Split(c.text, c.format) {
			places = append(places, p.Place)
		}
		expect.Equal(t, c.name, strings.Join(places, "|"), c.want)
	}
}

func TestAPassageInATableHasItsColumns(t *testing.T) {
	columns := func(text string, format passage.Format) (all []string) {
		for _, p := range passage.Split(text, format) {
			all = append(all, p.Columns)
		}
		return all
	}
	expect.Equal(t, "CSV", columns("sep=,\nMenu,\nitem,price\n"+strings.Repeat("tea,2\n", 600), passage.Table), []string{"", "item,price", "item,price"})
	sheets := "[Sheet \"A\"]\n| item |\n" + strings.Repeat("| tea |\n", 300) + "[Sheet \"B\"]\n| name |\n" + strings.Repeat("| Ada |\n", 300)
	expect.Equal(t, "sheets", columns(sheets, passage.Extracted), []string{"", "| item |", "", "| name |"})
}

func FuzzPassagesMakeUpTheText(f *testing.F) {
	for _, unit := range []string{"a", "語", "word ", "# h\n", "A line.\n", "---\n", "a\n=\n", "[Page 1 of 1]\n", "```\n", "\n"} {
		f.Add(strings.Repeat(unit, 2000))
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		for _, format := range []passage.Format{passage.Table, passage.Markdown, passage.Extracted} {
			var joined strings.Builder
			for _, p := range passage.Split(text, format) {
				if p.Offset != joined.Len() || p.Text == "" || len(p.Text) > passage.MaxBytes || !utf8.ValidString(p.Text) {
					t.Fatalf("after %d bytes came %+v", joined.Len(), p)
				}
				joined.WriteString(p.Text)
			}
			if joined.String() != text {
				t.Fatal("the passages are not the text")
			}
		}
	})
}
