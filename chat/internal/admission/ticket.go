package admission

import (
	"context"
	"errors"
	"time"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/fair"
	"github.com/parley/parley/wire"
)

const (
	// promptRefusal is how soon a full server says so. A slower refusal, beside calls that have no answer either, is an outage.
	promptRefusal = 5 * time.Second
	// refusalsToLearn is how often one request must be refused to set the limit, if few others are.
	refusalsToLearn = 3
	// maxLimitsSet is how often one request may set the limit. After that the fault may be its own, as when it is too large
	// for the account's rate.
	maxLimitsSet = 3
	// A refused request that sets no limit steps aside, for ever longer pauses.
	firstPause = 250 * time.Millisecond
	maxPause   = 5 * time.Second
)

// ticket implements agent.Ticket.
type ticket struct {
	turn Turn
	gate *gate
	// deadline moves on by the time that a failed call and the pause after it take, which are no waiting.
	deadline time.Time
	failed   bool

	place    *fair.Hold
	placedAt time.Time
	// onTrial says that the place is beyond the learnt limit.
	onTrial bool
	// lastRefused is when the provider last refused this request, or else when the ticket was made.
	lastRefused                 time.Time
	refusals, limitsSet, pauses int
	// The next try comes no sooner than retryAfter. It also waits out the pause, unless confirmed is closed first.
	retryAfter, pause time.Duration
	confirmed         <-chan struct{}
}

func (t *ticket) Wait(ctx context.Context) error {
	if t.failed {
		t.deadline = t.deadline.Add(time.Since(t.placedAt))
	}
	if err := t.sitOutPause(ctx); err != nil {
		return err
	}
	t.place = t.gate.places.Request(t.turn.Person, 1, t.turn.Since)
	queued := !t.place.IsGranted()
	// The learnt limit may come from requests that are refused for a fault of their own, so everyone else may try it once.
	jumped := queued && t.refusals == 0 && t.place.GrantIfAlone(t.gate.trialRule())
	t.onTrial = jumped && t.gate.calls() > t.gate.currentLimit()
	if queued {
		t.gate.notify()
		ctx, cancel := context.WithDeadlineCause(ctx, t.deadline, agent.ErrQueueTimeout)
		defer cancel()
		if err := t.turn.await(ctx, t.place, wire.WaitForModel); err != nil {
			t.gate.notify()
			return err
		}
	}
	t.placedAt = time.Now()
	t.gate.noteCall()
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
	defer func() { t.failed = !full }()
	if outcome == nil {
		g.noteSuccess()
	}
	fault, failed := errors.AsType[*provider.Error](outcome)
	if !failed || !fault.MayBeFull() || time.Now().Add(fault.RetryAfter).After(t.deadline) {
		return false
	}
	others, busy := t.othersBeingServed(ctx)
	t.lastRefused = time.Now()
	if busy {
		t.noteRefusal(others, fault.RetryAfter)
	}
	return busy
}

// noteRefusal sets the limit if the refusal is no stray, and decides when to try again.
func (t *ticket) noteRefusal(others int, retryAfter time.Duration) {
	t.refusals++
	t.retryAfter = retryAfter
	frequent := t.gate.noteRefusal()
	if t.onTrial {
		// The limit was right. The request joins the line.
		return
	}
	if (frequent || t.refusals >= refusalsToLearn) && t.limitsSet < maxLimitsSet {
		t.limitsSet++
		t.gate.learn(others)
		return
	}
	t.pause = backoff.Delay(t.pauses, firstPause, maxPause)
	t.pauses++
	t.confirmed = t.gate.nextLimit()
}

// othersBeingServed counts the other calls in flight, and says whether they, or one that has just succeeded, explain a refusal.
func (t *ticket) othersBeingServed(ctx context.Context) (others int, busy bool) {
	prompt := time.Since(t.placedAt) < promptRefusal
	// Counted before the refresh too, since another node's calls may end during it.
	others = t.gate.calls() - 1
	if t.gate.control.deps.Cluster != nil && t.gate.places.Load().Used == 1 {
		// While this turn only waits, it must not look like a call that is being served.
		t.place.Release()
		t.gate.refreshCalls(ctx)
		others = max(others, t.gate.calls())
	}
	return others, t.gate.succeededSince(t.lastRefused) || (others > 0 && prompt)
}
