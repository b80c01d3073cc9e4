package footprint

import (
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

// Headroom is the garbage that may gather between collections. Go's default, as much again as is live, would double
// what open streams cost, although they make little garbage. So it is tight for as long as collecting is cheap.
const (
	tightHeadroom = 2 << 20
	// smallHeap may always be filled. The loose headroom is Go's default, but no less than that.
	smallHeap   = 16 << 20
	mostPercent = 200

	// Collecting is cheap while it stays within a share of one core. Credit that is saved up pays for a burst.
	collectorShare = 0.05
	mostCredit     = time.Second
)

// pacer keeps the account of the collector's processor time.
type pacer struct {
	mu            sync.Mutex
	credit, spent time.Duration
	at            time.Time
}

// percent books what the collector has spent by now, and returns the GOGC for a heap of live bytes.
func (p *pacer) percent(now time.Time, spent time.Duration, live int64) int {
	earned := time.Duration(float64(now.Sub(p.at)) * collectorShare)
	p.credit = max(min(p.credit+earned, mostCredit)-(spent-p.spent), -mostCredit)
	p.at, p.spent = now, spent
	headroom := max(tightHeadroom, live/16, smallHeap-live)
	if p.credit < 0 {
		headroom = max(smallHeap, live)
	}
	return int(min(100*headroom/(live+1), mostPercent))
}

func (p *pacer) set() {
	p.mu.Lock()
	defer p.mu.Unlock()
	spent := time.Duration(read("/cpu/classes/gc/total:cpu-seconds").Float64() * float64(time.Second))
	live := read("/gc/heap/live:bytes").Uint64() + read("/gc/scan/stack:bytes").Uint64()
	debug.SetGCPercent(p.percent(time.Now(), spent, int64(live)))
}

// follow sets the pace now, and again after each collection.
func (p *pacer) follow() {
	p.set()
	runtime.AddCleanup(new(*byte), (*pacer).follow, p)
}
