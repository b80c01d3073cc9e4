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

// repairMark is where one round of repairs left off.
type repairMark struct {
	activity store.ActivityMark
	// waits are the waits for approval that watches have been told of, and need not read again.
	waits map[wait]bool
}

type wait struct {
	id         wire.ConversationID
	seq, fence int64
}

// Run repairs what the bus lost between nodes, such as a turn's last event, until ctx ends. It asks the database where
// something has happened, and checks only the watches of those conversations, so an idle watch costs nothing.
func (h *Hub) Run(ctx context.Context) {
	var mark repairMark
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

func (h *Hub) repair(ctx context.Context, since repairMark) (next repairMark, err error) {
	if !h.hasWatches() {
		return repairMark{}, nil
	}
	activity, err := h.Store.Activity(ctx, since.activity)
	if err != nil {
		return next, err
	}
	next = repairMark{activity: activity.Next, waits: map[wait]bool{}}
	for batch := range slices.Chunk(h.watchedAmong(activity), checkBatch) {
		if err := h.check(ctx, batch, since, next); err != nil {
			return next, err
		}
	}
	return next, nil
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

// check brings the conversations' watches up to date, and adds their waits to next.
func (h *Hub) check(ctx context.Context, ids []wire.ConversationID, since, next repairMark) error {
	found, err := h.Store.Progress(ctx, ids...)
	if err != nil {
		return err
	}
	openSeqs := map[wire.ConversationID]int64{}
	for _, p := range found {
		openSeqs[p.ConversationID] = p.OpenSeq
		h.Bus.Settle(p.ConversationID, p.OpenSeq)
		w := wait{p.ConversationID, p.OpenSeq, p.WaitingFence}
		if p.WaitingFence > 0 {
			next.waits[w] = true
		}
		if !since.waits[w] {
			h.seekOpenTurn(p)
		}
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
