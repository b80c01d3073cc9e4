package exchange

import (
	"testing"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/testing/expect"
)

func TestTaggedReasoningIsThinkingHoweverItIsSplit(t *testing.T) {
	for content, want := range map[string][2]string{
		"<think>a < b</think>\n\nYes.":          {"a < b", "Yes."},
		"\n <thinking>é</thinking>Yes.":         {"é", "Yes."},
		"◁think▷hm◁/think▷ Yes.":                {"hm", "Yes."},
		"[THINK]a[/THINK]<think>b</think> Yes.": {"ab", "Yes."},
		"<think></think>":                       {"", ""},
		"<think>never closed </thi":             {"never closed </thi", ""},
		"  <thinker> is a tag":                  {"", "  <thinker> is a tag"},
		"Write <think>this</think>.":            {"", "Write <think>this</think>."},
		"<think>a</think>Use </think>.":         {"a", "Use </think>."},
		"<":                                     {"", "<"},
	} {
		runes := []rune(content)
		for size := 1; size <= len(runes); size++ {
			var got [2]string
			splitter := thinkSplitter{emit: func(d provider.Delta) error {
				got[map[bool]int{true: 0, false: 1}[d.Thinking]] += string(d.Text)
				return nil
			}}
			for at := 0; at < len(runes); at += size {
				expect.NoError(t, splitter.write([]byte(string(runes[at:min(at+size, len(runes))]))))
			}
			expect.NoError(t, splitter.flush())
			expect.Equal(t, content, got, want, "in pieces of", size)
		}
	}
}
