//go:build peers && linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/testing/harness"
	"github.com/parley/parley/store"
)

// target is a server under measurement.
type target struct {
	*harness.Gateway
	model model
	// tokens holds one for each of the users, who are admins so that they may read the metrics.
	tokens     []string
	isBaseline bool
}

// newParley has the default configuration, but for limits that one address and few users would reach.
func newParley(t *testing.T, m model, fragments ...string) *target {
	g := harness.New(t, append([]string{harness.Agent(m.url), fmt.Sprintf(`
security = { secret = %q, messages_per_minute = 1_000_000 }
limits.sockets_per_address = 50_000`, harness.Secret)}, fragments...)...)
	g.Env = append(g.Env, m.env...)
	return &target{Gateway: g, model: m, tokens: createUsers(t, g, size(1000, 5))}
}

func startParley(t *testing.T, fragments ...string) *target {
	s := newParley(t, plainModel(t), fragments...)
	s.Start()
	return s
}

func createUsers(t *testing.T, g *harness.Gateway, count int) []string {
	cfg, err := config.Load(filepath.Join(g.Dir, "parley.toml"))
	must(t, err)
	st, err := store.Open(t.Context(), cfg.Storage().Dir, cfg.Storage().PostgresURL)
	must(t, err)
	defer st.Close()
	accounts, tokens := auth.NewAccounts(st, harness.Secret), make([]string, count)
	inParallel(t, count, 64, func(i int) error {
		u, err := accounts.AddUser(t.Context(), auth.NewUser{Email: fmt.Sprint("user", i, "@example.com"), Tenant: config.DefaultTenant, Role: auth.RoleAdmin})
		if err == nil {
			tokens[i], err = accounts.CreateToken(t.Context(), u, "", nil, time.Hour)
		}
		return err
	})
	return tokens
}

func plainNode(t *testing.T) *target { return startNode(t, plainModel(t)) }

func startNode(t *testing.T, m model) *target {
	s := &target{Gateway: harness.New(t), model: m, tokens: []string{"none"}, isBaseline: true}
	_, port, _ := strings.Cut(s.Addr, ":")
	cmd := exec.Command("node", "../e2e/peers/baseline.js", port, m.url)
	cmd.Env = slices.Concat(s.Env, m.env, []string{"NODE_ENV=production"})
	s.Process = harness.Spawn(t, cmd)
	harness.Eventually(t, "Node", s.Ready)
	return s
}

func inParallel(t *testing.T, count, atOnce int, do func(i int) error) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	must(t, group.Wait())
}

func (s *target) connect(t *testing.T, count int) []*client {
	clients := make([]*client, count)
	t.Cleanup(func() {
		for _, c := range clients {
			if c != nil {
				c.Close()
			}
		}
	})
	inParallel(t, count, 64, func(i int) (err error) {
		clients[i], err = dial(s.Addr, s.tokens[i%len(s.tokens)])
		return err
	})
	return clients
}

// cpu is the process's user and system time so far, in microseconds.
func (s *target) cpu(t *testing.T) (total float64) {
	const microsecondsPerTick = 10_000
	stat, err := os.ReadFile(fmt.Sprint("/proc/", s.PID(), "/stat"))
	must(t, err)
	for _, field := range strings.Fields(string(stat))[13:15] {
		ticks, err := strconv.ParseFloat(field, 64)
		must(t, err)
		total += ticks * microsecondsPerTick
	}
	return total
}

func (s *target) resident(t *testing.T) float64 { return memory(t, s.PID(), "status", "VmRSS") }

// memory reads a field of a file in /proc, in MiB.
func memory(t *testing.T, pid int, file, field string) (mebibytes float64) {
	text, err := os.ReadFile(fmt.Sprint("/proc/", pid, "/", file))
	must(t, err)
	_, value, _ := strings.Cut(string(text), "\n"+field+":")
	_, err = fmt.Sscan(value, &mebibytes)
	must(t, err)
	return mebibytes / 1024
}

// settle gives a server the quiet in which its memory is read.
func settle() { time.Sleep(size(5*time.Second, 0)) }

func milliseconds(since time.Time) float64 { return time.Since(since).Seconds() * 1000 }
