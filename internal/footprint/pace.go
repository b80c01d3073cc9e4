package footprint

import (
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

// Headroom is the garbage that may gather between collections. Go's default, as much again as is live, would double
// what open streams cost, although they make little garbage. A collection costs in proportion to what is live, so
// a headroom that is proportional to the rate of allocation too holds the collector to a steady share of a core.
const (
	// defaultAt is the rate, in bytes per second, from which the headroom is Go's default.
	defaultAt = 128 << 20
	// Once busyRate has lasted for longer than a burst, time counts for more than memory, and the headroom is the most.
	busyRate  = 8 << 20
	burstTime = 3 * time.Second

	leastHeadroom = 2 << 20
	// smallHeap may always be filled, as far as mostPercent allows.
	smallHeap   = 16 << 20
	mostPercent = 200

	shortestSample = 100 * time.Millisecond
)

// gcPercent is the GOGC for so many live bytes and so many allocated per second, by a process that has been busy for so long.
func gcPercent(live, rate float64, busy time.Duration) int {
	share := min(rate/defaultAt, 1)
	if busy > burstTime {
		share = mostPercent / 100
	}
	headroom := max(live*share, leastHeadroom, live/16, smallHeap-live)
	return int(min(100*headroom/max(live, 1), mostPercent))
}

// pacer measures the rate of allocation between the calls of set.
type pacer struct {
	mu         sync.Mutex
	at, calmAt time.Time
	allocated  uint64
	rate       float64
}

func (p *pacer) set() {
	p.mu.Lock()
	defer p.mu.Unlock()
	now, allocated := time.Now(), read("/gc/heap/allocs:bytes")
	if elapsed := now.Sub(p.at); elapsed >= shortestSample {
		p.rate = float64(allocated-p.allocated) / elapsed.Seconds()
		if p.at, p.allocated = now, allocated; p.rate < busyRate {
			p.calmAt = now
		}
	}
	live := read("/gc/heap/live:bytes") + read("/gc/scan/stack:bytes")
	debug.SetGCPercent(gcPercent(float64(live), p.rate, now.Sub(p.calmAt)))
}

// follow sets the pace now, and again after each collection.
func (p *pacer) follow() {
	p.set()
	runtime.AddCleanup(new(*byte), (*pacer).follow, p)
}
