//go:build peers

package chaos

import (
	"context"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/parley/parley/internal/testing/crashcheck"
	"github.com/parley/parley/internal/testing/harness"
)

// freezeTime is past a node's lease of 15 s, and past the takeover of its turns.
const freezeTime = 16500 * time.Millisecond

// fullAt is how many calls a provider that is full serves at once.
const fullAt = 3

const (
	pluginKill = "kill -9 of a plugin"
	// maxPluginKills keeps the plugins' restart back-off, which doubles with each crash, to seconds.
	maxPluginKills = 14
)

type fault struct {
	name string
	// share is the fault's weight in a long run.
	share int
	// mayCause lists the codes with which docs/guarantees.md lets it fail a turn.
	mayCause []string
	inject   func(*run)
}

var (
	// A node that is stopped gives up a tool call, or an outside agent's answer, that outlasts its shutdown timeout.
	ofAStop    = []string{"tool_outcome_unknown", "agent_outcome_unknown"}
	ofACrash   = []string{"tool_outcome_unknown", "agent_outcome_unknown", "interrupted"}
	ofAnOutage = []string{"tool_outcome_unknown", "agent_outcome_unknown", "interrupted", "storage_unavailable"}
)

var (
	nodeKill          = fault{"kill -9 of a node", 3, ofACrash, (*run).killNode}
	nodeKillMidAnswer = fault{"kill -9 of a node that the outside agent is answering", 1, ofACrash, (*run).killNodeMidAnswer}
	nodeFreeze        = fault{"a node frozen past its lease, and thawed", 1, ofAnOutage, (*run).freezeNode}
)

var singleNodeFaults = []fault{
	nodeKill,
	nodeKillMidAnswer,
	{"SIGTERM to a node, and a restart", 2, ofAStop, func(r *run) { r.awakeNode().Restart() }},
	{"a reload on every node", 1, nil, (*run).reload},
	{"the provider full", 1, nil, (*run).fillProvider},
	{pluginKill, 2, nil, (*run).killPlugin},
	{"clients' and platforms' connections cut", 3, nil, (*run).cutConnections},
}

var clusterFaults = append([]fault{
	nodeFreeze,
	{"Redis flushed", 3, nil, func(r *run) { r.command("redis-cli", "-u", r.servers.Redis.URL, "FLUSHALL") }},
	{"Redis killed and restarted", 2, nil, func(r *run) { r.servers.Redis.Stop(); r.servers.Redis.Start() }},
	{"PostgreSQL restarted", 2, ofAnOutage, func(r *run) { r.servers.Postgres.Stop(); r.servers.Postgres.Start() }},
	{"connections to PostgreSQL and Redis cut", 2, ofAnOutage, (*run).cutStorage},
}, singleNodeFaults...)

// inject causes a fault, and records when.
func (r *run) inject(f fault) {
	r.disruptions = append(r.disruptions, crashcheck.Disruption{Name: f.name, MayCause: f.mayCause, From: time.Now()})
	f.inject(r)
	r.lastsUntil(time.Now())
}

// disruption is the record of the fault that is being injected.
func (r *run) disruption() *crashcheck.Disruption { return &r.disruptions[len(r.disruptions)-1] }

// lastsUntil says that the fault being injected does not end before then.
func (r *run) lastsUntil(end time.Time) {
	if d := r.disruption(); end.After(d.To) {
		d.To = end
	}
}

func (r *run) plan(kinds []fault) []fault {
	var weighted []fault
	for _, kind := range kinds {
		weighted = append(weighted, slices.Repeat([]fault{kind}, kind.share)...)
	}
	plan := slices.Clone(kinds)
	for kills := 1; len(plan) < *faults; {
		next := weighted[r.random.IntN(len(weighted))]
		if next.name == pluginKill {
			if kills++; kills > maxPluginKills {
				continue
			}
		}
		plan = append(plan, next)
	}
	r.random.Shuffle(len(plan), func(i, j int) { plan[i], plan[j] = plan[j], plan[i] })
	return plan
}

func (r *run) awakeNode() *harness.Gateway {
	awake := slices.DeleteFunc(slices.Clone(r.nodes), r.isFrozen)
	return awake[r.random.IntN(len(awake))]
}

func (r *run) killNode() {
	node := r.awakeNode()
	node.Kill()
	node.Start()
}

// killPlugin picks among the nodes' children, so it can hit no other process.
func (r *run) killPlugin() {
	var children []string
	harness.Eventually(r.t, "a plugin process", func() bool {
		for _, node := range r.nodes {
			if found, err := exec.Command("pgrep", "-P", strconv.Itoa(node.PID())).Output(); err == nil {
				children = append(children, strings.Fields(string(found))...)
			}
		}
		return len(children) > 0
	})
	pid, _ := strconv.Atoi(children[r.random.Uint64()%uint64(len(children))])
	_ = syscall.Kill(pid, syscall.SIGKILL) // It may have just exited.
}

// freeze is a node that was stopped. It thaws by itself, so that a later fault may wait for something that needs it.
type freeze struct {
	node   *harness.Gateway
	until  time.Time
	thawed chan struct{}
}

func (r *run) freezeNode() {
	r.awaitThaw()
	f := &freeze{node: r.awakeNode(), until: time.Now().Add(freezeTime), thawed: make(chan struct{})}
	f.node.Signal(syscall.SIGSTOP)
	thaw := time.AfterFunc(freezeTime, func() {
		f.node.Signal(syscall.SIGCONT)
		close(f.thawed)
	})
	r.t.Cleanup(func() { thaw.Stop() })
	r.freeze = f
	r.lastsUntil(f.until)
}

func (r *run) isFrozen(node *harness.Gateway) bool {
	if r.freeze == nil || r.freeze.node != node {
		return false
	}
	select {
	case <-r.freeze.thawed:
		return false
	default:
		return true
	}
}

func (r *run) awaitThaw() {
	if r.freeze != nil {
		<-r.freeze.thawed
	}
}

// reload gives every node the next revision of the configuration. A frozen one finds a signal when it thaws.
func (r *run) reload() {
	r.revision++
	r.disruption().Revision = r.revision
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	for _, node := range r.nodes {
		node.Configure(r.config()...)
		if r.isFrozen(node) {
			node.Signal(syscall.SIGHUP)
			r.lastsUntil(r.freeze.until.Add(answerWait))
		} else {
			r.insist(ctx, func() string { return node.URL }, http.MethodPost, "/api/admin/reload", nil)
		}
	}
}

// fillProvider lets the model take only a few calls at once, until it has refused one and a client has been told to wait.
func (r *run) fillProvider() {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	defer r.agent.setCapacity(0)
	signals := []chan struct{}{r.agent.turnedAway, r.toldToWait}
	for _, signal := range signals {
		forget(signal)
	}
	r.agent.setCapacity(fullAt)
	for _, signal := range signals {
		select {
		case <-signal:
		case <-ctx.Done():
		}
	}
}

func (r *run) cutConnections() {
	for _, c := range r.clients {
		c.cut()
	}
	for _, p := range r.platforms {
		p.setDown(true)
		p.setDown(false)
	}
}

func (r *run) cutStorage() {
	r.command("psql", r.servers.Postgres.URL, "-c",
		"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()")
	for _, kind := range []string{"normal", "pubsub"} {
		r.command("redis-cli", "-u", r.servers.Redis.URL, "CLIENT", "KILL", "TYPE", kind)
	}
}

func (r *run) command(name string, args ...string) {
	harness.Spawn(r.t, exec.Command(name, args...)).Succeed()
}
