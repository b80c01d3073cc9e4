package admission

import (
	"context"
	"time"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/store"
)

const (
	// topicPlaces says that a place may be free, or that a node wants to know of the others' calls.
	topicPlaces bus.Topic = "places"
	// syncInterval is how old another node's count may be while no limit applies. It also makes up for a lost wake-up.
	syncInterval = 500 * time.Millisecond
	// reportTime is what the other nodes get to store their counts. While none has a call, the wait doubles up to maxReportTime.
	reportTime    = 100 * time.Millisecond
	maxReportTime = 400 * time.Millisecond
)

// Cluster is the part of a store.Store through which nodes share a provider's places.
type Cluster interface {
	SharePlaces(ctx context.Context, d store.PlaceDemand, limit int) (store.PlaceSupply, error)
}

// Run shares the places with the other nodes until ctx ends. On a node that is alone it returns at once.
// While a provider has no limit, its calls wait for no database, and their number is stored only now and then.
func (c *Control) Run(ctx context.Context) {
	if c.deps.Cluster == nil {
		return
	}
	woken, stop := c.deps.Bus.Listen(topicPlaces)
	defer stop()
	ticker := time.NewTicker(syncInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.changed:
		case <-woken:
		case <-ticker.C:
		}
		for _, g := range c.allGates() {
			if g.needsSync() {
				g.sync(ctx)
			}
		}
	}
}

// notify has a change in the gate's calls stored at once, if a limit applies.
func (g *gate) notify() {
	if g.control.deps.Cluster == nil || g.currentLimit() == 0 {
		return
	}
	select {
	case g.control.changed <- struct{}{}:
	default:
	}
}

func (g *gate) demand() (d store.PlaceDemand, ownLimit int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	load := g.places.Load()
	d = store.PlaceDemand{Provider: g.provider, NodeID: g.control.deps.NodeID, Held: load.Used, Learnt: g.learnt()}
	if load.Waiting > 0 {
		d.Waiting, d.NextHeld, d.NextSince = true, load.Next.Held, load.Next.LastServed.UnixMicro()
	}
	return d, g.configured
}

func (g *gate) needsSync() bool {
	g.syncMu.Lock()
	defer g.syncMu.Unlock()
	d, _ := g.demand()
	return d.Waiting || d != g.published
}

// sync stores this node's demand, learns of the others', and takes a place if it is this node's turn.
func (g *gate) sync(ctx context.Context) {
	g.syncMu.Lock()
	defer g.syncMu.Unlock()
	deps := g.control.deps
	d, configured := g.demand()
	supply, err := deps.Cluster.SharePlaces(ctx, d, configured)
	if err != nil {
		deps.Logger.Debug("could not share a provider's places", "event", "provider.places", "provider", g.provider, "error", err)
		// The write may have gone through, so it is made again.
		g.published = store.PlaceDemand{}
		return
	}
	if supply.OthersMayTake && d != g.published {
		deps.Bus.Wake(topicPlaces)
	}
	if supply.Granted {
		// The place is stored as held even if its turn has left meanwhile. The next sync corrects that.
		d.Held++
		g.places.GrantNext()
		g.notify()
	}
	g.published = d
	g.mu.Lock()
	defer g.mu.Unlock()
	g.elsewhere = supply
	g.applyLimit()
}

// refreshCalls has the other nodes store how many calls they have now, and reads that.
func (g *gate) refreshCalls(ctx context.Context) {
	g.control.deps.Bus.Wake(topicPlaces)
	for wait := reportTime; wait <= maxReportTime && backoff.Sleep(ctx, wait) == nil; wait *= 2 {
		g.sync(ctx)
		if g.calls() > 0 {
			return
		}
	}
}
