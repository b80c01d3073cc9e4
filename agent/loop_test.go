package agent_test

import (
	"context"
	"log/slog"
	"testing"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

// recorder is a Journal, a Source and a model that calls the source's tool once. It lists what happens, in order.
type recorder struct{ events []string }

func (r *recorder) add(event string) { r.events = append(r.events, event) }

func (*recorder) Recall(context.Context, agent.Reach) (agent.Past, error) {
	return agent.Past{Message: provider.Message{Role: provider.RoleUser, Text: "hello"}}, nil
}
func (*recorder) KeepSummary(context.Context, int64, string) error { return nil }
func (*recorder) Rewind(context.Context) error                     { return nil }
func (*recorder) Called(agent.ModelCall)                           {}
func (r *recorder) Charge(agent.Charge)                            { r.add("charge") }
func (r *recorder) Announce(part wire.Part)                        { r.add(string(part.Kind)) }

func (r *recorder) Reserve(context.Context, config.Model, int, int) (int, error) {
	r.add("reserve")
	return 0, nil
}

func (r *recorder) Emit(d provider.Delta) error {
	r.add("emit " + string(d.Text))
	return nil
}

func (r *recorder) Commit(context.Context, *agent.Step) error {
	r.add("commit")
	return nil
}

func (r *recorder) Dispatch(context.Context, *agent.Step, int) error {
	r.add("dispatch")
	return nil
}

func (r *recorder) Record(_ context.Context, step *agent.Step, call int) error {
	r.add("record " + step.Calls[call].Result.Text)
	return nil
}

func (*recorder) List(context.Context, tool.Caller) ([]provider.Tool, error) {
	return []provider.Tool{{Name: "note"}}, nil
}

func (r *recorder) Call(context.Context, tool.Caller, tool.Call) (tool.Result, error) {
	r.add("call")
	return tool.Result{Text: "noted"}, nil
}

func (r *recorder) Stream(_ context.Context, req provider.Request, emit func(provider.Delta) error) (provider.Result, error) {
	r.add("ask")
	if len(req.Messages) == 1 {
		return provider.Result{Stop: provider.StopToolCalls, ToolCalls: []provider.ToolCall{{ID: "1", Name: "note", Arguments: "{}"}}}, nil
	}
	return provider.Result{Stop: provider.StopEnd}, emit(provider.Delta{Text: []byte("done.")})
}

func (r *recorder) mayUse(tool.Ref) bool {
	r.add("may use")
	return true
}

func TestTheLoopChecksAndStoresBeforeItActs(t *testing.T) {
	cfg, err := config.Parse("parley.toml", []byte(`
providers = [{ name = "p", kind = "echo" }]
agents = [{ id = "a", model = "p/m", tools = ["office"] }]
tools = [{ name = "office", command = ["never-started"], approval = "none" }]`))
	expect.NoError(t, err)
	entry, logger := cfg.Agents()[0], slog.New(slog.DiscardHandler)
	for name, run := range map[string]func(*agent.Runner, *recorder) (provider.StopReason, error){
		"as an Agent": func(runner *agent.Runner, r *recorder) (provider.StopReason, error) {
			outcome, err := runner.Agent(entry).Run(t.Context(), agent.Input{
				Agent: entry, Model: entry.Model, History: r, Budget: r, Steps: r, Logger: logger,
				ToolAccess: func(context.Context) (func(tool.Ref) bool, error) { return r.mayUse, nil },
			}, r)
			return outcome.Stop, err
		},
		"through the released Run": func(runner *agent.Runner, r *recorder) (provider.StopReason, error) {
			task := &agent.Task{Agent: entry, Model: entry.Model, MayUse: r.mayUse, Logger: func() *slog.Logger { return logger }}
			return runner.Run(t.Context(), task, r)
		},
	} {
		r := &recorder{}
		stop, err := run(agent.NewRunnerWith(cfg, logger, agent.Overrides{
			Providers: map[string]provider.Provider{"p": r}, Tools: map[string]tool.Source{"office": r},
		}), r)
		expect.NoError(t, err)
		expect.Equal(t, name, append(r.events, string(stop)), []string{
			"may use", "reserve", "ask", "charge", "commit",
			"tool_start", "may use", "dispatch", "call", "record noted", "tool_end",
			"may use", "reserve", "ask", "emit done.", "charge", "end",
		})
	}
}

type cannotResume struct{ agent.Agent }

func (cannotResume) Recovery() agent.Recovery { return agent.Resume }

func TestAnAgentThatCannotResumeIsNotRunAgain(t *testing.T) {
	_, err := agent.Recover(t.Context(), cannotResume{}, agent.Input{}, nil)
	expect.Contains(t, err.Error(), "its outcome is unknown")
}
