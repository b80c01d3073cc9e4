package store

import (
	"context"
	"crypto/rand"
	"sync"
	"time"
)

const (
	// probeInterval is how long a probe's result stands. It bounds the writes that callers without a credential can cause.
	probeInterval = time.Second
	// probePatience is how long a caller waits for a probe that is queued behind other writes.
	probePatience = time.Second
	// thoroughProbeBytes is more than storing a short message writes. A full disk may still take a smaller write.
	thoroughProbeBytes = 256 << 10
)

// writeHealth is what is known of whether the database takes writes.
type writeHealth struct {
	mu sync.Mutex
	// suspect says that a write has failed since the last probe began.
	suspect  bool
	probedAt time.Time
	failure  error
	// probing is closed when the probe under way ends. It is nil if there is none.
	probing chan struct{}
}

// note takes the outcome of a write. Only a probe decides, since one failure may have been that write's own.
func (h *writeHealth) note(err error) {
	if !hasKind(err, IO) && !hasKind(err, Corruption) {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.suspect = true
}

// Writable returns an error while the database takes no writes, as when its disk is full. It finds out with a small write, at most
// once a second unless another write has just failed. If the database is too busy to answer in a second, the last result stands.
func (s *Store) Writable(ctx context.Context) error {
	if probing := s.startProbe(ctx); probing != nil {
		select {
		case <-probing:
		case <-time.After(probePatience):
		case <-ctx.Done():
		}
	}
	s.health.mu.Lock()
	defer s.health.mu.Unlock()
	return s.health.failure
}

// startProbe begins a probe if one is due, and returns the one under way, or nil.
func (s *Store) startProbe(ctx context.Context) <-chan struct{} {
	h := &s.health
	h.mu.Lock()
	defer h.mu.Unlock()
	newFailure := h.suspect && h.failure == nil
	if h.probing != nil || (time.Since(h.probedAt) < probeInterval && !newFailure) {
		return h.probing
	}
	size := 1
	if h.suspect || h.failure != nil {
		size = thoroughProbeBytes
	}
	h.suspect = false
	h.probing = make(chan struct{})
	go func() {
		// Other callers share the result, so it does not end with this one.
		failure := s.probe(context.WithoutCancel(ctx), size)
		h.mu.Lock()
		defer h.mu.Unlock()
		h.failure = failure
		h.probedAt = time.Now()
		close(h.probing)
		h.probing = nil
	}()
	return h.probing
}

// CheckWritable makes a write that needs more room than a short message does, and returns its error. It leaves nothing stored.
func (s *Store) CheckWritable(ctx context.Context) error { return s.probe(ctx, thoroughProbeBytes) }

func (s *Store) probe(ctx context.Context, size int) error {
	// Random bytes, which PostgreSQL cannot compress.
	id, filler := NewID[string](), make([]byte, size)
	_, _ = rand.Read(filler) // It never fails.
	return s.write(ctx, func(q querier) error {
		if _, err := q.exec(`INSERT INTO write_probes (id, filler) VALUES ($1, $2)`, id, filler); err != nil {
			return err
		}
		_, err := q.exec(`DELETE FROM write_probes WHERE id = $1`, id)
		return err
	})
}
