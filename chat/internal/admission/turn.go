package admission

import (
	"context"
	"time"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/fair"
	"github.com/parley/parley/wire"
)

// noticeDelay keeps a short wait from being announced.
const noticeDelay = 500 * time.Millisecond

// Observer hears of a turn's waits, on the turn's goroutine. It is not told of short ones.
type Observer interface {
	Waiting(reason wire.WaitReason)
	Waited(reason wire.WaitReason, began time.Time)
}

// Turn is one run's agent.Queues. It is for one goroutine.
type Turn struct {
	Control *Control
	// Person is whose share the turn uses. Of that person's turns, the one with the earliest Since goes first.
	Person   string
	Since    time.Time
	Observer Observer
	// GivenBytes is the size of a history that came with the message. It is read whole, whatever the agent asks for.
	GivenBytes int
}

// HoldMemory implements agent.Queues. A person's turns have a share of their own, beside that person's requests.
func (t Turn) HoldMemory(ctx context.Context, bytes int) (agent.Memory, error) {
	hold := t.Control.memory.Request("turn "+t.Person, bytes+2*t.GivenBytes, t.Since)
	if err := t.await(ctx, hold, wire.WaitForMemory); err != nil {
		return nil, err
	}
	return hold, nil
}

// AwaitAgent waits for one of an outside agent's processes. It releases the hold if it fails.
func (t Turn) AwaitAgent(ctx context.Context, hold *fair.Hold) error {
	return t.await(ctx, hold, wire.WaitForAgent)
}

// await releases the hold if it fails.
func (t Turn) await(ctx context.Context, hold *fair.Hold, reason wire.WaitReason) error {
	if hold.IsGranted() {
		return nil
	}
	began := time.Now()
	notice := time.After(noticeDelay)
	for {
		select {
		case <-hold.Granted():
			return nil
		case <-ctx.Done():
			hold.Release()
			return context.Cause(ctx)
		case <-notice:
			t.Observer.Waiting(reason)
			defer t.Observer.Waited(reason, began)
		}
	}
}

// Join implements agent.Queues.
func (t Turn) Join(entry config.Provider) agent.Ticket {
	now := time.Now()
	return &ticket{turn: t, gate: t.Control.gateOf(entry), deadline: now.Add(entry.QueueTimeout), lastRefused: now}
}
