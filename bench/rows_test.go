//go:build peers && linux

package bench

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/testing/fakewebhook"
	"github.com/parley/parley/internal/testing/harness"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// hundredfold compares a measure on 100 times the rows with the same on few. The goal is a ratio of at most 2.
func hundredfold(t *testing.T, few int, measure func(t *testing.T, rows int) figures) {
	at := func(factor int) side {
		return side{fmt.Sprint(factor, "x"), func(t *testing.T) figures { return measure(t, factor*few) }}
	}
	compare(t, at(size(100, 2)), at(1))
}

// withStore opens the database of a gateway that is not running.
func (s *target) withStore(t *testing.T, use func(*store.Store)) {
	cfg, err := config.Load(filepath.Join(s.Dir, "parley.toml"))
	must(t, err)
	st, err := store.Open(t.Context(), cfg.Storage().Dir, cfg.Storage().PostgresURL)
	must(t, err)
	defer st.Close()
	use(st)
}

func TestHundredfoldDeliveries(t *testing.T) {
	measured := size(1000, 5)
	hundredfold(t, measured+1, func(t *testing.T, rows int) figures {
		peer := fakewebhook.New()
		t.Cleanup(peer.Close)
		s := startParley(t, fmt.Sprintf(`channels = [{ name = "desk", plugin = "webhook", settings = { secret = %q, reply_url = %q },
			bindings = [{ channel = "support", agent = "assistant", default_role = "operator" }] }]`, fakewebhook.Secret, peer.URL+"/replies"))
		awaitTaken := func(count int) []fakewebhook.Reply {
			ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
			defer cancel()
			taken, err := peer.Taken.Await(ctx, func(taken []fakewebhook.Reply) bool { return len(taken) >= count })
			must(t, err)
			return taken
		}
		s.API(s.tokens[0]).Post("/api/channels/desk/messages", map[string]string{"chatId": "support", "content": "news"}).OK()
		sample := awaitTaken(1)[0].Egress
		s.Stop()
		s.withStore(t, func(st *store.Store) { addDeliveries(t, st, sample, rows) })

		s.Start()
		// The measure begins once the plugin is up.
		already := len(awaitTaken(2))
		cpu, began := s.cpu(t), time.Now()
		sent := float64(max(1, len(awaitTaken(2+measured))-already))
		return figures{"CPU per delivery, µs": (s.cpu(t) - cpu) / sent, "time per delivery, ms": milliseconds(began) / sent}
	})
}

// addDeliveries queues copies of sample, all for its chat.
func addDeliveries(t *testing.T, st *store.Store, sample wire.Egress, count int) {
	copies := slices.Repeat([]wire.Egress{sample}, count)
	for i := range copies {
		copies[i].Message.ID = store.NewID[string]()
	}
	for some := range slices.Chunk(copies, 1000) {
		_, err := st.Apply(t.Context(), store.Change{Deliveries: some})
		must(t, err)
	}
}

// addUsage books a call for each of so many people today.
func addUsage(t *testing.T, st *store.Store, people int) {
	charges := make([]store.Charge, people)
	for i := range charges {
		account := store.Account{Tenant: config.DefaultTenant, Person: fmt.Sprint("desk:", i), AgentID: "assistant", Channel: "desk"}
		charges[i] = store.Charge{Account: account, Model: "fake/small", Tokens: wire.Tokens{Input: 20, Output: 10}}
	}
	for some := range slices.Chunk(charges, 1000) {
		must(t, st.Settle(t.Context(), store.Turn{}, store.Spent{Charges: some}))
	}
}

func TestHundredfoldUsage(t *testing.T) {
	hundredfold(t, size(1000, 5), func(t *testing.T, rows int) figures {
		s := newParley(t, plainModel(t), `budgets = [
			{ per = "tenant", monthly_tokens = 1_000_000_000_000 }, { per = "user", daily_tokens = 1_000_000_000 }]`)
		s.withStore(t, func(st *store.Store) { addUsage(t, st, rows) })
		s.Start()
		turns := converse(t, s, s.connect(t, size(200, 2)), "c", size(turnsInConversation, 1))
		return figures{
			"CPU per budgeted turn, µs":      turns["CPU per turn, µs"],
			"CPU per report by day, µs":      s.cpuPerGet(t, "/api/admin/usage?by=day,agent"),
			"CPU per report by user, µs":     s.cpuPerGet(t, "/api/admin/usage?by=user"),
			"CPU per report of one user, µs": s.cpuPerGet(t, "/api/usage"),
		}
	})
}

func TestHundredfoldAudit(t *testing.T) {
	hundredfold(t, size(1000, 5), func(t *testing.T, rows int) figures {
		s := newParley(t, plainModel(t))
		s.withStore(t, func(st *store.Store) {
			inParallel(t, rows, 256, func(i int) error {
				return st.AddAudit(t.Context(), store.AuditEntry{
					Tenant: config.DefaultTenant, Action: "post", Outcome: store.OutcomeOK, Actor: fmt.Sprint("actor", i%5),
				})
			})
		})
		s.Start()
		return figures{
			"CPU per page of one actor, µs":         s.cpuPerGet(t, "/api/admin/audit?actor=actor1"),
			"CPU per filter that finds nothing, µs": s.cpuPerGet(t, "/api/admin/audit?action=post&outcome=failed"),
		}
	})
}

// cpuPerGet is in microseconds.
func (s *target) cpuPerGet(t *testing.T, path string) float64 {
	api, requests, cpu := s.API(s.tokens[0]), size(1000, 2), s.cpu(t)
	for range requests {
		api.Get(path).OK()
	}
	return (s.cpu(t) - cpu) / float64(requests)
}
