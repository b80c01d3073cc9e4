//go:build peers && linux

package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/harness"
)

// TestFullMemory times the turns of someone whose memory is full, with an agent that has a memory and with one that has none.
func TestFullMemory(t *testing.T) {
	compare(t, side{"Parley", func(t *testing.T) figures {
		s := startParley(t, `agents = [{ id = "remembers", model = "fake/small", system = "Answer briefly.", builtin = ["memory"] }]`)
		api, c := s.API(s.tokens[0]), s.connect(t, 1)[0]
		for i := range 50 {
			api.Post("/api/me/memories", map[string]string{"text": fmt.Sprint(i, strings.Repeat(" fact", 23))}).OK()
		}
		turnWith := func(agent string) float64 {
			var conversation string
			return medianTime(t, func(i int) error {
				if i%turnsInConversation == 0 {
					conversation = harness.Decode[struct{ ID string }](api.Post("/api/conversations", map[string]string{"agentId": agent})).ID
				}
				return c.turn(conversation)
			})
		}
		before, with, after := turnWith("assistant"), turnWith("remembers"), turnWith("assistant")
		return figures{"time added by a full memory, ms": with - (before+after)/2}
	}})
}
