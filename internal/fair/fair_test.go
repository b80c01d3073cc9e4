package fair_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/parley/parley/internal/fair"
	"github.com/parley/parley/internal/testing/expect"
)

// request lets a moment pass first, so that no two requests are of the same age.
func request(p *fair.Pool, owner string, size int) *fair.Hold {
	time.Sleep(time.Millisecond)
	return p.Request(owner, size, time.Now())
}

func granted(holds ...*fair.Hold) (states []bool) {
	for _, h := range holds {
		states = append(states, h.IsGranted())
	}
	return states
}

func TestANewcomerGoesBeforeALongQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := fair.NewPool(fair.UpTo(1))
		var flood []*fair.Hold
		for range 1000 {
			flood = append(flood, request(p, "ada", 1))
		}
		first, second := request(p, "bob", 1), request(p, "bob", 1)
		// With one place, everyone holds nothing when it is free, so they take turns.
		for _, next := range []*fair.Hold{flood[0], first, flood[1], second, flood[2]} {
			expect.Equal(t, "the next in line is served", next.IsGranted(), true)
			expect.Equal(t, "used", p.Load().Used, 1)
			time.Sleep(time.Millisecond)
			next.Release()
		}
	})
}

func TestWhoeverHoldsLeastGoesNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := fair.NewPool(fair.UpTo(4))
		request(p, "ada", 2)
		request(p, "bob", 1)
		last := request(p, "cy", 1)
		ada, bob := request(p, "ada", 1), request(p, "bob", 1)
		last.Release()
		expect.Equal(t, "ada and bob", granted(ada, bob), []bool{false, true})
	})
}

func TestAnOwnersOldestWorkGoesFirst(t *testing.T) {
	p := fair.NewPool(fair.Never)
	now := time.Now()
	young, old := p.Request("ada", 1, now), p.Request("ada", 1, now.Add(-time.Minute))
	expect.Equal(t, "there was one to grant", p.GrantNext(), true)
	expect.Equal(t, "young and old", granted(young, old), []bool{false, true})
	p.SetRule(fair.Always)
	expect.Equal(t, "after the rule changed", young.IsGranted(), true)
	expect.Equal(t, "there was none to grant", p.GrantNext(), false)
}

func TestALargeRequestHoldsBackOnlyItsOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := fair.NewPool(fair.UpTo(10))
		held := request(p, "cy", 5)
		large, behindIt, other := request(p, "ada", 8), request(p, "ada", 1), request(p, "bob", 1)
		expect.Equal(t, "at first", granted(large, behindIt, other), []bool{false, false, true})
		held.Resize(1)
		expect.Equal(t, "with more room", granted(large, behindIt), []bool{true, false})
	})
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	p := fair.NewPool(fair.Never)
	gone := errors.New("gone")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(gone)
	_, err := p.Acquire(ctx, "ada", 1)
	expect.Equal(t, "the error", err, gone)
	expect.Equal(t, "the load", p.Load(), fair.Load{})
}

func TestTheLimitHoldsAndNothingIsStranded(t *testing.T) {
	const limit = 20
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := fair.NewPool(fair.UpTo(limit))
		var holds []*fair.Hold
		for range 300 {
			if at := random.IntN(2*len(holds) + 1); at < len(holds) {
				holds[at].Release()
				holds[at].Release()
				holds = slices.Delete(holds, at, at+1)
			} else {
				holds = append(holds, p.Request(fmt.Sprint(random.IntN(5)), 1+random.IntN(limit), time.Now()))
			}
			if load := p.Load(); load.Used > limit || load.Used == 0 && load.Waiting > 0 {
				t.Fatalf("seed %d: %+v", seed, load)
			}
		}
		for _, h := range holds {
			h.Release()
		}
		expect.Equal(t, "the load at the end", p.Load(), fair.Load{}, seed)
	}
}
