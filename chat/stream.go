package chat

import (
	"context"
	"sync"
	"time"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

const watchRetryDelay = 500 * time.Millisecond

// Watch moves a cursor through a conversation and sends what it passes. Live and resumed streams are one path:
// each turn is read from its live log if there is one, and else from its stored reply.
//
// It has no goroutine while it keeps up. A token is sent on the goroutine that read it from the model.
type Watch struct {
	service *Service
	id      wire.ConversationID
	name    string
	sink    Sink
	until   int64
	reader  wire.UserID
	ctx     context.Context
	cancel  context.CancelFunc

	mu sync.Mutex
	at cursor
	// horizon is the highest turn known to exist, and stored the highest known to have an outcome in SQL.
	horizon, stored int64
	// log and turnID belong to the turn at the cursor.
	log    *bus.Log
	turnID wire.TurnID
	// asked says that SQL has been read since the last news.
	asked bool
	// sent lists the turns ahead whose messages came from this watcher.
	sent []int64
	// holds counts the reasons to send nothing for now.
	holds int
}

// ConversationID is the UUID of what is watched.
func (w *Watch) ConversationID() wire.ConversationID { return w.id }

// Done is closed once the watch has passed its last turn, or its conversation is deleted, or it is closed.
func (w *Watch) Done() <-chan struct{} { return w.ctx.Done() }

// Close ends the watch. Nothing is sent after it returns.
func (w *Watch) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.close()
}

func (w *Watch) close() {
	if w.ctx.Err() == nil {
		w.cancel()
		w.log = nil
		w.service.forgetWatch(w)
	}
}

// Hold pauses the stream until the matching Release. Nothing is lost meanwhile.
func (w *Watch) Hold() { w.update(func() { w.holds++ }) }

// Release undoes one Hold.
func (w *Watch) Release() { w.update(func() { w.holds-- }) }

// Notify implements bus.Subscriber.
func (w *Watch) Notify(seq int64) {
	w.update(func() { w.horizon, w.asked = max(w.horizon, seq), false })
}

// storedBefore tells the watch that every turn before seq has its outcome.
func (w *Watch) storedBefore(seq int64) {
	w.update(func() {
		if w.stored = seq - 1; w.at.seq <= w.stored {
			w.horizon, w.asked = max(w.horizon, w.stored), false
		}
	})
}

func (w *Watch) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	for w.holds == 0 && w.at.seq <= w.horizon && w.ctx.Err() == nil && w.step() {
	}
}

// step sends at most one piece, and reports whether there may be more.
func (w *Watch) step() bool {
	if w.at.attempt == 0 && !w.at.prompted {
		w.tellPrompt()
		return true
	}
	if w.log == nil {
		// A log that the cursor has left behind is a stale copy.
		if log := w.service.bus.Log(w.id, w.at.seq); log != nil && w.at.seq > w.stored && !w.behindCursor(log) {
			w.log = log
		} else {
			w.askStore()
			return false
		}
	}
	if !w.at.inside || w.at.attempt != w.log.Number {
		w.enterAttempt()
		return true
	}
	w.turnID = w.log.TurnID
	if w.sink.Backlogged() {
		w.meanwhile(w.waitForSink)
		return false
	}
	part, found, ending := w.log.Read(w.at.offset)
	switch {
	case found:
		w.at.offset += part.Len()
		w.send(&part)
	case ending != nil && ending.Status != "":
		w.end(*ending)
	case ending != nil || w.at.seq <= w.stored:
		// The log's writer is gone, or its last entries never arrived.
		w.log = nil
	default:
		return false
	}
	return true
}

func (w *Watch) send(part *wire.Part) {
	if sink, direct := w.sink.(TextSink); direct && part.Kind == wire.PartText {
		sink.SendText(wire.AgentText{ConversationID: w.name, Text: part.Text, Cursor: w.at.String()})
	} else {
		w.sendEvent(part)
	}
}

// sendEvent is apart from send, whose frame is on the stack of every stream.
func (w *Watch) sendEvent(part *wire.Part) { w.sink.Send(part.Event(w.name, w.at.String())) }

func (w *Watch) behindCursor(log *bus.Log) bool {
	return log.Number < w.at.attempt || (log.Number == w.at.attempt && !w.at.inside)
}

func (w *Watch) enterAttempt() {
	log := w.log
	if w.turnID = log.TurnID; w.at.inside {
		w.end(bus.Ending{Status: wire.StatusRetrying})
	}
	w.log, w.at = log, cursor{seq: log.Seq, attempt: log.Number, inside: true}
	w.sink.Send(wire.AgentStart{ConversationID: w.name, TurnID: log.TurnID, Attempt: log.Number, Cursor: w.at.String()})
}

func (w *Watch) end(ending bus.Ending) {
	if ending.Status == wire.StatusRetrying {
		w.at = cursor{seq: w.at.seq, attempt: w.at.attempt}
	} else {
		w.at = cursor{seq: w.at.seq + 1}
	}
	w.log, w.asked = nil, false
	if f := ending.Failure; f != nil {
		w.sink.Send(wire.ErrorEvent{ConversationID: w.name, TurnID: w.turnID, Error: f.Message, Code: f.Code})
	}
	w.sink.Send(wire.AgentEnd{ConversationID: w.name, TurnID: w.turnID, Status: ending.Status, Cursor: w.at.String(), Usage: ending.Usage})
	if w.at.seq > w.until {
		w.close()
	}
}

// meanwhile holds the watch while slow runs off the caller's goroutine, and then applies what slow returns.
func (w *Watch) meanwhile(slow func() (apply func())) {
	w.holds++
	go func() {
		apply := slow()
		w.update(func() {
			w.holds--
			apply()
		})
	}()
}

func (w *Watch) waitForSink() (apply func()) {
	if w.sink.WaitWritable(w.ctx) != nil {
		return w.close
	}
	return func() {}
}

func (w *Watch) askStore() {
	if w.asked {
		return
	}
	w.asked = true
	seq := w.at.seq
	w.meanwhile(func() (apply func()) {
		st := w.service.store
		reply, err := st.Reply(w.ctx, w.id, seq)
		if err == nil {
			log := logOf(reply)
			return func() { w.log = log }
		}
		if store.IsNotFound(err) {
			if _, err = st.Grip(w.ctx, w.id, seq); err == nil {
				return func() {}
			}
		}
		if store.IsNotFound(err) {
			return w.endDeleted
		}
		_ = backoff.Sleep(w.ctx, watchRetryDelay)
		return func() { w.asked = false }
	})
}

// endDeleted keeps the promise of one end for each start.
func (w *Watch) endDeleted() {
	if w.at.inside && w.ctx.Err() == nil {
		w.end(bus.Ending{Status: wire.StatusAborted})
	}
	w.close()
}
