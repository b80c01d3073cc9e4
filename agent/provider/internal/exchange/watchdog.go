package exchange

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	paused = -1
	// stretch multiplies the limit of a watchdog that is stretched.
	stretch = 10
)

// watchdog aborts a request that makes no progress. A reset only stores the time:
// the timer wakes once per limit, and goes back to sleep for whatever is left.
type watchdog struct {
	origin           time.Time
	resetAt          atomic.Int64 // time since origin, or paused
	fired, stretched atomic.Bool
	abort            func()

	mu      sync.Mutex
	limit   time.Duration
	timer   *time.Timer
	stopped bool
}

func newWatchdog(limit time.Duration, abort func()) *watchdog {
	w := &watchdog{origin: time.Now(), limit: limit, abort: abort}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(limit, w.check)
	return w
}

func (w *watchdog) reset() { w.resetAt.Store(int64(time.Since(w.origin))) }

// pause holds the watchdog until the next reset.
func (w *watchdog) pause() { w.resetAt.Store(paused) }

// shorten resets the watchdog and lowers its limit.
func (w *watchdog) shorten(limit time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.reset()
	w.limit = min(w.limit, limit)
	w.timer.Reset(w.limit)
}

func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	w.timer.Stop()
}

func (w *watchdog) check() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped {
		return
	}
	left := w.limit
	if w.stretched.Load() {
		left *= stretch
	}
	if resetAt := w.resetAt.Load(); resetAt != paused {
		left -= time.Since(w.origin) - time.Duration(resetAt)
	}
	if left > 0 {
		w.timer.Reset(min(left, w.limit))
		return
	}
	w.fired.Store(true)
	w.abort()
}
