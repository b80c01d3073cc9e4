package agent

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley/parley/agent/internal/dialect"
	"github.com/parley/parley/agent/internal/quirk"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/anthropic"
	"github.com/parley/parley/agent/provider/echo"
	"github.com/parley/parley/agent/provider/openai"
	"github.com/parley/parley/config"
	"github.com/parley/parley/wire"
)

// backend is a model of a configured provider, and what this node has learnt about it.
type backend struct {
	provider provider.Provider
	model    config.Model
	entry    config.Provider

	// coolingDown is 1 for a while after the model has failed.
	coolingDown expiringInt
	// window is the context size that an overflow error named.
	window expiringInt
	// known are the quirks that the model's name implies. Learnt maps a use to an *expiringInt of those that refusals have taught.
	known  quirk.Set
	learnt sync.Map
	// overridden says that the provider is not a built-in one, and so knows no quirks.
	overridden bool
	// calls counts the answers under way.
	calls atomic.Int64
}

func (b *backend) isHealthy() bool { return b.coolingDown.get() == 0 }

// backends makes each backend on its first use. A provider's models share its connections.
type backends struct {
	cfg       config.Config
	overrides map[string]provider.Provider

	mu sync.Mutex
	// Both maps are keyed by the whole entry, so that one which a reload changes starts afresh.
	providers map[config.Provider]provider.Provider
	models    map[backendKey]*backend
}

type backendKey struct {
	entry   config.Provider
	modelID string
}

func newBackends(cfg config.Config, overrides map[string]provider.Provider) *backends {
	return &backends{cfg: cfg, overrides: overrides, providers: map[config.Provider]provider.Provider{}, models: map[backendKey]*backend{}}
}

func (bs *backends) of(model config.Model) *backend {
	entry := entryOf(bs.cfg, model)
	key := backendKey{entry, model.ID}
	bs.mu.Lock()
	defer bs.mu.Unlock()
	if bs.providers[entry] == nil {
		bs.providers[entry] = bs.newProvider(entry)
	}
	if bs.models[key] == nil {
		bs.models[key] = &backend{
			provider: bs.providers[entry], model: model, entry: entry, known: dialect.ForModel(model.ID), overridden: bs.overrides[entry.Name] != nil,
		}
	}
	return bs.models[key]
}

func (bs *backends) newProvider(entry config.Provider) (made provider.Provider) {
	if override := bs.overrides[entry.Name]; override != nil {
		return override
	}
	switch entry.Kind {
	case config.KindOpenAI:
		made = openai.New(optionsOf(entry))
	case config.KindOpenAIResponses:
		made = openai.NewResponses(optionsOf(entry))
	case config.KindAnthropic:
		made = anthropic.New(optionsOf(entry))
	case config.KindEcho:
		made = echo.New()
	default:
		made = noProvider{}
	}
	return made
}

// noProvider stands in for one that a reload has removed during a turn. With no address, a real one would call its maker's server.
type noProvider struct{}

func (noProvider) Stream(context.Context, provider.Request, func(provider.Delta) error) (provider.Result, error) {
	return provider.Result{}, errNoProvider
}

var errNoProvider = wire.Errorf(wire.CodeAgentError, "the model's provider is no longer configured")

// entryOf returns the zero entry if the model's provider is no longer configured.
func entryOf(cfg config.Config, model config.Model) config.Provider {
	for _, entry := range cfg.Providers() {
		if entry.Name == model.Provider {
			return entry
		}
	}
	return config.Provider{}
}

func optionsOf(entry config.Provider) provider.Options {
	return provider.Options{
		BaseURL: entry.BaseURL, APIKey: entry.APIKey, Header: new(entry.Headers.HTTP()), IdleTimeout: entry.IdleTimeout, MaxTokensField: entry.MaxTokensField,
	}
}

// expiringInt is a number that holds until a deadline, and is 0 from then on.
type expiringInt struct{ current atomic.Pointer[timedValue] }

type timedValue struct {
	value int
	until time.Time
}

func (e *expiringInt) set(value int, lifetime time.Duration) {
	e.current.Store(&timedValue{value, time.Now().Add(lifetime)})
}

func (e *expiringInt) clear() { e.current.Store(nil) }

func (e *expiringInt) get() int {
	if current := e.current.Load(); current != nil && time.Now().Before(current.until) {
		return current.value
	}
	return 0
}
