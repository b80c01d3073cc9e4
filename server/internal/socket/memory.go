package socket

import (
	"context"

	"github.com/parley/parley/server/internal/payload"
)

// memoryShare is what all sockets and requests of one user or channel have of the memory budget. It is a socketio.MemoryHolder.
type memoryShare struct {
	chat  Chat
	owner string
}

func (m memoryShare) HoldForReading(ctx context.Context, bytes int) (release func(), err error) {
	return m.chat.HoldMemory(ctx, payload.Transferring.Of(m.owner), bytes)
}

func (m memoryShare) HoldForAttachments(ctx context.Context, bytes int) (release func(), err error) {
	return m.chat.HoldMemory(ctx, payload.Assembling.Of(m.owner), bytes)
}

// holdForEvent does not end with the socket, so that a client may emit and leave.
func (m memoryShare) holdForEvent(stage payload.Stage, bytes int) (release func(), err error) {
	return m.chat.HoldMemory(context.Background(), stage.Of(m.owner), bytes)
}
