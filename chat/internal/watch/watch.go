package watch

import (
	"context"
	"sync"
	"time"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/panics"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// retryDelay is the pause after a failed read of the database.
const retryDelay = 500 * time.Millisecond

// Watch moves a cursor through a conversation and sends what it passes. Live and resumed streams take one path:
// each turn is read from its live log if there is one, and else from its stored reply. It is safe for concurrent use.
//
// It has no goroutine while it keeps up. A token is sent on the goroutine that read it from the model.
type Watch struct {
	hub    *Hub
	id     wire.ConversationID
	name   string
	sink   Sink
	until  int64
	reader wire.UserID
	ctx    context.Context
	cancel context.CancelFunc

	mu sync.Mutex
	at cursor
	// lastKnown is the highest turn known to exist, and lastStored the highest known to have an outcome in the database.
	lastKnown, lastStored int64
	// log and turnID belong to the turn at the cursor.
	log    *bus.Log
	turnID wire.TurnID
	replay replay
	// storeChecked says that the database has been read since the last news.
	storeChecked bool
	// sent lists the turns ahead whose messages came from this watcher.
	sent []int64
	// holds counts the reasons to send nothing for now.
	holds int
}

// ConversationID is the UUID of what is watched.
func (w *Watch) ConversationID() wire.ConversationID { return w.id }

// Done is closed once the watch has passed its last turn, or its conversation is deleted, or it is closed.
func (w *Watch) Done() <-chan struct{} { return w.ctx.Done() }

// Close ends the watch, and may be called again. Nothing is sent after it returns.
func (w *Watch) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.close()
}

func (w *Watch) close() {
	if !w.closed() {
		w.cancel()
		w.log = nil
		w.hub.remove(w)
	}
}

func (w *Watch) closed() bool { return w.ctx.Err() != nil }

// Hold pauses the stream until the matching Release. Nothing is lost meanwhile.
func (w *Watch) Hold() { w.update(func() { w.holds++ }) }

// Release undoes one Hold, or the hold with which a watch starts. It may send events before it returns.
func (w *Watch) Release() { w.update(func() { w.holds-- }) }

// Notify implements bus.Subscriber: it sends what is new in turn seq and before.
func (w *Watch) Notify(seq int64) {
	w.update(func() {
		w.lastKnown = max(w.lastKnown, seq)
		w.storeChecked = false
	})
}

// storedBefore tells the watch that every turn before seq has its outcome.
func (w *Watch) storedBefore(seq int64) {
	w.update(func() {
		w.lastStored = seq - 1
		if w.at.seq <= w.lastStored {
			w.lastKnown = max(w.lastKnown, w.lastStored)
			w.storeChecked = false
		}
	})
}

// update makes a change under the lock, and then sends all that can be sent.
// It often runs on a turn's goroutine, so a panic in the sink closes this watch and goes no further.
func (w *Watch) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := panics.Catch(func() error {
		change()
		for more := true; more && w.holds == 0 && w.at.seq <= w.lastKnown && !w.closed(); {
			more = w.advance()
			w.endReplay()
		}
		return nil
	})
	if err != nil {
		w.hub.Logger.Error("closed a watch that failed", "event", "watch.failed", "conversationId", w.id, "error", err)
		w.close()
	}
}

// advance sends at most one piece, and reports whether there may be more.
func (w *Watch) advance() bool {
	if w.at.attempt == 0 && !w.at.afterMessage {
		w.passUserMessage()
		return true
	}
	if w.log == nil {
		w.log = w.liveLog()
	}
	if w.log == nil {
		w.loadStoredReply()
		return false
	}
	if !w.at.inside || w.at.attempt != w.log.Number {
		w.startAttempt()
		return true
	}
	w.turnID = w.log.TurnID
	if w.sink.Backlogged() {
		w.runAsync(w.waitForSink)
		return false
	}
	part, found, ending := w.log.Read(w.at.offset)
	switch {
	case found:
		w.at.offset += part.Len()
		w.sink.Send(part.Event(w.name, w.at.String()))
	case ending != nil && ending.Status != "":
		w.endAttempt(*ending)
	case ending != nil || w.at.seq <= w.lastStored:
		// The log's writer is gone, or its last entries never arrived.
		w.log = nil
	default:
		return false
	}
	return true
}

// liveLog returns the log of the turn at the cursor. It is nil if the turn is stored, or if the log is a stale copy of an attempt that the cursor has left.
func (w *Watch) liveLog() *bus.Log {
	log := w.hub.Bus.Log(w.id, w.at.seq)
	if log == nil || w.at.seq <= w.lastStored {
		return nil
	}
	if log.Number < w.at.attempt || (log.Number == w.at.attempt && !w.at.inside) {
		return nil
	}
	return log
}

// startAttempt moves the cursor to the start of w.log. If it was inside an earlier attempt, that one ends first.
func (w *Watch) startAttempt() {
	log := w.log
	w.turnID = log.TurnID
	if w.at.inside {
		w.endAttempt(bus.Ending{Status: wire.StatusRetrying})
	}
	w.log = log
	w.at = cursor{seq: log.Seq, attempt: log.Number, inside: true}
	w.sink.Send(wire.AgentStart{ConversationID: w.name, TurnID: log.TurnID, Attempt: log.Number, Cursor: w.at.String()})
}

func (w *Watch) endAttempt(ending bus.Ending) {
	if ending.Status == wire.StatusRetrying {
		w.moveTo(cursor{seq: w.at.seq, attempt: w.at.attempt})
	} else {
		w.moveTo(cursor{seq: w.at.seq + 1})
	}
	if f := ending.Failure; f != nil {
		w.sink.Send(wire.ErrorEvent{ConversationID: w.name, TurnID: w.turnID, Error: f.Message, Code: f.Code})
	}
	w.sink.Send(wire.AgentEnd{
		ConversationID: w.name, TurnID: w.turnID, Status: ending.Status, Cursor: w.at.String(), Usage: ending.Usage,
		Truncated: ending.Truncated, Filtered: ending.Filtered,
	})
	if w.at.seq > w.until {
		w.close()
	}
}

// moveTo leaves the present log, for a position whose log is still to be found.
func (w *Watch) moveTo(at cursor) {
	w.at = at
	w.log = nil
	w.storeChecked = false
}

// runAsync holds the watch while slow runs on a new goroutine. What slow returns is then applied under the lock.
func (w *Watch) runAsync(slow func() (apply func())) {
	w.holds++
	go func() {
		var apply func()
		err := panics.Catch(func() error {
			apply = slow()
			return nil
		})
		if err != nil {
			w.hub.Logger.Error("closed a watch that failed", "event", "watch.failed", "conversationId", w.id, "error", err)
			apply = w.close
		}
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

// loadStoredReply looks for the turn at the cursor in the database, once for each piece of news.
func (w *Watch) loadStoredReply() {
	if w.storeChecked {
		return
	}
	w.storeChecked = true
	seq := w.at.seq
	w.runAsync(func() (apply func()) {
		release := w.awaitReplaySlot()
		if w.closed() {
			return func() {}
		}
		reply, err := w.hub.Store.Reply(w.ctx, w.id, seq)
		if err == nil {
			log := logOf(reply)
			return func() {
				w.log = log
				w.replay = replay{log, release}
			}
		}
		release()
		if store.IsNotFound(err) {
			// Either the turn has no outcome yet, or it is gone.
			_, err = w.hub.Store.Grip(w.ctx, w.id, seq)
		}
		switch {
		case err == nil:
			return func() {}
		case store.IsNotFound(err):
			return w.closeAsDeleted
		}
		_ = backoff.Sleep(w.ctx, retryDelay) // It ends early only if the watch is closed.
		return func() { w.storeChecked = false }
	})
}

// closeAsDeleted keeps the promise of one end for each start.
func (w *Watch) closeAsDeleted() {
	if w.at.inside && !w.closed() {
		w.endAttempt(bus.Ending{Status: wire.StatusAborted})
	}
	w.close()
}
