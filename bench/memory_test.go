//go:build peers && linux

package bench

import (
	"fmt"
	"strings"
	"testing"
)

// TestMemory times the turns of someone whose memory is full, beside those of an agent that has none.
func TestMemory(t *testing.T) {
	with := func(name, builtin string) side {
		return side{name, func(t *testing.T) figures {
			s := startParley(t, fmt.Sprintf(`agents = [{ id = "measured", model = "mock/m", builtin = %s }]`, builtin))
			c := s.connect(t, 1)[0]
			for i := range 50 {
				s.API(c.token).Post("/api/me/memories", map[string]string{"text": fmt.Sprint(i, strings.Repeat(" fact", 23))}).OK()
			}
			return figures{"a turn, ms": medianTime(t, func(i int) error { return c.turn(fmt.Sprint("c", i/turnsInConversation)) })}
		}}
	}
	compare(t, with("memory", `["memory"]`), with("none", `[]`))
}
