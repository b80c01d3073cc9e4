package admission_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/chat/internal/admission"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
)

func newLoneNode() *admission.Control {
	return admission.New(admission.Deps{MemoryBytes: mib, Logger: slog.New(slog.DiscardHandler)})
}

// askSteadily begins turns at even steps for 20 s, and returns how long they took, the quickest first.
func (s *server) askSteadily(ctx context.Context, node *admission.Control, person string, perSecond int) []time.Duration {
	times := make([]time.Duration, 20*perSecond)
	var turns sync.WaitGroup
	for i := range times {
		turns.Go(func() {
			began := time.Now()
			s.ask(ctx, node, person)
			times[i] = time.Since(began)
		})
		time.Sleep(time.Second / time.Duration(perSecond))
	}
	turns.Wait()
	slices.Sort(times)
	return times
}

func TestRequestsThatAreAlwaysRefusedDoNotSlowOthers(t *testing.T) {
	for _, maxConcurrent := range []int{0, 100} {
		synctest.Test(t, func(t *testing.T) {
			node, s := newLoneNode(), newServer(100, maxConcurrent)
			s.refuses = func(person string) bool { return person == "ada" }
			var refused sync.WaitGroup
			refused.Go(func() { s.askSteadily(t.Context(), node, "ada", 5) })
			times := s.askSteadily(t.Context(), node, "bob", 10)
			expect.Equal(t, "the slowest of Bob's turns", slices.Max(times), time.Second)
			refused.Wait()
		})
	}
}

func TestStrayRefusalsBuildNoQueue(t *testing.T) {
	for _, perSecond := range []int{3, 30} {
		synctest.Test(t, func(t *testing.T) {
			node, s := newLoneNode(), newServer(10_000, 0)
			random := rand.New(rand.NewPCG(1, 1))
			s.refuses = func(string) bool { return random.IntN(20) == 0 }
			times := s.askSteadily(t.Context(), node, "ada", perSecond)
			if median := times[len(times)/2]; median > 2*time.Second {
				t.Errorf("at %d a second, half of the turns took over %v", perSecond, median)
			}
		})
	}
}

func TestManyPeopleKeepAFullProviderBusyWithFewRefusals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node, s := newLoneNode(), newServer(10, 0)
		s.entry.QueueTimeout = time.Hour
		began := time.Now()
		var turns sync.WaitGroup
		for i := range 1000 {
			turns.Go(func() { s.ask(t.Context(), node, fmt.Sprint("person", i%100)) })
			time.Sleep(time.Millisecond)
		}
		turns.Wait()
		expect.Equal(t, "served", len(s.served), 1000)
		if took := time.Since(began); took > 102*time.Second || s.calls > 1400 {
			t.Errorf("it took %v and %d calls", took, s.calls)
		}
	})
}

func TestAFailedCallsTimeIsNoWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node, s := newLoneNode(), newServer(1, 1)
		entry := config.Provider{Name: s.entry.Name, MaxConcurrent: 1, QueueTimeout: 2 * time.Second}
		ticket := admission.Turn{Control: node, Person: "ada", Observer: unobserved{}}.Join(entry)
		expect.NoError(t, ticket.Wait(t.Context()))
		go s.ask(t.Context(), node, "bob")
		chattest.Pass(3 * time.Second)
		ticket.Release(t.Context(), &provider.Error{Kind: provider.Network, Transient: true})
		expect.NoError(t, ticket.Wait(t.Context()))
		synctest.Wait()
		expect.Equal(t, "served before the retry", s.served, []string{"bob"})
	})
}
