// Package markdowntest makes Markdown that is costly to parse, and checks that a splitter or a renderer handles it in linear memory.
package markdowntest

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
)

// Marker is a word that every text ends with, and that no renderer may lose.
const Marker = "finis"

// fill repeats unit to about size bytes.
func fill(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }

// nest puts a word between as many openings as closings.
func nest(opening, closing string, size int) string {
	depth := size / len(opening+closing)
	return strings.Repeat(opening, depth) + "word" + strings.Repeat(closing, depth)
}

// grow joins line(1), line(2) and so on, up to about size bytes.
func grow(size int, line func(n int) string) string {
	var text strings.Builder
	for n := 1; text.Len() < size; n++ {
		text.WriteString(line(n))
	}
	return text.String()
}

// Costly returns texts of about size bytes, by name. Each makes some step of a naive parser, splitter or renderer quadratic.
func Costly(size int) map[string]string {
	texts := map[string]string{
		"wide table":          fill("|a", size/4) + "\n" + fill("|-", size/4) + "\n" + fill("x\n", size/2),
		"padded table":        fill("|"+strings.Repeat("a", 40), size/8) + "\n" + strings.Repeat("|-", size/8/41) + "\n" + fill(strings.Repeat("|", size/8/41)+"x\n", size),
		"escaped pipes":       "|a|\n|-|\n" + fill("|`\\|`|\n", size),
		"short code blocks":   fill("```\na\n```\n", size),
		"many languages":      grow(size, func(n int) string { return fmt.Sprintf("```l%d\n```\n", n) }),
		"long language":       "```" + fill("l", size/2) + "\n" + fill("code\n", size/2) + "```",
		"unclosed links":      fill("[a](", size),
		"unclosed addresses":  fill("[a](<b", size),
		"nested brackets":     fill("[", 400) + fill("word ", size) + fill("]", 400),
		"nested images":       nest("![", "](a)", size),
		"styled links":        fill("[*a*](https://b.test) ", size),
		"unclosed code spans": fill("\\`` a\n", size),
		"growing code spans":  grow(size/2, func(n int) string { return "a" + strings.Repeat("`", n) }) + fill("\nb", size/2),
		"run of stars":        nest("*", "*", size),
		"run of tildes":       "a" + fill("~", size),
		"nested emphasis":     nest("*a **b ", " b** a*", size),
		"unmatched emphasis":  fill("*a_ ", size),
		"nested quotes":       fill(">", size/2) + fill("a\n", size/2),
		"nested lists":        fill("- ", size/2) + "a" + fill("\n", size/2),
		"indented lists":      grow(size, func(n int) string { return strings.Repeat("  ", n-1) + "- a\n" }),
		"escapes":             fill("&<@a", size),
		"long line":           fill("x", size),
	}
	for name := range texts {
		texts[name] += "\n\n" + Marker
	}
	return texts
}

// Random returns about size bytes in which a few random patterns of marks repeat. A seed gives the same patterns at every size.
func Random(seed uint64, size int) string {
	pieces := []string{
		"a", " ", "\n", "\n\n", "\t", "    ", "*", "**", "_", "~", "`", "```", "\\", "[", "![", "]", "](", ")", "\"", "<", "&", "@",
		"|", "|-", "> ", "- ", "1. ", "# ", "=", "https://a.test",
	}
	r := rand.New(rand.NewPCG(seed, 0))
	patterns := 1 + r.IntN(3)
	var text strings.Builder
	for range patterns {
		var pattern strings.Builder
		for range 1 + r.IntN(5) {
			pattern.WriteString(pieces[r.IntN(len(pieces))])
		}
		text.WriteString(fill(pattern.String(), size/patterns))
	}
	return text.String() + "\n\n" + Marker
}

// Allocated returns the bytes that the process allocates during fn. Call it from a test that is not parallel.
func Allocated(fn func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	fn()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

const (
	checkedSize = 16 << 10
	// A linear renderer needs some hundreds of bytes for each mark, and a splitter renders each part several times.
	renderingPerByte = 4000
	splittingPerByte = 8000
	outputPerByte    = 64
)

// CheckRenderer fails the test if render, given any costly text, allocates or returns too much for its length, or loses its end.
func CheckRenderer(t *testing.T, render func(markdown string) string) {
	t.Helper()
	for name, text := range Costly(checkedSize) {
		check(t, name, text, renderingPerByte, render)
	}
}

// CheckText is CheckRenderer for one text, which must end with the Marker.
func CheckText(t *testing.T, text string, render func(markdown string) string) {
	t.Helper()
	check(t, "the text", text, renderingPerByte, render)
}

// CheckSplitter is CheckRenderer for a channel's split, which renders as it measures. It tries fewer texts, to stay quick.
func CheckSplitter(t *testing.T, split func(markdown string) []string) {
	t.Helper()
	texts := Costly(checkedSize)
	for _, name := range []string{"wide table", "short code blocks", "unclosed links"} {
		check(t, name, texts[name], splittingPerByte, func(markdown string) string { return strings.Join(split(markdown), "") })
	}
}

func check(t *testing.T, name, text string, perByte int, convert func(string) string) {
	t.Helper()
	var output string
	allocated := Allocated(func() { output = convert(text) })
	if allocated > perByte*len(text) {
		t.Errorf("%s: allocated %d times the text, want at most %d", name, allocated/len(text), perByte)
	}
	if len(output) > outputPerByte*len(text) {
		t.Errorf("%s: the output is %d times the text, want at most %d", name, len(output)/len(text), outputPerByte)
	}
	if !strings.Contains(output, Marker) {
		t.Errorf("%s: the end of the text is lost", name)
	}
}
