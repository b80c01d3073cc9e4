package socket

import (
	"context"
	"encoding/json"

	"github.com/parley/parley/plugin"
	"github.com/parley/parley/server/socketio"
	"github.com/parley/parley/wire"
)

// discordSocket serves a Discord compatibility client, whose every event is a signed envelope.
type discordSocket struct {
	memoryShare
	conn   *conn
	client *plugin.DiscordClient
}

var discordOperations = map[string]wire.Operation{
	wire.EventMessage:        wire.OpMessageSend,
	wire.EventDiscordApprove: wire.OpApprovalCreate,
	wire.EventDiscordStop:    wire.OpSessionStop,
}

func (e *Events) acceptDiscordClient(serviceToken string) (socketio.Handler, error) {
	client, err := e.deps.Channels.DiscordClient(serviceToken)
	conn := e.newConn("discord client")
	return &discordSocket{conn: conn, memoryShare: conn.memoryShare, client: client}, err
}

func (d *discordSocket) Open(socket *socketio.Socket) {
	d.conn.socket = socket
	d.client.Attach(socket)
}

func (*discordSocket) Close() {}

func (d *discordSocket) Event(name string, args []json.RawMessage, ack socketio.Ack) {
	var envelope wire.DiscordEnvelope
	err := decodeArgs(args, &envelope)
	op, known := discordOperations[name]
	if !known {
		err = unknownEvent(name)
	}
	c := call{conn: d.conn, event: name, args: args, ack: ack, conversation: envelope.Payload.ConversationID}
	if err != nil {
		c.refuse(err)
		return
	}
	c.enqueue(c.conversation, func(ctx context.Context) error {
		reply, err := d.client.Receive(ctx, op, envelope)
		if err == nil {
			c.accept(reply)
		}
		return err
	})
}
