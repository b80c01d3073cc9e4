package reminder_test

import (
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
)

func TestLinksWorkAndTheRestStaysText(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		ada := g.Direct("irc", "ada")
		for typed, want := range map[string]string{
			"join https://ex.com/a_b?x=1&y=2#c, *now*": `join https://ex.com/a_b?x=1&y=2#c, \*now\*`,
			"R&amp;D":                 `R\&amp;D`,
			"https://ex.com/_a_?x&y.": `[https://ex.com/\_a\_?x\&y](<https://ex.com/_a_?x&amp;y>).`,
			"<https://ex.com>":        `\<[https://ex.com](<https://ex.com>)\>`,
			"!https://ex.com/*":       `!https://ex.com/\*`,
		} {
			setIn(t, g, ada, `{"text":"`+typed+`","in":"5s"}`)
			chattest.Pass(5 * time.Second)
			expect.Equal(t, typed, ada.Hear(), "Reminder: "+want)
		}
	})
}
