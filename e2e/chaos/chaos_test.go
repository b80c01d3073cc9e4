//go:build peers

// Package chaos runs real processes on loopback, injects faults while people talk to them, and has package crashcheck judge what was seen.
// The default size is CI's; `make chaos` runs the full one.
//
// A further fault is a row in faults_test.go. A further kind of message is a row in messages_test.go, and one in crashcheck.Kinds.
package chaos

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/crashcheck"
	"github.com/parley/parley/internal/testing/fakeplatform"
	"github.com/parley/parley/internal/testing/harness"
)

var (
	seed     = flag.Uint64("seed", 1, "decides the faults and their order, and each client's choices")
	messages = flag.Int("messages", 500, "messages in each run")
	faults   = flag.Int("faults", 0, "faults in each run; at least one of each kind")
)

const (
	clients         = 24
	callers         = 6
	chatsOnPlatform = 12
	// window is how many of a sender's messages may be unanswered, so that turns queue.
	window = 3
	// patience is how long a run may go with no message sent, which is far longer than any takeover.
	patience = 2 * time.Minute
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestThreeNodes(t *testing.T) {
	t.Parallel()
	passes(t, newCluster(t).perform(clusterFaults))
}

func TestOneSQLiteNode(t *testing.T) {
	t.Parallel()
	passes(t, newSingleNode(t).perform(singleNodeFaults))
}

func passes(t *testing.T, report *crashcheck.Report) {
	if len(report.Faults) > 0 || report.Messages < *messages {
		t.Error("the run broke a promise, or did not get through its messages")
	}
}

// sender is one person in one conversation. Its methods give up when ctx ends.
type sender interface {
	conversation() *crashcheck.Conversation
	// isOutside says that the conversation is with the outside agent.
	isOutside() bool
	say(ctx context.Context, message string)
	// await answers approval requests, and returns once no more than atMost messages are unanswered.
	await(ctx context.Context, atMost int)
}

// partner is a part of each sender.
type partner struct{ withOutside bool }

func (p partner) isOutside() bool { return p.withOutside }

type run struct {
	t         *testing.T
	random    *rand.Rand
	servers   harness.Cluster
	nodes     []*harness.Gateway
	token     string
	agent     *agent
	outside   *outsideAgent
	clients   []*client
	platforms []*platform
	reminders reminders

	began             time.Time
	deck, outsideDeck []script
	sent              atomic.Int64
	sentOutside       atomic.Int64
	approvals         fakeplatform.Log[crashcheck.Act]
	// toldToWait is signalled when a client hears that its turn waits for the model.
	toldToWait chan struct{}

	// The fields below are for the test's own goroutine.
	disruptions []crashcheck.Disruption
	// revision counts the reloads.
	revision int
	freeze   *freeze
}

func newRun(t *testing.T, nodes int) *run {
	r := &run{t: t, random: rand.New(rand.NewPCG(*seed, 0)), toldToWait: make(chan struct{}, 1)}
	r.deck = r.newDeck(false)
	r.outsideDeck = r.newDeck(true)
	r.outside = r.startOutsideAgent()
	r.agent = r.startAgent(nodes > 1)
	r.platforms = []*platform{r.newDiscord(), r.newTelegram()}
	first := harness.New(t, r.config()...)
	r.token = first.AddUser(owner, "--role", "admin")
	first.Start()
	r.nodes = append(r.nodes, first)
	for len(r.nodes) < nodes {
		r.nodes = append(r.nodes, first.AddNode())
	}
	return r
}

func newSingleNode(t *testing.T) *run { return newRun(t, 1) }

func newCluster(t *testing.T) *run {
	servers := harness.UseCluster(t)
	r := newRun(t, 3)
	r.servers = servers
	return r
}

func (r *run) config() []string {
	// The timeout is shorter than secondThought, so that a node that is stopped has turns to hand over.
	const node = "log.level = 'warn'\nserver.shutdown_timeout = '2s'"
	return []string{node, r.agent.config(r.revision), r.outside.config(r.revision), r.platforms[0].config, r.platforms[1].config}
}

func (r *run) enrol() (senders []sender) {
	for i := range clients {
		c := r.newClient(i)
		r.clients = append(r.clients, c)
		senders = append(senders, c)
	}
	for i := range callers {
		c := r.newCaller(fmt.Sprint("caller-", i), i%2 == 0)
		c.withOutside = i < outsideCallers
		senders = append(senders, c)
	}
	for _, p := range r.platforms {
		r.nodes[0].Channel(p.name).Await("connected")
		for _, chat := range p.chats {
			senders = append(senders, chat)
		}
	}
	return senders
}

// perform lets the senders talk through each kind of fault, and returns the checker's verdict.
func (r *run) perform(kinds []fault) *crashcheck.Report {
	r.began = time.Now()
	senders := r.enrol()
	r.introduce(senders)
	stopAsking := r.askForReminders()
	defer stopAsking()
	r.talk(senders, r.plan(kinds))
	r.awaitThaw()
	stopAsking()

	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	senders = append(senders, r.useUpBudget(ctx))
	r.awaitReminders(ctx)
	r.awaitDeliveries(ctx)
	report := crashcheck.Check(r.record(senders, kinds))
	r.t.Logf("seed %d, %d node(s), %v\n%s", *seed, len(r.nodes), time.Since(r.began).Round(time.Second), report)
	return report
}

// introduce has each sender finish one turn before any fault, since a client has no cursor to resume from until then.
func (r *run) introduce(senders []sender) {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	var introduced sync.WaitGroup
	for _, s := range senders {
		introduced.Go(func() {
			s.say(ctx, r.nextMessage(s))
			s.await(ctx, 0)
		})
	}
	introduced.Wait()
}

// talk injects the faults at even steps of the senders' progress, and returns once they have all their answers.
func (r *run) talk(senders []sender, plan []fault) {
	ctx, giveUp := context.WithCancel(r.t.Context())
	var talking sync.WaitGroup
	defer talking.Wait()
	defer giveUp()
	progress, done := make(chan struct{}, 1), make(chan struct{})
	var injected atomic.Bool
	for _, s := range senders {
		talking.Go(func() {
			for ctx.Err() == nil && (r.sent.Load() < int64(*messages) || !injected.Load()) {
				s.say(ctx, r.nextMessage(s))
				notify(progress)
				s.await(ctx, window-1)
			}
			s.await(ctx, 0)
		})
	}
	go func() {
		talking.Wait()
		close(done)
	}()
	step := int64((*messages - len(senders)) / (len(plan) + 1))
	for due := r.sent.Load() + step; ; {
		select {
		case <-progress:
			if len(plan) > 0 && r.sent.Load() >= due {
				r.inject(plan[0])
				plan = plan[1:]
				due = max(due+step, r.sent.Load()+step/2)
				injected.Store(len(plan) == 0)
			}
		case <-time.After(patience):
			r.t.Logf("nothing has moved for %v", patience)
			giveUp()
		case <-done:
			return
		}
	}
}
