package agent

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley/parley/internal/outside"
)

// turnClock ends a context once a turn has run for its timeout. It stands still while anything waits for a person.
type turnClock struct {
	mu      sync.Mutex
	timer   *time.Timer
	left    time.Duration
	started time.Time
	pauses  int
}

func startClock(timeout time.Duration, cancel context.CancelCauseFunc) *turnClock {
	expire := func() { cancel(outside.Errorf(outside.Lost, "it did not finish within %s (timeout)", timeout)) }
	return &turnClock{timer: time.AfterFunc(timeout, expire), left: timeout, started: time.Now()}
}

func (c *turnClock) stop() { c.timer.Stop() }

// pause stops the clock until resume is called. Pauses may overlap.
func (c *turnClock) pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses++
	if c.pauses == 1 {
		c.timer.Stop()
		c.left -= time.Since(c.started)
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.pauses--
		if c.pauses == 0 {
			c.started = time.Now()
			c.timer.Reset(c.left)
		}
	}
}

// silenceWatch ends a context once an agent has sent nothing for too long.
type silenceWatch struct {
	origin time.Time
	// heardAt is the time from origin to the last sign of life.
	heardAt atomic.Int64
}

func (w *silenceWatch) heard() { w.heardAt.Store(int64(time.Since(w.origin))) }

// run returns when ctx ends, or when it has ended it.
func (w *silenceWatch) run(ctx context.Context, limit time.Duration, cancel context.CancelCauseFunc) {
	for left := limit; left > 0; left = limit - time.Since(w.origin) + time.Duration(w.heardAt.Load()) {
		select {
		case <-time.After(left):
		case <-ctx.Done():
			return
		}
	}
	cancel(outside.Errorf(outside.Lost, "it sent nothing for %s (silence_timeout)", limit))
}
