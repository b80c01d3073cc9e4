package connection

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/parley/parley/internal/panics"
)

// earlyPause is how long after a failed refresh a token that still works is left alone.
const earlyPause = 30 * time.Second

var errClosed = errors.New("the gateway is stopping")

// refreshes runs this node's refreshes in the background, one at a time for each account. Its zero value is ready for use.
type refreshes struct {
	running sync.WaitGroup

	mu     sync.Mutex
	closed bool
	// latest has, by the account's ID, the refresh that is under way or that failed within earlyPause.
	latest map[string]*refresh
}

// refresh is one try. token and err may be read once done is closed.
type refresh struct {
	done  chan struct{}
	token string
	err   error
}

// startEarly does nothing if a refresh is under way, or has just failed.
func (r *refreshes) startEarly(id string, work func() (string, error)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.latest[id] == nil && !r.closed {
		r.start(id, work)
	}
}

// await returns the outcome of the refresh that is under way, or else of a new one.
func (r *refreshes) await(ctx context.Context, id string, work func() (string, error)) (token string, err error) {
	r.mu.Lock()
	if r.closed {
		r.mu.Unlock()
		return "", errClosed
	}
	current := r.latest[id]
	if current == nil || current.err != nil {
		current = r.start(id, work)
	}
	r.mu.Unlock()
	select {
	case <-current.done:
		return current.token, current.err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// start needs the lock.
func (r *refreshes) start(id string, work func() (string, error)) *refresh {
	if r.latest == nil {
		r.latest = map[string]*refresh{}
	}
	current := &refresh{done: make(chan struct{})}
	r.latest[id] = current
	r.running.Go(func() {
		defer close(current.done)
		err := panics.Catch(func() (err error) {
			current.token, err = work()
			return err
		})
		r.mu.Lock()
		defer r.mu.Unlock()
		current.err = err
		if err == nil {
			delete(r.latest, id)
		} else {
			time.AfterFunc(earlyPause, func() { r.forget(id, current) })
		}
	})
	return current
}

func (r *refreshes) forget(id string, failed *refresh) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.latest[id] == failed {
		delete(r.latest, id)
	}
}

func (r *refreshes) isClosed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.closed
}

func (r *refreshes) close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.running.Wait()
}
