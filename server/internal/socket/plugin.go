package socket

import (
	"context"
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/plugin"
	"github.com/parley/parley/server/internal/payload"
	"github.com/parley/parley/server/socketio"
	"github.com/parley/parley/wire"
)

// pluginSocket serves a channel plugin.
type pluginSocket struct {
	memoryShare
	conn   *conn
	client *plugin.Client
}

func (e *Events) acceptPlugin(auth json.RawMessage) (socketio.Handler, error) {
	var shown wire.PluginAuth
	// The manifest of another version may have any shape, and its plugin must still be told why it is refused.
	if err := payload.Decode(auth, &shown); err != nil && shown.Manifest.Protocol == wire.ProtocolVersion {
		return nil, err
	}
	client, err := e.deps.Channels.Login(shown)
	conn := e.newConn("channel " + shown.Channel)
	return &pluginSocket{conn: conn, memoryShare: conn.memoryShare, client: client}, err
}

func (p *pluginSocket) Open(socket *socketio.Socket) {
	p.conn.socket = socket
	p.client.Attach(socket)
}

func (*pluginSocket) Close() {}

// Event keeps the order of one conversation's messages, of all that touches the state, and of each other kind of event.
func (p *pluginSocket) Event(name string, args []json.RawMessage, ack socketio.Ack) {
	c := call{conn: p.conn, event: name, args: args, ack: ack}
	client := p.client
	switch name {
	case wire.EventPluginIngress:
		servePlugin(c, client.Ingress, func(in wire.SignedIngress) string {
			return name + gjson.Get(in.Payload, "ingress.route.conversationId").Str
		})
	case wire.EventPluginProgress:
		servePlugin(c, client.Progress, func(p wire.Progress) string { return name + p.MessageID })
	case wire.EventPluginPreview:
		servePlugin(c, client.Preview, func(p wire.Preview) string { return name + string(p.TurnID) })
	case wire.EventPluginStateGet:
		servePlugin(c, client.State, stateKey)
	case wire.EventPluginStateSet:
		servePlugin(c, client.SetState, stateKey)
	case wire.EventPluginStateKeys:
		servePlugin(c, client.StateKeys, stateKey)
	case wire.EventPluginHealth:
		servePlugin(c, client.Health, nil)
	case wire.EventPluginRefused:
		servePlugin(c, client.Refused, nil)
	case wire.EventPluginUndelivered:
		servePlugin(c, client.Undelivered, nil)
	case wire.EventPluginAlias:
		servePlugin(c, client.Alias, nil)
	default:
		c.refuse(unknownEvent(name))
	}
}

func stateKey(wire.StateEntry) string { return "state" }

// servePlugin queues handle under the key that keyOf gives the request, or under the event's name if keyOf is nil.
func servePlugin[Request, Reply any](c call, handle func(context.Context, Request) (Reply, error), keyOf func(Request) string) {
	var request Request
	if err := decodeArgs(c.args, &request); err != nil {
		c.refuse(err)
		return
	}
	key := c.event
	if keyOf != nil {
		key = keyOf(request)
	}
	c.enqueue(key, func(ctx context.Context) error {
		reply, err := handle(ctx, request)
		if err == nil {
			c.answer(reply)
		}
		return err
	})
}
