package socket

import (
	"context"
	"encoding/json"

	"github.com/parley/parley/internal/panics"
	"github.com/parley/parley/server/internal/payload"
	"github.com/parley/parley/server/socketio"
	"github.com/parley/parley/wire"
)

// callMemory is what a call that waits takes beside its arguments.
const callMemory = 512

// call is one event from a client, which is answered once.
type call struct {
	conn  *conn
	event string
	args  []json.RawMessage
	// ack is nil if the client wants no acknowledgement.
	ack socketio.Ack
	// conversation is what the payload names, if anything.
	conversation string
}

// enqueue runs work behind the socket's earlier calls with the same key, and refuses the call if work fails or panics.
// The work goes on if the socket closes, so that a client may emit and leave.
func (c call) enqueue(key string, work func(context.Context) error) {
	size := 0
	for _, arg := range c.args {
		size += len(arg)
	}
	release, err := c.conn.holdForEvent(payload.Queued, size+callMemory)
	if err != nil {
		c.refuse(err)
		return
	}
	err = c.conn.calls.Add(key, size, func() {
		defer release()
		err := panics.Catch(func() error { return c.run(work) })
		if err != nil {
			c.refuse(err)
		}
	})
	if err != nil {
		release()
		c.refuse(errTooManyEvents)
	}
}

func (c call) run(work func(context.Context) error) error {
	memory := 0
	for _, arg := range c.args {
		memory += payload.Memory(arg)
	}
	release, err := c.conn.holdForEvent(payload.Working, memory)
	if err != nil {
		return err
	}
	defer release()
	return work(context.Background())
}

func (c call) accept(reply wire.Reply) {
	reply.OK = true
	c.answer(reply)
}

// refuse tells the client of err twice: as an error event, and in the acknowledgement.
func (c call) refuse(err error) {
	told := c.conn.explain(err, c.event)
	if len(c.conversation) > 4*wire.MaxPlatformID {
		c.conversation = ""
	}
	c.conn.Send(wire.ErrorEvent{ConversationID: c.conversation, Error: told.Message, Code: told.Code})
	c.answer(wire.Reply{Code: told.Code, Error: told.Message, ConversationID: c.conversation})
}

func (c call) answer(reply any) {
	if c.ack != nil {
		c.ack(reply)
	}
}

// decodeArgs reads an event's first argument.
func decodeArgs(args []json.RawMessage, into any) error {
	if len(args) == 0 {
		return wire.Errorf(wire.CodeInvalidRequest, "this event needs a payload")
	}
	return payload.Decode(args[0], into)
}

func unknownEvent(name string) error {
	return wire.Errorf(wire.CodeInvalidRequest, "this socket has no event %.64q", name)
}
