// Package admission makes work wait for what is scarce: a place at a model provider, and memory.
//
// Guarantees:
//   - Whoever holds least goes next, so one person's many turns do not delay another's first.
//   - No more calls go to a provider at once than its max_concurrent, across the cluster.
//   - A provider's refusal means "full" only while our other calls to it are in flight or succeeding.
//   - A stray refusal sets no limit. A limit that one person's refusals set holds back another only once they are refused too.
//   - Nobody is granted more than a third of the memory that the others leave.
//   - Every wait ends when its context does.
package admission

import (
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/fair"
)

// Deps are what a Control works with.
type Deps struct {
	MemoryBytes int
	// Cluster is nil on a node that is alone.
	Cluster Cluster
	NodeID  string
	Bus     *bus.Bus
	Logger  *slog.Logger
}

// Control holds one node's queues. It is safe for concurrent use.
type Control struct {
	deps   Deps
	memory *fair.Pool
	// changed holds at most one signal: a gate has news for the cluster.
	changed chan struct{}

	mu    sync.Mutex
	gates map[string]*gate
}

// New returns a Control. In a cluster, Run must be running for places to be granted.
func New(d Deps) *Control {
	return &Control{deps: d, memory: fair.NewPool(memoryRule(d.MemoryBytes)), changed: make(chan struct{}, 1), gates: map[string]*gate{}}
}

// gateOf follows a reload of the provider's max_concurrent.
func (c *Control) gateOf(entry config.Provider) *gate {
	c.mu.Lock()
	g := c.gates[entry.Name]
	if g == nil {
		g = newGate(c, entry.Name)
		c.gates[entry.Name] = g
	}
	c.mu.Unlock()
	g.configure(entry.MaxConcurrent)
	return g
}

func (c *Control) allGates() []*gate {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Values(c.gates))
}

// Load is what a node's queues hold at one moment.
type Load struct {
	MemoryBytes, WaitingForMemory int
	// Providers has those that the node has called, by name.
	Providers map[string]ProviderLoad
}

// ProviderLoad counts a node's calls to one provider. Limit is the configured or learnt one, and 0 if there is none.
type ProviderLoad struct{ Calls, Waiting, Limit int }

// Load returns the present state.
func (c *Control) Load() Load {
	memory := c.memory.Load()
	load := Load{MemoryBytes: memory.Used, WaitingForMemory: memory.Waiting, Providers: map[string]ProviderLoad{}}
	for _, g := range c.allGates() {
		places := g.places.Load()
		load.Providers[g.provider] = ProviderLoad{Calls: places.Used, Waiting: places.Waiting, Limit: g.currentLimit()}
	}
	return load
}
