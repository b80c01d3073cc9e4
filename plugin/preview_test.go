package plugin_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/parley/parley/wire"
)

func TestAPreviewWithNoIDIsAnsweredAndForgetsNothing(t *testing.T) {
	inFakeTime(t, external("one", "", "lobby"), func(t *testing.T, g *gateway) {
		c := g.loginWith("one", wire.Capabilities{Streaming: true})
		var tries []wire.Egress
		c.refuse = func(e wire.Egress) *wire.DeliveryError {
			tries = append(tries, e)
			if len(tries) > 1 {
				return nil
			}
			for _, id := range []string{"the preview", ""} {
				_, err := c.Preview(t.Context(), wire.Preview{TurnID: e.TurnID, PreviewID: id})
				equal(t, "the answer to "+id, err, nil)
			}
			return &wire.DeliveryError{Code: wire.DeliveryFailed}
		}
		c.Attach(c)
		synctest.Wait()
		equal(t, "the answer", c.say("lobby", "hello"), nil)
		pass(time.Minute)
		equal(t, "the preview of the second try", tries[1].PreviewID, "the preview")
	})
}
