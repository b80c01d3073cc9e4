package fair

import "time"

// Hold is a request to a Pool, and then what it was granted. It is safe for concurrent use.
type Hold struct {
	pool    *Pool
	owner   *owner
	since   time.Time
	granted chan struct{}

	// These are guarded by the pool's lock.
	size     int
	released bool
}

// Granted is closed once the request is granted.
func (h *Hold) Granted() <-chan struct{} { return h.granted }

// IsGranted reports whether the request has been granted.
func (h *Hold) IsGranted() bool {
	select {
	case <-h.granted:
		return true
	default:
		return false
	}
}

// GrantIfAlone grants the request now, by rule instead of the pool's, if its owner has no other waiting. It reports whether it did.
func (h *Hold) GrantIfAlone(rule Rule) bool {
	p, o := h.pool, h.owner
	p.mu.Lock()
	defer p.mu.Unlock()
	granted := len(o.queue) == 1 && o.queue[0] == h && rule(h.size, o.held, p.used)
	if granted {
		p.grant(o)
	}
	return granted
}

// Resize corrects the size of a granted hold, to one above 0. It never waits: if the hold grows past what the rule
// allows, later requests wait for longer. After Release it does nothing.
func (h *Hold) Resize(size int) {
	p := h.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if h.released {
		return
	}
	p.charge(h.owner, size-h.size)
	h.size = size
	p.grantAll()
}

// Release gives back what was granted, or withdraws the request. Only the first call counts.
func (h *Hold) Release() {
	p, o := h.pool, h.owner
	p.mu.Lock()
	defer p.mu.Unlock()
	if h.released {
		return
	}
	h.released = true
	if h.IsGranted() {
		p.charge(o, -h.size)
	} else {
		p.dequeue(h)
	}
	if o.held == 0 && len(o.queue) == 0 {
		delete(p.owners, o.key)
	}
	p.grantAll()
}
