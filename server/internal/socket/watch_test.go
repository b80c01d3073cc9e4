package socket_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/servertest"
	"github.com/parley/parley/server/internal/socket"
	"github.com/parley/parley/server/socketio"
	"github.com/parley/parley/wire"
)

// slowChat holds back the watch that a message starts.
type slowChat struct {
	*chat.Service
	asked, proceed chan struct{}
}

func (c slowChat) Watch(ctx context.Context, req chat.WatchRequest, to chat.Sink) (*chat.Watch, error) {
	close(c.asked)
	<-c.proceed
	return c.Service.Watch(ctx, req, to)
}

// startSlow returns a gateway, and a second way into it whose sockets use a slowChat.
func startSlow(t *testing.T) (g, slowGateway *servertest.Gateway, slow slowChat) {
	var wiring *servertest.Wiring
	g = servertest.Start(t, func(w *servertest.Wiring) { wiring = w })
	slow = slowChat{wiring.Server.Chat, make(chan struct{}), make(chan struct{})}
	events := socket.New(socket.Deps{
		Auth: wiring.Server.Auth, Chat: slow, Logger: wiring.Server.Logger,
		AuditRefused: func(context.Context, auth.Subject, string, string, error) {},
		Explain:      func(err error, _ string) *wire.Error { return wire.Errorf(wire.CodeInternal, "%v", err) },
	})
	sockets := socketio.New(socketio.Options{Logger: wiring.Server.Logger, Capture: func(*http.Request) any { return auth.Credential{} }})
	sockets.Handle(wire.Namespace, events.Accept)
	listener := httptest.NewServer(sockets)
	t.Cleanup(listener.Close)
	return g, &servertest.Gateway{URL: listener.URL, Tokens: g.Tokens}, slow
}

// A message with no conversationId is queued apart from the events that name its conversation.
func TestAMessageIsAcknowledgedOnlyOnceItHasItsWatch(t *testing.T) {
	g, slowGateway, slow := startSlow(t)
	message := servertest.Fields{"content": "once", "clientMessageId": "m1"}
	first := asUser(t, g, "ada")
	first.ask(wire.EventMessage, message, accepted)
	ack := first.await(wire.EventMessageAck)
	name := ack.Get("conversationId")
	first.await(wire.EventAgentEnd)

	second := asUser(t, slowGateway, "ada")
	second.await(wire.EventCommandsManifest)
	expect.NoError(t, second.Emit(wire.EventMessage, message))
	<-slow.asked
	second.ask(wire.EventWatch, servertest.Fields{"conversationId": name, "cursor": ack.Get("cursor")}, accepted)
	resumed := second.until(wire.EventAgentEnd)
	expect.Equal(t, "the first event while the message has no watch", resumed[0].Name, wire.AgentStart{}.EventName())
	servertest.ExpectTurn(t, resumed, "once")

	close(slow.proceed)
	expect.Equal(t, "the acknowledgement's duplicate", second.await(wire.EventMessageAck).Get("duplicate"), "true")
	second.ask(wire.EventMessage, servertest.Message(name, "twice"), accepted)
	servertest.ExpectTurn(t, second.until(wire.EventAgentEnd), "twice")
}
