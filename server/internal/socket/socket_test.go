package socket_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/parley/parley/internal/sioclient"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/servertest"
	"github.com/parley/parley/wire"
)

func TestAHandshakeNeedsACredential(t *testing.T) {
	g := servertest.Start(t)
	for name, c := range map[string]struct {
		credential any
		code       string
	}{
		"none":                    {servertest.Fields{}, "unauthorized"},
		"a forged token":          {servertest.Fields{"token": "forged"}, "unauthorized"},
		"a token that is no text": {map[string]int{"token": 1}, "unauthorized"},
		"a wrong login key":       {wire.PluginAuth{Channel: "outside", LoginKey: "forged"}, "unauthorized"},
		"another channel's token": {servertest.Fields{"discordServiceToken": servertest.ServiceToken}, "unauthorized"},
		"another protocol":        {wire.PluginAuth{Channel: "outside", LoginKey: channelKeys.Login, Manifest: wire.Manifest{Protocol: 2}}, "unsupported_protocol"},
	} {
		_, err := dial(t, g, c.credential)
		refusal, refused := errors.AsType[*sioclient.ConnectError](err)
		expect.Equal(t, name+" is refused", refused, true, err)
		expect.Equal(t, "the code for "+name, refusal.Code, c.code)
	}
}

func TestASocketHasOnlyTheEventsOfItsKind(t *testing.T) {
	g := servertest.Start(t)
	user := asUser(t, g, "admin")
	plugin, policy := asPlugin(t, g)
	user.ask(wire.EventPluginIngress, ingress(policy, "hi"), refusedAs("invalid_request"))
	user.ask(wire.EventDiscordStop, envelope("/stop"), refusedAs("invalid_request"))
	plugin.ask(wire.EventMessage, servertest.Message("notes", "hi"), refusedAs("invalid_request"))
	asDiscordClient(t, g).ask(wire.EventWatch, `{"conversationId":"notes"}`, refusedAs("invalid_request"))
}

func TestARefusalComesAsAnEventAndInTheAcknowledgement(t *testing.T) {
	g := servertest.Start(t)
	for _, c := range []struct{ as, event, payload, code string }{
		{"ada", wire.EventMessage, `{"conversationId":"notes","content":1}`, "invalid_request"},
		{"ada", wire.EventSetThinking, `{"conversationId":"notes","level":"nonsense"}`, "invalid_request"},
		{"ada", wire.EventCommandExecute, `{"conversationId":"notes","command":"nonsense"}`, "invalid_request"},
		{"reader", wire.EventMessage, servertest.Message("notes", "hi"), "forbidden"},
	} {
		s := asUser(t, g, c.as)
		s.ask(c.event, c.payload, refusedAs(c.code))
		servertest.ExpectFields(t, s.await(wire.EventError).Data, servertest.Fields{"code": c.code, "conversationId": "notes"})
	}
}

func TestASocketsMessagesAreAnsweredInOrder(t *testing.T) {
	g := servertest.Start(t)
	s := asUser(t, g, "ada")
	expect.Equal(t, "events up to the manifest", len(s.until(wire.EventCommandsManifest)), 1)
	for i := range 10 {
		expect.NoError(t, s.Emit(wire.EventMessage, json.RawMessage(servertest.Message("notes", fmt.Sprint(i)))))
	}
	expect.Equal(t, "events up to the first acknowledgement", len(s.until(wire.EventMessageAck)), 1)
	for i := range 10 {
		servertest.ExpectTurn(t, s.until(wire.EventAgentEnd), fmt.Sprint(i))
	}
	s.ask(wire.EventMessage, servertest.Message("notes", "0"), servertest.Fields{"ok": "true", "duplicate": "true"})
}

func TestASecondSocketResumesWatchesAndUnwatches(t *testing.T) {
	g := servertest.Start(t)
	sender, watcher := asUser(t, g, "ada"), asUser(t, g, "reader")
	say := func(content string) (cursor string) {
		sender.ask(wire.EventMessage, servertest.Message("notes", content), accepted)
		return sender.await(wire.EventAgentEnd).Get("cursor")
	}
	cursor := say("seen")
	say("missed")
	watcher.ask(wire.EventWatch, servertest.Fields{"conversationId": "notes", "cursor": cursor}, accepted)
	servertest.ExpectTurn(t, watcher.until(wire.EventAgentEnd), "missed")
	say("live")
	servertest.ExpectTurn(t, watcher.until(wire.EventAgentEnd), "live")

	watcher.ask(wire.EventUnwatch, servertest.Fields{"conversationId": "notes"}, accepted)
	say("unwatched")
	g.AnnounceReload()
	expect.Equal(t, "events up to the reload", len(watcher.until(wire.EventSystemReload)), 1)
}

func TestARevokedTokenEndsItsSocket(t *testing.T) {
	g := servertest.Start(t)
	s := asUser(t, g, "ada")
	s.await(wire.EventCommandsManifest)
	servertest.Must(g.Accounts.RevokeToken(t.Context(), g.Tokens["ada"]))
	expect.Equal(t, "the code", s.await(wire.EventError).Get("code"), "unauthorized")
	<-s.Done()
	expect.Equal(t, "the reason", s.Err(), sioclient.ErrDisconnected)
}

func TestAPluginsMessageIsAnsweredThroughItsSocket(t *testing.T) {
	g := servertest.Start(t)
	s, policy := asPlugin(t, g)
	forged := ingress(policy, "forged")
	forged.Signature = ingress(policy, "other").Signature
	s.ask(wire.EventPluginIngress, forged, refusedAs("invalid_signature"))
	s.ask(wire.EventPluginIngress, ingress(policy, "hello"), accepted)
	expect.Contains(t, s.await(wire.EventPluginEgress).Get("message.content"), "You said: ", "hello")

	expect.NoError(t, s.Emit(wire.EventPluginStateSet, servertest.Fields{"key": "cursor", "value": "7"}))
	s.ask(wire.EventPluginStateGet, servertest.Fields{"key": "cursor"}, servertest.Fields{"ok": "true", "value": "7"})
}

func TestADiscordClientIsAcknowledgedBeforeItIsAnswered(t *testing.T) {
	g := servertest.Start(t)
	s := asDiscordClient(t, g)
	s.ask(wire.EventMessage, envelope("hello"), accepted)
	events := s.until(wire.EventAgentEnd)
	expect.Equal(t, "the first event", events[0].Name, wire.EventMessageAck)
	expect.Contains(t, servertest.TextOf(events), "You said: ", "hello")
}

func TestASocketWithTooMuchWaitingIsRefused(t *testing.T) {
	g := servertest.Start(t, servertest.BrokenChat)
	s := asUser(t, g, "ada")
	s.await(wire.EventCommandsManifest)
	// The message panics, and is then stuck writing that to the log, with all else of its conversation behind it.
	unblock := g.Log.Block()
	defer unblock()
	expect.NoError(t, s.Emit(wire.EventMessage, json.RawMessage(servertest.Message("stuck", "hello"))))
	other := servertest.Fields{"conversationId": "other"}
	s.ask(wire.EventUnwatch, other, accepted)

	const padding, limit = 60_000, 32 << 20
	large := servertest.Fields{"conversationId": "stuck", "padding": strings.Repeat("a", padding)}
	for range limit/padding + 1 {
		expect.NoError(t, s.Emit(wire.EventUnwatch, large))
	}
	s.ask(wire.EventUnwatch, other, servertest.Fields{
		"code": "overloaded", "error": "this socket is at the limit of 10000 events or 33554432 bytes waiting: await their acknowledgements",
	})
}
