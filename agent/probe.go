package agent

import (
	"context"
	"errors"

	"github.com/parley/parley/agent/internal/quirk"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/config"
	"github.com/parley/parley/wire"
)

const (
	// probeTokens is the least that all providers take as an output cap.
	probeTokens = 16
	// probeCallTokens leaves a model room to think before it calls.
	probeCallTokens = 2048
	probeTool       = "parley_ping"
)

// ProbeModel asks a model for a few tokens, outside any budget. A failure is a *provider.Error.
func (r *Runner) ProbeModel(ctx context.Context, model config.Model) error {
	_, err := r.ProbeAgent(ctx, config.Agent{Model: model}, model)
	return err
}

// Probe is what ProbeAgent found.
type Probe struct {
	// CalledTool says that the model called the tool that it was offered, and took the result.
	CalledTool bool
	// RefusedTools says that it answered only without tools. Tools is how many it was offered.
	RefusedTools bool
	Tools        int
	// Changes lists what the server's refusals made the gateway change in its requests.
	Changes []string
}

// ProbeAgent is ProbeModel with an agent's parameters. If the agent has tools, the model is offered them, so that the server
// checks them, and is asked to call a made-up one. No tool is run.
func (r *Runner) ProbeAgent(ctx context.Context, entry config.Agent, model config.Model) (probe Probe, err error) {
	a := newAdaptation(r.backends.of(model), entry, entry.Thinking)
	req := provider.Request{
		Model: model.ID, Thinking: entry.Thinking, MaxTokens: probeTokens, Messages: []provider.Message{{Role: provider.RoleUser, Text: "Say OK."}},
	}
	if len(entry.Tools) > 0 || entry.HasBuiltin() {
		req.MaxTokens = probeCallTokens
		req.Tools = r.toolsToProbe(ctx, entry)
		req.Messages[0].Text = "Call the tool " + probeTool + "."
	}
	probe.Tools = len(req.Tools)
	result, err := probe.ask(ctx, a, req)
	probe.RefusedTools = a.quirks.Has(quirk.NoTools)
	if err != nil || len(result.ToolCalls) == 0 {
		return probe, err
	}
	step := Step{Replay: result.Replay}
	for _, call := range result.ToolCalls {
		step.Calls = append(step.Calls, Call{ToolCall: call, State: wire.CallDone, Result: tool.Result{Text: "pong"}})
	}
	req.Messages = appendSteps(req.Messages, []Step{step}, unlimited)
	_, err = probe.ask(ctx, a, req)
	probe.CalledTool = err == nil
	return probe, err
}

// toolsToProbe puts the made-up tool in the place of the last real one, so that a limit on their number applies as in a turn.
func (r *Runner) toolsToProbe(ctx context.Context, entry config.Agent) []provider.Tool {
	tools := []provider.Tool{{Name: probeTool, Description: "Tests the connection."}}
	offers, _ := r.tools.List(ctx, tool.Caller{}, entry.Tools)
	for _, offer := range offers[:max(len(offers)-1, 0)] {
		tools = append(tools, offer.Tool)
	}
	return tools
}

func (p *Probe) ask(ctx context.Context, a *adaptation, req provider.Request) (provider.Result, error) {
	for {
		a.prepare(&req)
		result, err := a.backend.provider.Stream(ctx, req, func(provider.Delta) error { return nil })
		fault, failed := errors.AsType[*provider.Error](err)
		if !failed {
			return result, err
		}
		change := a.remedy(fault)
		if change == "" {
			return result, err
		}
		p.Changes = append(p.Changes, change)
	}
}

// ProbeTools starts or dials a configured tool server, and names its tools. The error says why it could not be asked.
func (r *Runner) ProbeTools(ctx context.Context, server string) ([]string, error) {
	return r.tools.Names(ctx, server)
}
