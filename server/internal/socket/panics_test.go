package socket_test

import (
	"testing"

	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/servertest"
	"github.com/parley/parley/wire"
)

func TestAPanicFailsOnlyItsOwnEvent(t *testing.T) {
	g := servertest.Start(t, servertest.BrokenChat)
	user := asUser(t, g, "ada")
	plugin, policy := asPlugin(t, g)
	failTwice := func(s *client, event string, payload any, frame string) {
		t.Helper()
		// The second is queued under the same key as the first.
		for range 2 {
			s.ask(event, payload, servertest.Fields{"ok": "false", "code": "internal", "error": servertest.InternalMessage})
			servertest.ExpectFields(t, s.await(wire.EventError).Data, servertest.Fields{"code": "internal", "error": servertest.InternalMessage})
		}
		expect.Contains(t, g.Log.String(), "nil pointer dereference", frame)
	}
	failTwice(user, wire.EventMessage, servertest.Message("notes", "hello"), "(*userSocket).message")
	failTwice(plugin, wire.EventPluginIngress, ingress(policy, "hello"), "(*Client).Ingress")
	failTwice(asDiscordClient(t, g), wire.EventMessage, envelope("hello"), "(*DiscordClient).Receive")
	user.ask(wire.EventUnwatch, servertest.Fields{"conversationId": "notes"}, accepted)
}

func TestAPanicInAHandshakeRefusesIt(t *testing.T) {
	g := servertest.Start(t, func(w *servertest.Wiring) { w.Server.Auth = nil })
	_, err := dial(t, g, servertest.Fields{"token": g.Tokens["ada"]})
	expect.Equal(t, "it is refused", err != nil, true)
	expect.Contains(t, err.Error(), servertest.InternalMessage)
	expect.Contains(t, g.Log.String(), "nil pointer dereference", "acceptUser")
}
