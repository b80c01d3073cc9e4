package chat

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

const (
	watchCheckInterval = 3 * time.Second
	watchCheckBatch    = 500
)

// Sink is where a Watch's events go.
type Sink interface {
	// Send must not block, nor call back into the Watch.
	Send(wire.Event)
	// Backlogged asks the Watch to pause until WaitWritable returns.
	Backlogged() bool
	WaitWritable(ctx context.Context) error
}

// TextSink is a Sink that takes the commonest event as it is, since a wire.Event costs an allocation.
type TextSink interface{ SendText(wire.AgentText) }

// WatchRequest says what to watch.
type WatchRequest struct {
	ConversationID wire.ConversationID
	// Name is what the events call the conversation.
	Name string
	// Cursor resumes behind an event. Without one the watch starts with turn FromSeq, or else with the turn in progress.
	Cursor  string
	FromSeq int64
	// UntilSeq ends the watch after that turn, unless it is 0.
	UntilSeq int64
	// Reader makes it a user's watch. They get the users' messages too, but for those that are marked as Sent,
	// and their right to read is checked before each turn that they did not send.
	Reader wire.UserID
}

// TurnWatch asks for the accepted message's own turn and no other.
func (a Accepted) TurnWatch() WatchRequest {
	return WatchRequest{ConversationID: a.ConversationID, Name: a.Name, FromSeq: a.Seq, UntilSeq: a.Seq}
}

// WatchOwn watches one of the user's conversations, by its UUID or their name for it.
func (s *Service) WatchOwn(ctx context.Context, who auth.Principal, name, cursor string, sink Sink) (*Watch, error) {
	c, err := s.Conversation(ctx, who, name)
	if err != nil {
		return nil, err
	}
	return s.Watch(ctx, WatchRequest{ConversationID: c.ID, Name: name, Cursor: cursor, Reader: who.UserID}, sink)
}

// Watch prepares a stream of a conversation that the caller is entitled to.
// It starts out held, so that the caller can answer first: call Release, and in the end Close.
func (s *Service) Watch(ctx context.Context, req WatchRequest, sink Sink) (_ *Watch, err error) {
	w := &Watch{service: s, id: req.ConversationID, name: req.Name, sink: sink, until: req.UntilSeq, reader: req.Reader, holds: 1}
	w.ctx, w.cancel = context.WithCancel(context.Background())
	if w.until == 0 {
		w.until = math.MaxInt64
	}
	// Subscribing comes first, so that nothing happens unseen between the read and the stream.
	s.bus.Subscribe(w.id, w)
	s.watchesMu.Lock()
	s.watches[w] = struct{}{}
	s.watchesMu.Unlock()
	defer func() {
		if err != nil {
			w.Close()
		}
	}()

	found, err := s.store.Progress(ctx, w.id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, errNoConversation
	}
	progress, at := found[0], cursor{seq: req.FromSeq}
	if req.Cursor != "" {
		if at, err = parseCursor(req.Cursor); err != nil || at.seq > progress.LastSeq+1 {
			return nil, errBadCursor
		}
	} else if at.seq == 0 {
		at.seq = progress.OpenSeq
	}
	if progress.OpenSeq <= progress.LastSeq {
		s.bus.Seek(w.id)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.at, w.horizon, w.stored = at, max(w.horizon, progress.LastSeq), progress.OpenSeq-1
	return w, nil
}

func (s *Service) forgetWatch(w *Watch) {
	s.bus.Unsubscribe(w.id, w)
	s.watchesMu.Lock()
	defer s.watchesMu.Unlock()
	delete(s.watches, w)
}

// checkWatchesLoop catches what another node did while the bus was down, such as a turn's last event.
func (s *Service) checkWatchesLoop(ctx context.Context) {
	every(ctx, watchCheckInterval, nil, func() {
		s.watchesMu.Lock()
		watches := slices.Collect(maps.Keys(s.watches))
		s.watchesMu.Unlock()
		for batch := range slices.Chunk(watches, watchCheckBatch) {
			if err := s.checkWatches(ctx, batch); err != nil {
				s.logger.Debug("could not check watched conversations", "event", "watch.check", "error", err)
				return
			}
		}
	})
}

func (s *Service) checkWatches(ctx context.Context, watches []*Watch) error {
	ids := make([]wire.ConversationID, len(watches))
	for i, w := range watches {
		ids[i] = w.id
	}
	found, err := s.store.Progress(ctx, ids...)
	if err != nil {
		return err
	}
	byID := map[wire.ConversationID]store.Progress{}
	for _, p := range found {
		byID[p.ConversationID] = p
		if s.bus.Settle(p.ConversationID, p.OpenSeq); p.OpenSeq <= p.LastSeq {
			s.bus.Seek(p.ConversationID)
		}
	}
	for _, w := range watches {
		p, exists := byID[w.id]
		if !exists {
			p.OpenSeq = math.MaxInt64
		}
		w.storedBefore(p.OpenSeq)
	}
	return nil
}
