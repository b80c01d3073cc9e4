// Package watch streams a conversation to those who follow it, live or from a cursor.
//
// Guarantees:
//   - A Watch delivers each attempt as one start, its parts in order, and one end, however it is resumed.
//   - A cursor means the same on every node, and still holds once the reply is stored.
//   - A slow or broken sink delays and harms nobody else.
//   - What the bus loses is repaired from the database within seconds, at no cost for a conversation in which nothing happens.
//   - A user is shown another's turn only if they may read the conversation when that turn begins.
package watch

import (
	"context"
	"log/slog"
	"math"
	"slices"
	"sync"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/chat/internal/conversation"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// Sink is where a Watch's events go.
type Sink interface {
	// Send must not block, nor call back into the Watch.
	Send(wire.Event)
	// Backlogged asks the Watch to pause until WaitWritable returns.
	Backlogged() bool
	// WaitWritable returns nil once the sink can take more. An error closes the Watch.
	WaitWritable(ctx context.Context) error
}

// Request says what to watch.
type Request struct {
	ConversationID wire.ConversationID
	// Name is what the events call the conversation.
	Name string
	// Cursor resumes after an event. Without one the watch starts with turn FromSeq, or else with the turn in progress.
	Cursor  string
	FromSeq int64
	// UntilSeq ends the watch after that turn, unless it is 0.
	UntilSeq int64
	// Reader makes it a user's watch. They also get the users' messages, except those marked as Sent,
	// and their right to read is checked before each turn that they did not send.
	Reader wire.UserID
}

// Readers says whether a user may still read a conversation.
type Readers interface {
	CheckTurnReadable(ctx context.Context, reader wire.UserID, id wire.ConversationID, prompt store.Message) error
}

// Store is what this package reads of a store.Store.
type Store interface {
	Activity(ctx context.Context, since store.ActivityMark) (store.Activity, error)
	Progress(ctx context.Context, ids ...wire.ConversationID) ([]store.Progress, error)
	Reply(ctx context.Context, id wire.ConversationID, seq int64) (store.Message, error)
	Prompt(ctx context.Context, id wire.ConversationID, seq int64) (store.Message, error)
	Grip(ctx context.Context, id wire.ConversationID, seq int64) (store.Grip, error)
}

// Hub holds a node's watches. It is safe for concurrent use.
type Hub struct {
	Store   Store
	Bus     *bus.Bus
	Readers Readers
	Logger  *slog.Logger

	mu      sync.Mutex
	watches map[wire.ConversationID][]*Watch
}

// Watch prepares a stream of a conversation that the caller is entitled to.
// It starts out held, so that the caller can answer first: call Release, and in the end Close.
func (h *Hub) Watch(ctx context.Context, req Request, sink Sink) (*Watch, error) {
	w := &Watch{hub: h, id: req.ConversationID, name: req.Name, sink: sink, until: req.UntilSeq, reader: req.Reader, holds: 1}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	if w.until == 0 {
		w.until = math.MaxInt64
	}
	// Subscribing comes first, so that nothing happens unseen between the read and the stream.
	h.add(w)
	progress, start, err := h.locate(ctx, req)
	if err != nil {
		w.Close()
		return nil, err
	}
	h.seekOpenTurn(progress)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.at = start
	w.lastKnown = max(w.lastKnown, progress.LastSeq)
	// A repair may have read something newer meanwhile, and will not come again.
	w.lastStored = max(w.lastStored, progress.OpenSeq-1)
	return w, nil
}

// locate reads how far the conversation has come, and where in it the request starts.
func (h *Hub) locate(ctx context.Context, req Request) (progress store.Progress, start cursor, err error) {
	found, err := h.Store.Progress(ctx, req.ConversationID)
	if err != nil {
		return progress, start, err
	}
	if len(found) == 0 {
		return progress, start, conversation.ErrNotFound
	}
	progress = found[0]
	switch {
	case req.Cursor != "":
		start, err = parseCursor(req.Cursor)
		if start.seq > progress.LastSeq+1 {
			err = errBadCursor
		}
	case req.FromSeq != 0:
		start.seq = req.FromSeq
	default:
		start.seq = progress.OpenSeq
	}
	return progress, start, err
}

// seekOpenTurn asks the other nodes for the live log of a turn in progress, whose start may have gone by unheard.
// A turn that waits for approval has no log on any node, so its watches are sent to the database for the request.
func (h *Hub) seekOpenTurn(p store.Progress) {
	switch {
	case p.WaitingFence > 0:
		h.Bus.Settle(p.ConversationID, p.OpenSeq+1)
		h.Bus.Announce(p.ConversationID, p.OpenSeq)
	case p.OpenSeq <= p.LastSeq:
		h.Bus.Seek(p.ConversationID)
	}
}

func (h *Hub) add(w *Watch) {
	h.Bus.Subscribe(w.id, w)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.watches == nil {
		h.watches = map[wire.ConversationID][]*Watch{}
	}
	h.watches[w.id] = append(h.watches[w.id], w)
}

func (h *Hub) remove(w *Watch) {
	h.Bus.Unsubscribe(w.id, w)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.watches[w.id] = slices.DeleteFunc(h.watches[w.id], func(other *Watch) bool { return other == w })
	if len(h.watches[w.id]) == 0 {
		delete(h.watches, w.id)
	}
}
