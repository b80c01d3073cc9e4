package admission_test

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/chat/internal/admission"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// addNode returns the queues of one more node on the gateway's database and bus.
func addNode(t *testing.T, g *chattest.Gateway, id string) *admission.Control {
	return addNodeOn(t, g, id, g.Store)
}

func addNodeOn(t *testing.T, g *chattest.Gateway, id string, cluster admission.Cluster) *admission.Control {
	expect.NoError(t, g.Store.RenewNode(t.Context(), store.Node{ID: id}, time.Hour))
	c := admission.New(admission.Deps{MemoryBytes: mib, Cluster: cluster, NodeID: id, Bus: g.Bus, Logger: slog.New(slog.DiscardHandler)})
	var running sync.WaitGroup
	running.Go(func() { c.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return c
}

type unobserved struct{}

func (unobserved) Waiting(wire.WaitReason)           {}
func (unobserved) Waited(wire.WaitReason, time.Time) {}

// server is a provider whose calls take a second.
type server struct {
	entry    config.Provider
	capacity int
	// refuses, if set, picks calls to refuse whatever the load.
	refuses func(person string) bool

	mu               sync.Mutex
	serving, busiest int
	served           []string
	calls, failed    int
}

func newServer(capacity, maxConcurrent int) *server {
	return &server{capacity: capacity, entry: config.Provider{Name: "local", MaxConcurrent: maxConcurrent, QueueTimeout: time.Minute}}
}

// ask does as the model loop does, without retries.
func (s *server) ask(ctx context.Context, node *admission.Control, person string) {
	ticket := admission.Turn{Control: node, Person: person, Since: time.Now(), Observer: unobserved{}}.Join(s.entry)
	var err error
	for full := true; full; {
		if err = ticket.Wait(ctx); err != nil {
			break
		}
		err = s.call(person)
		full = ticket.Release(ctx, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.failed++
		return
	}
	s.served = append(s.served, person)
}

func (s *server) call(person string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	if s.serving == s.capacity || (s.refuses != nil && s.refuses(person)) {
		return &provider.Error{Status: http.StatusTooManyRequests, Transient: true}
	}
	s.serving++
	s.busiest = max(s.busiest, s.serving)
	s.mu.Unlock()
	time.Sleep(time.Second)
	s.mu.Lock()
	s.serving--
	return nil
}

func TestNodesShareAConfiguredLimitFairly(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		a, b := addNode(t, g, "a"), addNode(t, g, "b")
		s := newServer(100, 3)
		var turns sync.WaitGroup
		for range 20 {
			turns.Go(func() { s.ask(t.Context(), a, "ada") })
		}
		chattest.Pass(100 * time.Millisecond)
		began := time.Now()
		s.ask(t.Context(), b, "bob")
		expect.Equal(t, "Bob waits for one call of Ada's", time.Since(began), 1900*time.Millisecond)
		turns.Wait()
		expect.Equal(t, "served, and the most at once", []int{len(s.served), s.busiest}, []int{21, 3})
		expect.Equal(t, "with no place left unused", time.Since(began), 6900*time.Millisecond)
	})
}

func TestAnotherNodesCallsExplainARefusal(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		a, b := addNode(t, g, "a"), addNode(t, g, "b")
		s := newServer(4, 0)
		var turns sync.WaitGroup
		for range 4 {
			turns.Go(func() { s.ask(t.Context(), a, "ada") })
		}
		chattest.Pass(time.Millisecond)
		turns.Go(func() { s.ask(t.Context(), b, "bob") })
		chattest.Pass(200 * time.Millisecond)
		expect.Equal(t, "failed", s.failed, 0)
		for range 20 {
			turns.Go(func() { s.ask(t.Context(), a, "ada") })
			turns.Go(func() { s.ask(t.Context(), b, "bob") })
		}
		chattest.Pass(500 * time.Millisecond)
		expect.Equal(t, "the limit on Bob's node", b.Load().Providers["local"].Limit, 4)
		turns.Wait()
		expect.Equal(t, "served and failed", []int{len(s.served), s.failed}, []int{45, 0})
	})
}

type slowCluster struct{ admission.Cluster }

func (c slowCluster) SharePlaces(ctx context.Context, d store.PlaceDemand, limit int) (store.PlaceSupply, error) {
	if err := backoff.Sleep(ctx, 500*time.Millisecond); err != nil {
		return store.PlaceSupply{}, err
	}
	return c.Cluster.SharePlaces(ctx, d, limit)
}

func TestTheCallsOfANodeThatIsSlowToReportExplainARefusalToo(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		slow, b := addNodeOn(t, g, "a", slowCluster{g.Store}), addNode(t, g, "b")
		s := newServer(1, 0)
		var turns sync.WaitGroup
		turns.Go(func() { s.ask(t.Context(), slow, "ada") })
		chattest.Pass(time.Millisecond)
		s.ask(t.Context(), b, "bob")
		turns.Wait()
		expect.Equal(t, "served", s.served, []string{"ada", "bob"})
	})
}

func TestAnOutageFailsATurnInAClusterToo(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		a, b := addNode(t, g, "a"), addNode(t, g, "b")
		s := newServer(0, 0)
		began := time.Now()
		var turns sync.WaitGroup
		turns.Go(func() { s.ask(t.Context(), a, "ada") })
		chattest.Pass(50 * time.Millisecond)
		s.ask(t.Context(), b, "bob")
		turns.Wait()
		expect.Equal(t, "failed, and soon", []any{s.failed, time.Since(began) < 10*time.Second}, []any{2, true}, time.Since(began))
	})
}

func TestADeadNodesPlacesAreFreed(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		s := newServer(100, 1)
		expect.NoError(t, g.Store.RenewNode(t.Context(), store.Node{ID: "dead"}, time.Hour))
		chattest.Must(g.Store.SharePlaces(t.Context(), store.PlaceDemand{Provider: "local", NodeID: "dead", Held: 1}, 1))
		a := addNode(t, g, "a")
		go s.ask(t.Context(), a, "ada")
		chattest.Pass(5 * time.Second)
		expect.Equal(t, "before", a.Load().Providers["local"].Waiting, 1)
		expect.NoError(t, g.Store.RenewNode(t.Context(), store.Node{ID: "dead"}, -time.Second))
		chattest.Pass(2 * time.Second)
		expect.Equal(t, "served", s.served, []string{"ada"})
	})
}
