package socket

import (
	"context"
	"sync"

	"github.com/parley/parley/chat"
	"github.com/parley/parley/internal/keyedqueue"
	"github.com/parley/parley/server/internal/payload"
	"github.com/parley/parley/server/socketio"
	"github.com/parley/parley/wire"
)

// These bound one socket's unanswered events.
const (
	maxWaitingEvents = 10_000
	maxWaitingBytes  = 32 << 20
)

// maxReplays is how many stored replies one socket's watches hold in memory at once.
const maxReplays = 4

var errTooManyEvents = wire.Errorf(wire.CodeOverloaded,
	"this socket is at the limit of %d events or %d bytes waiting: await their acknowledgements", maxWaitingEvents, maxWaitingBytes)

// conn is what the handlers of all kinds of socket share. It is a chat.SharedSink.
type conn struct {
	explain func(err error, doing string) *wire.Error
	// socket is nil until the handler's Open.
	socket      *socketio.Socket
	calls       keyedqueue.Queue[string]
	replaySlots chan struct{}
	memoryShare
}

// newConn charges the socket's memory to owner.
func (e *Events) newConn(owner string) *conn {
	return &conn{
		explain: e.deps.Explain, memoryShare: memoryShare{chat: e.deps.Chat, owner: owner},
		calls:       keyedqueue.Queue[string]{Limits: keyedqueue.Limits{Jobs: maxWaitingEvents, Bytes: maxWaitingBytes}},
		replaySlots: make(chan struct{}, maxReplays),
	}
}

// Send leaves a closed socket to be noticed through the handler's Close.
func (c *conn) Send(event wire.Event) {
	buffer := frameBuffers.Get().(*[]byte)
	*buffer = payload.AppendEvent((*buffer)[:0], event)
	_ = c.socket.EmitRaw(event.EventName(), *buffer)
	frameBuffers.Put(buffer)
}

var frameBuffers = sync.Pool{New: func() any { return new([]byte) }}

var _ chat.SharedSink = (*conn)(nil)

func (c *conn) ReplaySlots() chan struct{} { return c.replaySlots }

func (c *conn) Backlogged() bool { return c.socket.Backlogged() }

func (c *conn) WaitWritable(ctx context.Context) error { return c.socket.WaitWritable(ctx) }
