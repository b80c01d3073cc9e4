package watch

import (
	"context"
	"sync"

	"github.com/parley/parley/bus"
)

// SharedSink is a Sink that many watches send to. Without a limit, each would keep a stored reply in memory while the sink is slow.
type SharedSink interface {
	Sink
	// ReplaySlots always returns the same channel. Its capacity is how many stored replies the sink's watches may hold at once.
	ReplaySlots() chan struct{}
}

// replay is a stored reply that a watch holds, and the means to give its slot back.
type replay struct {
	log     *bus.Log
	release func()
}

// awaitReplaySlot returns once the watch may read a stored reply, or is closed. Closing the watch releases the slot too.
func (w *Watch) awaitReplaySlot() (release func()) {
	shared, isShared := w.sink.(SharedSink)
	if !isShared {
		return func() {}
	}
	slots := shared.ReplaySlots()
	select {
	case slots <- struct{}{}:
	case <-w.ctx.Done():
		return func() {}
	}
	free := sync.OnceFunc(func() { <-slots })
	stop := context.AfterFunc(w.ctx, free)
	return func() {
		stop()
		free()
	}
}

// endReplay gives the slot back, if the watch has left the stored reply that it held.
func (w *Watch) endReplay() {
	if w.replay.log != nil && w.replay.log != w.log {
		w.replay.release()
		w.replay = replay{}
	}
}
