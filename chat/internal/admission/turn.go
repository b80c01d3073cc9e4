package admission

import (
	"context"
	"errors"
	"time"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/fair"
	"github.com/parley/parley/wire"
)

const (
	// noticeDelay keeps a short wait from being announced.
	noticeDelay = 500 * time.Millisecond
	// promptRefusal is how soon a full server says so. A slower refusal, beside calls that have no answer either, is an outage.
	promptRefusal = 5 * time.Second
	// trustedRefusals is how often one request may set the limit. After that the fault may be its own, as when it is too large
	// for the account's rate, so it steps aside for ever longer pauses.
	trustedRefusals = 3
	firstPause      = 250 * time.Millisecond
	maxPause        = 5 * time.Second
)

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

// ticket implements agent.Ticket.
type ticket struct {
	turn     Turn
	gate     *gate
	deadline time.Time

	place    *fair.Hold
	placedAt time.Time
	// lastRefused is when the provider last refused this request, or else when the ticket was made.
	lastRefused time.Time
	refusals    int
	// The next try comes no sooner than retryAfter. It also waits out the pause, unless confirmed is closed first.
	retryAfter, pause time.Duration
	confirmed         <-chan struct{}
}

func (t *ticket) Wait(ctx context.Context) error {
	if err := t.sitOutPause(ctx); err != nil {
		return err
	}
	t.place = t.gate.places.Request(t.turn.Person, 1, t.turn.Since)
	if !t.place.IsGranted() {
		t.gate.notify()
		ctx, cancel := context.WithDeadlineCause(ctx, t.deadline, agent.ErrQueueTimeout)
		defer cancel()
		if err := t.turn.await(ctx, t.place, wire.WaitForModel); err != nil {
			t.gate.notify()
			return err
		}
	}
	t.placedAt = time.Now()
	return nil
}

func (t *ticket) sitOutPause(ctx context.Context) error {
	retryAfter, pause := t.retryAfter, t.pause
	t.retryAfter, t.pause = 0, 0
	if max(retryAfter, pause) == 0 {
		return nil
	}
	if max(retryAfter, pause) >= noticeDelay {
		t.turn.Observer.Waiting(wire.WaitForModel)
		defer t.turn.Observer.Waited(wire.WaitForModel, time.Now())
	}
	select {
	case <-time.After(pause):
	case <-t.confirmed:
	case <-ctx.Done():
	}
	return backoff.Sleep(ctx, retryAfter-time.Since(t.lastRefused))
}

func (t *ticket) Release(ctx context.Context, outcome error) (full bool) {
	g := t.gate
	defer g.notify()
	// The place is kept until the limit is lowered, or the next turn would take it and be refused too.
	defer t.place.Release()
	if outcome == nil {
		g.noteSuccess()
	}
	fault, failed := errors.AsType[*provider.Error](outcome)
	if !failed || !fault.MayBeFull() || time.Now().Add(fault.RetryAfter).After(t.deadline) {
		return false
	}
	others, busy := t.othersBeingServed(ctx)
	t.lastRefused = time.Now()
	if !busy {
		return false
	}
	t.retryAfter = fault.RetryAfter
	t.refusals++
	if t.refusals <= trustedRefusals {
		g.learn(others)
		return true
	}
	t.pause = backoff.Delay(t.refusals-trustedRefusals-1, firstPause, maxPause)
	t.confirmed = g.nextLimit()
	return true
}

// othersBeingServed counts the other calls in flight, and says whether they, or one that has just succeeded, explain a refusal.
func (t *ticket) othersBeingServed(ctx context.Context) (others int, busy bool) {
	prompt := time.Since(t.placedAt) < promptRefusal
	if t.gate.places.Load().Used == 1 {
		t.gate.refreshCalls(ctx)
	}
	others = t.gate.calls() - 1
	return others, t.gate.succeededSince(t.lastRefused) || (others > 0 && prompt)
}
