package telegram

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/parley/parley/plugin/sdk"
)

// albumWait is how long an album must stop growing. Its items come as separate updates, and nothing marks the last.
const albumWait = time.Second

// window works through the unconfirmed updates: each chat's in order, and no chat waiting for another.
// An update is confirmed only once it is handled or parked.
type window struct {
	reader  reader
	parking parking
	// quota bounds what byChat holds.
	quota   *sdk.Quota
	byChat  sdk.Queue[int64]
	running sync.WaitGroup
	// batches are in the order of their first updates.
	batches []*batch
	known   map[int64]bool
}

// batch is one message for the gateway: a single update, or an album.
type batch struct {
	first, last    int64
	chat           int64
	album          string
	updates        []update
	grown          time.Time
	queued, parked bool
	// done is closed once the message is stored or finally refused.
	done chan struct{}
}

func newWindow(r reader) *window {
	host := r.channel.host
	return &window{reader: r, parking: parking{host, r.me.Id}, quota: host.Quota(), known: map[int64]bool{}}
}

// resume queues what an earlier connection parked, ahead of all that Telegram still has.
func (w *window) resume(ctx context.Context) error {
	batches, err := w.parking.load(ctx)
	for _, b := range batches {
		w.queue(ctx, b)
		w.removeWhenDone(ctx, b)
	}
	return err
}

// advance takes a poll's updates, gives them a moment, and returns the next poll's offset. That is 0 when there is nothing
// to confirm, because after an idle week Telegram may go on with a lower ID.
func (w *window) advance(ctx context.Context, updates []update) (offset int64) {
	if len(updates) == 0 {
		return 0
	}
	for _, u := range updates {
		if !w.known[u.id] && u.message != nil {
			w.add(u)
		}
		w.known[u.id] = true
	}
	full := len(updates) == pollLimit
	w.queueComplete(ctx, full)

	patience, cancel := context.WithTimeout(ctx, busyPoll)
	defer cancel()
	for _, b := range w.batches {
		select {
		case <-b.done:
		case <-patience.Done():
		}
	}
	if full {
		w.parkUnfinished(ctx)
	}
	offset = updates[len(updates)-1].id + 1
	for _, b := range slices.Backward(w.batches) {
		// An album is confirmed whole, or its rest would pass for a new message after a crash.
		if !b.safe() || b.last >= offset {
			offset = min(offset, b.first)
		}
	}
	w.batches = slices.DeleteFunc(w.batches, func(b *batch) bool { return b.last < offset })
	maps.DeleteFunc(w.known, func(id int64, _ bool) bool { return id < offset })
	return offset
}

func (w *window) add(u update) {
	m := u.message
	i := slices.IndexFunc(w.batches, func(b *batch) bool {
		return !b.queued && b.chat == m.Chat.Id && m.MediaGroupId != "" && b.album == m.MediaGroupId
	})
	if i < 0 {
		i = len(w.batches)
		w.batches = append(w.batches, newBatch())
	}
	w.batches[i].add(u)
}

// queueComplete queues every batch that is complete, unless an earlier one of its chat is not.
// If the poll was full, an album may go on in the next.
func (w *window) queueComplete(ctx context.Context, full bool) {
	awaitsAlbum := map[int64]bool{}
	for i, b := range w.batches {
		if b.queued || awaitsAlbum[b.chat] {
			continue
		}
		mayBeCutOff := full && i > 0 && !w.batches[0].safe()
		if b.album != "" && (time.Since(b.grown) < albumWait || mayBeCutOff) {
			awaitsAlbum[b.chat] = true
			continue
		}
		w.queue(ctx, b)
	}
}

// queue leaves a batch unfinished once ctx has ended, and so all those behind it too.
func (w *window) queue(ctx context.Context, b *batch) {
	b.queued = true
	in, work := w.reader.prepare(b.messages())
	if work == nil {
		close(b.done)
		return
	}
	release, err := w.quota.Take(ctx, in)
	if errors.Is(err, sdk.ErrChatFull) {
		close(b.done)
	}
	if err != nil {
		return
	}
	w.running.Add(1)
	w.byChat.Add(b.chat, func() {
		defer w.running.Done()
		defer release()
		if ctx.Err() == nil && work(ctx) == nil {
			close(b.done)
		}
	})
}

// parkUnfinished stops at the first batch that cannot be parked, since a later one must not be resumed ahead of it.
func (w *window) parkUnfinished(ctx context.Context) {
	for _, b := range w.batches {
		if b.safe() {
			continue
		}
		if !b.queued {
			return
		}
		if err := w.parking.store(ctx, b); err != nil {
			if ctx.Err() == nil {
				w.parking.host.Logger.Warn("could not set a slow message aside, so other chats wait for it", "event", "update.park", "update", b.first, "error", err)
			}
			return
		}
		b.parked = true
		w.removeWhenDone(ctx, b)
	}
}

func (w *window) removeWhenDone(ctx context.Context, b *batch) {
	w.running.Go(func() {
		select {
		case <-b.done:
			w.parking.remove(ctx, b)
		case <-ctx.Done():
		}
	})
}

func newBatch() *batch { return &batch{done: make(chan struct{})} }

func (b *batch) add(u update) {
	if len(b.updates) == 0 {
		b.first, b.chat, b.album = u.id, u.message.Chat.Id, u.message.MediaGroupId
	}
	b.last = u.id
	b.updates = append(b.updates, u)
	b.grown = time.Now()
}

func (b *batch) messages() []*gotgbot.Message {
	messages := make([]*gotgbot.Message, len(b.updates))
	for i, u := range b.updates {
		messages[i] = u.message
	}
	return messages
}

// safe reports whether a crash would no longer lose the batch.
func (b *batch) safe() bool {
	select {
	case <-b.done:
		return true
	default:
		return b.parked
	}
}
