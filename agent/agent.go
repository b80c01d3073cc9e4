// Package agent runs one turn: it builds the prompt, calls the model, and calls the tools that the model asks for.
// It knows neither SQL nor sockets.
//
// Guarantees:
//   - A tool is called only after the journal has stored the call as dispatched, and so never twice.
//   - Every call in a prompt has its result behind it.
//   - No model is called without the journal's reservation.
//   - Secrets are masked in whatever it emits.
package agent

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"sync"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/anthropic"
	"github.com/parley/parley/agent/provider/echo"
	"github.com/parley/parley/agent/provider/openai"
	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/redact"
	"github.com/parley/parley/wire"
)

// Task is what a turn asks of an agent.
type Task struct {
	Agent    config.Agent
	Model    config.Model
	Thinking wire.ThinkingLevel
	// MayUse is asked before a tool is offered, and again before it is called.
	MayUse func(tool.Ref) bool
	// Steps are those that earlier runs of the turn committed.
	Steps []Step
	// Logger is a function since most turns log nothing here, and a logger with the turn's attributes is large.
	Logger func() *slog.Logger
}

// Runner runs turns, any number at once.
type Runner struct {
	cfg      config.Config
	tools    *tool.Box
	redactor *redact.Current

	mu sync.Mutex
	// A provider's models share its connections. An entry that the configuration changes is a new provider.
	providers map[config.Provider]provider.Provider
	backends  map[backendKey]*backend
}

type backendKey struct {
	provider config.Provider
	modelID  string
}

// NewRunner opens no connection and starts no tool server until a turn needs one.
func NewRunner(cfg config.Config, logger *slog.Logger) *Runner {
	redactor := redact.Following(cfg.Secrets)
	return &Runner{
		cfg: cfg, redactor: redactor, tools: tool.NewBox(cfg.Tools, redactor, logger),
		providers: map[config.Provider]provider.Provider{}, backends: map[backendKey]*backend{},
	}
}

// providerOf returns a provider with no address if the model's is no longer configured.
func (r *Runner) providerOf(model config.Model) config.Provider {
	for _, p := range r.cfg.Providers() {
		if p.Name == model.Provider {
			return p
		}
	}
	return config.Provider{Kind: config.KindOpenAI}
}

func (r *Runner) backendOf(model config.Model) *backend {
	p := r.providerOf(model)
	key := backendKey{p, model.ID}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.providers[p] == nil {
		r.providers[p] = newProvider(p)
	}
	if r.backends[key] == nil {
		r.backends[key] = &backend{Provider: r.providers[p], model: model, retries: p.Retries, cooldown: p.Cooldown}
	}
	return r.backends[key]
}

func optionsOf(p config.Provider) provider.Options {
	return provider.Options{BaseURL: p.BaseURL, APIKey: p.APIKey, IdleTimeout: p.IdleTimeout, MaxTokensField: p.MaxTokensField}
}

func newProvider(p config.Provider) (made provider.Provider) {
	switch p.Kind {
	case config.KindOpenAI:
		made = openai.New(optionsOf(p))
	case config.KindAnthropic:
		made = anthropic.New(optionsOf(p))
	case config.KindEcho:
		made = echo.New()
	}
	return made
}

// Close ends the tool servers. No turn may be running.
func (r *Runner) Close() { r.tools.Close() }

// Redact masks the secrets in a text.
func (r *Runner) Redact(text string) string { return r.redactor.Get().String(text) }

// Transcribe turns a voice note into text. A transcriber must be configured.
func (r *Runner) Transcribe(ctx context.Context, fileName string, audio io.Reader) (string, error) {
	model := r.cfg.Transcriber()
	return openai.Transcribe(ctx, optionsOf(r.providerOf(model)), model.ID, fileName, audio)
}

// turn is one run of a Task.
type turn struct {
	*Runner
	*Task
	journal Journal

	offers      []tool.Offer
	unavailable []string
	// past was recalled for a prompt of recalledFor bytes.
	past        Past
	recalledFor int
	// squeeze is the most bytes of prompt that each model may be sent, once it has refused more.
	squeeze map[*backend]int
}

// Run emits the reply through the journal, and says why the model stopped.
func (r *Runner) Run(ctx context.Context, task *Task, journal Journal) (provider.StopReason, error) {
	t := &turn{Runner: r, Task: task, journal: journal}
	if len(task.Agent.Tools) > 0 {
		t.offers, t.unavailable = r.tools.Offers(ctx, task.Agent.Tools)
		t.offers = slices.DeleteFunc(t.offers, func(o tool.Offer) bool { return !task.MayUse(o.Ref) })
	}
	for {
		if len(t.Steps) > 0 {
			if err := t.runCalls(ctx, &t.Steps[len(t.Steps)-1]); err != nil {
				return "", err
			}
		}
		result, err := t.ask(ctx)
		if err != nil || len(result.ToolCalls) == 0 {
			return result.Stop, err
		}
		if err := t.addStep(ctx, &result); err != nil {
			return "", err
		}
	}
}

func (t *turn) addStep(ctx context.Context, result *provider.Result) error {
	if len(t.Steps) >= t.Agent.MaxSteps {
		return wire.Errorf(wire.CodeStepLimit, "the agent was still calling tools after %d steps (max_steps)", t.Agent.MaxSteps)
	}
	step := t.plan(*result)
	if err := t.journal.Commit(ctx, &step); err != nil {
		return err
	}
	t.Steps = append(t.Steps, step)
	return nil
}
