package agent

import (
	"context"
	"log/slog"
	"reflect"
	"sync"

	"github.com/parley/parley/agent/internal/a2a"
	"github.com/parley/parley/agent/internal/acp"
	"github.com/parley/parley/agent/internal/agui"
	"github.com/parley/parley/agent/internal/httpagent"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/outside"
)

func newOutsideClient(options outside.Options) (client outside.Client) {
	switch options.Kind {
	case config.AgentHTTP:
		client = httpagent.New(options)
	case config.AgentAGUI:
		client = agui.New(options)
	case config.AgentA2A:
		client = a2a.New(options)
	case config.AgentACP:
		client = acp.New(options)
	case config.AgentModel:
	}
	return client
}

// outsideClients holds a client for each outside agent. One whose entry a reload has changed is closed when its last turn ends.
type outsideClients struct {
	cfg       config.Config
	logger    *slog.Logger
	overrides map[string]outside.Client
	// closing counts the clients that are being closed in the background.
	closing sync.WaitGroup

	mu   sync.Mutex
	byID map[string]*sharedClient
}

type sharedClient struct {
	outside.Client
	options outside.Options
	// users counts the turns that use it, and byID while that holds it.
	users int
}

func newOutsideClients(cfg config.Config, logger *slog.Logger, overrides map[string]outside.Client) *outsideClients {
	return &outsideClients{cfg: cfg, logger: logger, overrides: overrides, byID: map[string]*sharedClient{}}
}

// optionsOf leaves out what only the driver uses, so that a change of it keeps the client and its processes.
func (cs *outsideClients) optionsOf(entry config.Agent) outside.Options {
	options := outside.Options{
		AgentID: entry.ID, Outside: *entry.Outside, FileBytes: cs.cfg.Limits().AttachmentBytes, HistoryBytes: entry.ContextTokens * bytesPerToken,
	}
	options.Approval, options.Timeout, options.SilenceTimeout, options.Idempotent = config.Approval{}, 0, 0, false
	return options
}

// Reloaded ends the processes of the outside agents whose entries have changed or gone, each once its running turns have ended.
func (r *Runner) Reloaded() {
	cs := r.outside
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for id, shared := range cs.byID {
		if entry, _ := cs.cfg.Agent(id); entry.Outside == nil || !reflect.DeepEqual(shared.options, cs.optionsOf(entry)) {
			cs.drop(shared)
			delete(cs.byID, id)
		}
	}
}

// use returns the entry's client, which stays open until release is called.
func (cs *outsideClients) use(entry config.Agent) (client outside.Client, release func()) {
	options := cs.optionsOf(entry)
	cs.mu.Lock()
	defer cs.mu.Unlock()
	shared := cs.byID[entry.ID]
	if shared == nil || !reflect.DeepEqual(shared.options, options) {
		if shared != nil {
			cs.drop(shared)
		}
		shared = &sharedClient{options: options, users: 1}
		options.Logger = cs.logger.With("agentId", entry.ID)
		shared.Client = cs.overrides[entry.ID]
		if shared.Client == nil {
			shared.Client = newOutsideClient(options)
		}
		cs.byID[entry.ID] = shared
	}
	shared.users++
	return shared.Client, func() {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		cs.drop(shared)
	}
}

// drop needs cs.mu.
func (cs *outsideClients) drop(shared *sharedClient) {
	shared.users--
	if shared.users == 0 {
		cs.closing.Go(shared.Close)
	}
}

func (cs *outsideClients) close() {
	cs.mu.Lock()
	for _, shared := range cs.byID {
		cs.drop(shared)
	}
	clear(cs.byID)
	cs.mu.Unlock()
	cs.closing.Wait()
}

// CheckOutside reaches an outside agent without giving it any work, and says in a few words what it found.
func (r *Runner) CheckOutside(ctx context.Context, entry config.Agent) (string, error) {
	client, release := r.outside.use(entry)
	defer release()
	return client.Check(ctx)
}
