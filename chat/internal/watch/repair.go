package watch

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/parley/parley/internal/periodic"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

const (
	checkInterval = 3 * time.Second
	checkBatch    = 500
)

// Run repairs what the bus lost between nodes, such as a turn's last event, until ctx ends. It asks the database where
// something has happened, and checks only the watches of those conversations, so an idle watch costs nothing.
func (h *Hub) Run(ctx context.Context) {
	var mark store.ActivityMark
	periodic.Run(ctx, checkInterval, nil, func() {
		next, err := h.repair(ctx, mark)
		if err != nil {
			// The mark stays, so the next round covers this one too.
			h.Logger.Debug("could not check watched conversations", "event", "watch.check", "error", err)
			return
		}
		mark = next
	})
}

func (h *Hub) repair(ctx context.Context, since store.ActivityMark) (next store.ActivityMark, err error) {
	if !h.hasWatches() {
		return store.ActivityMark{}, nil
	}
	activity, err := h.Store.Activity(ctx, since)
	if err != nil {
		return next, err
	}
	for batch := range slices.Chunk(h.watchedAmong(activity), checkBatch) {
		if err := h.check(ctx, batch); err != nil {
			return next, err
		}
	}
	return activity.Next, nil
}

func (h *Hub) hasWatches() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.watches) > 0
}

// watchedAmong lists each watched conversation once, if it may have changed.
func (h *Hub) watchedAmong(activity store.Activity) []wire.ConversationID {
	changed := slices.Compact(slices.Sorted(slices.Values(activity.Conversations)))
	h.mu.Lock()
	defer h.mu.Unlock()
	if activity.Unknown {
		return slices.Collect(maps.Keys(h.watches))
	}
	return slices.DeleteFunc(changed, func(id wire.ConversationID) bool { return h.watches[id] == nil })
}

func (h *Hub) watchesOf(id wire.ConversationID) []*Watch {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.watches[id])
}

func (h *Hub) check(ctx context.Context, ids []wire.ConversationID) error {
	found, err := h.Store.Progress(ctx, ids...)
	if err != nil {
		return err
	}
	openSeqs := map[wire.ConversationID]int64{}
	for _, p := range found {
		openSeqs[p.ConversationID] = p.OpenSeq
		h.Bus.Settle(p.ConversationID, p.OpenSeq)
		h.seekOpenTurn(p)
	}
	for _, id := range ids {
		openSeq, exists := openSeqs[id]
		if !exists {
			// The watch then asks for its turn, and finds the conversation deleted.
			openSeq = math.MaxInt64
		}
		for _, w := range h.watchesOf(id) {
			w.storedBefore(openSeq)
		}
	}
	return nil
}
