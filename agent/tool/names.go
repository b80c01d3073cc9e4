package tool

import (
	"cmp"
	"strconv"
	"strings"
)

// Providers limit a tool's name to this length, and to the characters that nameRune keeps.
const maxName = 64

func nameRune(r rune) rune {
	if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
		return r
	}
	return '_'
}

// assignNames keeps a tool's own name unless two sources use it.
func assignNames(offers []Offer) {
	uses, taken := map[string]int{}, map[string]bool{}
	for _, o := range offers {
		uses[o.Ref.Tool]++
	}
	for i, o := range offers {
		wanted := cmp.Or(o.Ref.Tool, "tool")
		if uses[wanted] > 1 {
			wanted = o.Ref.Server + "__" + wanted
		}
		wanted = strings.Map(nameRune, wanted)
		if first := wanted[0]; first == '-' || '0' <= first && first <= '9' {
			// Gemini refuses a name that starts so.
			wanted = "_" + wanted
		}
		name := wanted[:min(len(wanted), maxName)]
		for n := 2; taken[name]; n++ {
			suffix := "_" + strconv.Itoa(n)
			name = wanted[:min(len(wanted), maxName-len(suffix))] + suffix
		}
		offers[i].Name = name
		taken[name] = true
	}
}
