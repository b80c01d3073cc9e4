// Package turn runs turns. It claims one, hands it to its agent with a journal, stores the outcome, and takes over
// the turns that were interrupted or have stopped waiting for approval.
//
// Guarantees:
//   - A stored message gets exactly one stored outcome, across any crash.
//   - A conversation's turns run one at a time, in order. Conversations wait for each other only for what is scarce, in fair order.
//   - Each claim raises the turn's fence, and every write of a run is conditional on it. A run that was taken over can store nothing, and call no tool.
//   - A turn that waits for approval has no owner and no goroutine. It goes on in the same attempt, on any node.
//     The exception is one whose outside agent waits too: that keeps its owner, and its request is void if the run ends.
//   - A turn that keeps crashing its node, or whose steps cannot be stored, fails after a few tries. So its model calls are bounded.
//   - A crash is charged only to a turn that has been through two, and that ran while the other such turns waited.
//   - An outcome that cannot be stored is kept until it can be, and costs no further model call.
//
// It never calls a channel: it writes outbox rows and signals the bus.
package turn

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/auth"
	"github.com/parley/parley/bus"
	"github.com/parley/parley/chat/internal/admission"
	"github.com/parley/parley/chat/internal/approval"
	"github.com/parley/parley/chat/internal/builtin"
	"github.com/parley/parley/chat/internal/conversation"
	"github.com/parley/parley/chat/internal/files"
	"github.com/parley/parley/chat/internal/notice"
	"github.com/parley/parley/chat/internal/people"
	"github.com/parley/parley/chat/internal/usage"
	"github.com/parley/parley/config"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// ErrDraining refuses work while the node shuts down.
var ErrDraining = wire.Errorf(wire.CodeUnavailable, "the gateway is shutting down: try again shortly")

// The causes for which a running turn is cancelled, beside store.ErrFenced and errTermEnded.
var (
	errStopped  = errors.New("the turn was stopped")
	errHandOver = errors.New("the node is shutting down")
)

// Agents is what this package needs of an agent.Runner.
type Agents interface {
	Agent(config.Agent) agent.Agent
	Redact(text string) string
}

// People is what this package needs of package people.
type People interface {
	Readmit(ctx context.Context, turn store.Turn) (people.Readmission, error)
	Allow(who auth.Subject, action config.Action, c store.Conversation) error
}

// Deps are what an Executor works with.
type Deps struct {
	Config config.Config
	Store  *store.Store
	Bus    *bus.Bus
	Node   *Node
	Agents Agents
	People People
	Files  *files.Service
	// Admission holds the queues in which runs wait.
	Admission *admission.Control
	Approvals *approval.Service
	Ledger    *usage.Ledger
	Offers    *conversation.Offers
	Builtin   *builtin.Registry
	Logger    *slog.Logger
}

// Executor runs the turns that this node has claimed. It is safe for concurrent use.
type Executor struct {
	deps Deps
	// ctx is the parent of every run's context. handOver ends it when the time to drain is up.
	ctx      context.Context
	handOver context.CancelCauseFunc
	// work counts the runs, and the calls that may yet start one.
	work     sync.WaitGroup
	suspects *suspects

	mu       sync.Mutex
	running  map[wire.ConversationID]*run
	draining bool
	// storageFailures counts, for each open turn, the runs that the database cut short. Only this node
	// takes such a turn again, and the count must not depend on the database that is failing.
	storageFailures map[turnKey]int
}

type turnKey struct {
	conversation wire.ConversationID
	seq          int64
}

// NewExecutor returns an Executor. Run must be running for interrupted turns to be recovered.
func NewExecutor(d Deps) *Executor {
	e := &Executor{deps: d, suspects: newSuspects(d.Store), running: map[wire.ConversationID]*run{}, storageFailures: map[turnKey]int{}}
	e.ctx, e.handOver = context.WithCancelCause(context.Background())
	return e
}

// Enter must succeed before any write that may claim a turn, and be matched by Leave. Drain waits for that.
// It fails once the node is draining.
func (e *Executor) Enter() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.draining {
		return false
	}
	e.work.Add(1)
	return true
}

// Leave undoes Enter.
func (e *Executor) Leave() { e.work.Done() }

// Claimant is the node ID under which to claim a turn. It is empty if this node should take no more.
func (e *Executor) Claimant() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.draining || e.deps.Node.Term().Err() != nil {
		return ""
	}
	return e.deps.Node.ID
}

// Start runs a turn that this node has just claimed from the queue, unless it is nil. The turn's live log is open when Start returns.
func (e *Executor) Start(turn *store.Turn) {
	if turn != nil {
		e.launch(newRun(e, *turn))
	}
}

func (e *Executor) launch(r *run) {
	id := r.turn.ConversationID
	e.mu.Lock()
	// An earlier run has finished or been fenced, or this claim could not have committed.
	// A later one means that this claim is the one that was overtaken.
	if other := e.running[id]; other == nil || !other.claimedAfter(r) {
		e.running[id] = r
		if other != nil {
			other.cancel(store.ErrFenced)
		}
	}
	e.mu.Unlock()
	e.work.Go(func() {
		r.execute()
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.running[id] == r {
			delete(e.running, id)
		}
	})
}

// Stop ends the conversation's run on this node, if its turn is no later than throughSeq. Call it once the request to stop is stored.
func (e *Executor) Stop(id wire.ConversationID, throughSeq int64) {
	e.cancel(id, throughSeq, errStopped)
}

// passOnStop ends the run of a turn whose stop is stored: at once, or at its next safe point if the stop has a reason.
func (e *Executor) passOnStop(t store.TurnStanding) {
	if t.StopReason == "" {
		e.Stop(t.ConversationID, t.Seq)
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if r := e.running[t.ConversationID]; r != nil && r.turn.Seq == t.Seq {
		r.calls.stopWhenNone()
	}
}

func (e *Executor) cancel(id wire.ConversationID, throughSeq int64, cause error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if r := e.running[id]; r != nil && r.turn.Seq <= throughSeq {
		r.cancel(cause)
	}
}

// DeleteConversation removes a conversation, and ends its run and its watches on every node. A chat that waits for a reply is told.
func (e *Executor) DeleteConversation(ctx context.Context, id wire.ConversationID) error {
	deliveries, err := e.deps.Store.DeleteConversation(ctx, id, deletedEgress)
	if err != nil {
		return err
	}
	notice.WakeOutboxes(e.deps.Bus, deliveries)
	e.cancel(id, math.MaxInt64, store.ErrFenced)
	e.deps.Bus.Announce(id, math.MaxInt64)
	// Another node may be running its turn.
	e.deps.Bus.Wake(bus.TopicTurns)
	return nil
}

// Drain claims no more turns, and waits for the running ones. Those still running when ctx ends are handed over.
func (e *Executor) Drain(ctx context.Context) {
	e.mu.Lock()
	e.draining = true
	e.mu.Unlock()
	stop := context.AfterFunc(ctx, func() { e.handOver(errHandOver) })
	defer stop()
	e.work.Wait()
	e.deps.Bus.Wake(bus.TopicTurns)
}

// LogAttrs names a message in a log record, by its channel and its correlation ID.
func LogAttrs(origin *store.Origin, correlationID string) slog.Attr {
	return slog.Group("", "channel", store.Turn{Origin: origin}.Channel(), "correlationId", correlationID)
}
