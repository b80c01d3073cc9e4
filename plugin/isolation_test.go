package plugin_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/parley/parley/wire"
)

func TestAChatWithManyThreadsWhoseSendsHangHoldsUpNoOther(t *testing.T) {
	inFakeTime(t, external("one", "", "stuck", "stuck-not"), func(t *testing.T, g *gateway) {
		var hanging atomic.Int32
		c := g.connect("one", func(e wire.Egress) *wire.DeliveryError {
			if e.Route.ResponseTarget.ChannelID != "stuck" {
				return nil
			}
			hanging.Add(1)
			return silence
		})
		// That is more than are sent at once, and more than one read of the outbox returns.
		for n := range 100 {
			id := fmt.Sprint("thread", n)
			in := wire.Ingress{
				CorrelationID: id, NativeMessageID: id, Operation: wire.OpMessageSend, Principal: wire.Principal{ChannelUserID: "ada"},
				Message: wire.Message{Content: id, ThreadID: wire.ThreadID(id)},
			}
			in.Route = c.policy.Route(c.policy.Bindings[0], "stuck", in.Message.ThreadID, false)
			equal(t, "the answer", c.submit(in), nil)
		}
		equal(t, "the answer", c.say("stuck-not", "hello"), nil)
		equal(t, "delivered", c.answered(), "hello")
		equal(t, "sends that hang", hanging.Load(), 16)
	})
}
