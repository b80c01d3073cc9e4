package agent

import (
	"context"

	"github.com/parley/parley/config"
	"github.com/parley/parley/wire"
)

// Queues is where a turn waits for what is scarce, in fair order across people. The sender is told of a wait that lasts.
// Wait for nothing while the reply has output that may yet be rewound.
type Queues interface {
	// Join begins the tries at one answer from a provider. They share its queue_timeout.
	Join(config.Provider) Ticket
	// HoldMemory waits until the node's memory budget has room for bytes.
	HoldMemory(ctx context.Context, bytes int) (Memory, error)
}

// Ticket is a turn's claim on a place at a provider. A place is the right to have one call in flight.
type Ticket interface {
	// Wait returns nil once the turn has a place. It fails with ErrQueueTimeout, or when ctx ends.
	Wait(ctx context.Context) error
	// Release must follow each Wait that succeeded, with the outcome of the call. It reports whether the call failed only
	// because the provider is full. The caller should then Wait again, and count no failure.
	Release(ctx context.Context, outcome error) (full bool)
}

// Memory is a part of the node's memory budget.
type Memory interface {
	// Resize corrects the amount, once it is known. It never waits.
	Resize(bytes int)
	// Release gives it back. Only the first call counts.
	Release()
}

// ErrQueueTimeout says that no place at a provider became free in time.
var ErrQueueTimeout = wire.Errorf(wire.CodeProviderRateLimited,
	"the model was busy with other messages for as long as one may wait (queue_timeout): try again later")

// noQueues stands in for the Queues of an Input that has none. Nothing waits.
type noQueues struct{}

func (noQueues) Join(config.Provider) Ticket                     { return noTicket{} }
func (noQueues) HoldMemory(context.Context, int) (Memory, error) { return noMemory{}, nil }

type noTicket struct{}

func (noTicket) Wait(context.Context) error          { return nil }
func (noTicket) Release(context.Context, error) bool { return false }

type noMemory struct{}

func (noMemory) Resize(int) {}
func (noMemory) Release()   {}
