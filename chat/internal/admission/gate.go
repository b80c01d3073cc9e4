package admission

import (
	"cmp"
	"sync"
	"time"

	"github.com/parley/parley/internal/fair"
	"github.com/parley/parley/store"
)

const (
	// probeInterval is how long a learnt limit stands before more calls are tried. Each probe adds twice as many as the last.
	probeInterval = 2 * time.Second
	// maxProbes is how many probes in a row must pass for a learnt limit to be forgotten.
	maxProbes = 15
	// Each refusal adds refusalWeight to a gate's pressure, and each call takes 1 off. So it reaches fullPressure only while
	// over a third of the calls are refused, and after no fewer than four refusals.
	refusalWeight = 3
	fullPressure  = 10
	maxPressure   = 12
)

// gate holds the places at one provider.
type gate struct {
	control  *Control
	provider string
	places   *fair.Pool

	// syncMu orders the exchanges with the cluster, and guards published.
	syncMu    sync.Mutex
	published store.PlaceDemand

	mu         sync.Mutex
	configured int
	pressure   int
	// served is how many calls the provider had when it last refused one, or 0 if that is forgotten.
	served int
	// probes counts the intervals since then.
	probes     int
	probeTimer *time.Timer
	// limitLearnt is closed, and replaced, each time that served is set.
	limitLearnt chan struct{}
	// elsewhere is what the other nodes last reported.
	elsewhere   store.PlaceSupply
	lastSuccess time.Time
}

func newGate(c *Control, provider string) *gate {
	return &gate{control: c, provider: provider, places: fair.NewPool(fair.Always), limitLearnt: make(chan struct{})}
}

func (g *gate) configure(maxConcurrent int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.configured != maxConcurrent {
		g.configured = maxConcurrent
		g.applyLimit()
	}
}

// learnt is the limit that this node has found, or 0. It needs g.mu.
func (g *gate) learnt() int {
	if g.served == 0 {
		return 0
	}
	return g.served + 1<<g.probes - 1
}

// limit is the lowest of all the limits, or 0 if there is none. It needs g.mu.
func (g *gate) limit() (lowest int) {
	for _, limit := range []int{g.configured, g.learnt(), g.elsewhere.Learnt} {
		if limit > 0 {
			lowest = min(cmp.Or(lowest, limit), limit)
		}
	}
	return lowest
}

func (g *gate) currentLimit() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.limit()
}

// applyLimit needs g.mu.
func (g *gate) applyLimit() {
	switch limit := g.limit(); {
	case limit == 0:
		g.places.SetRule(fair.Always)
	case g.control.deps.Cluster == nil:
		g.places.SetRule(fair.UpTo(limit))
	default:
		// The cluster grants each place: see sync.
		g.places.SetRule(fair.Never)
	}
}

// trialRule says whether a call may be tried beyond the learnt limit. It never passes max_concurrent.
func (g *gate) trialRule() fair.Rule {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.configured == 0:
		return fair.Always
	case g.control.deps.Cluster == nil:
		return fair.UpTo(g.configured)
	default:
		return fair.Never
	}
}

func (g *gate) noteCall() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pressure = max(g.pressure-1, 0)
}

// noteRefusal reports whether refusals are too frequent to be strays.
func (g *gate) noteRefusal() (frequent bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pressure = min(g.pressure+refusalWeight, maxPressure)
	return g.pressure >= fullPressure
}

// learn notes that the provider refused a call while it had so many others.
func (g *gate) learn(served int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.served == 0 {
		g.control.deps.Logger.Info("a provider is full, so turns wait for a place", "event", "provider.full", "provider", g.provider)
	}
	g.served = max(served, 1)
	g.probes = 0
	close(g.limitLearnt)
	g.limitLearnt = make(chan struct{})
	if g.probeTimer == nil {
		g.probeTimer = time.AfterFunc(probeInterval, g.probe)
	} else {
		g.probeTimer.Reset(probeInterval)
	}
	g.applyLimit()
}

func (g *gate) probe() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.probes++
	if g.probes < maxProbes {
		g.probeTimer.Reset(probeInterval)
	} else {
		g.served = 0
	}
	g.applyLimit()
}

// nextLimit is closed when learn is next called: another request has then confirmed that the provider is full.
func (g *gate) nextLimit() <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.limitLearnt
}

func (g *gate) noteSuccess() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lastSuccess = time.Now()
}

func (g *gate) succeededSince(t time.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.lastSuccess.After(t)
}

// calls counts the places that are held, on all nodes.
func (g *gate) calls() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.places.Load().Used + g.elsewhere.Held
}
