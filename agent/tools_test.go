package agent_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/testing/expect"
)

// toolLister is a model that calls the tool "unlock" once. It keeps the system prompt, and the tools of each request.
type toolLister struct {
	system  string
	offered [][]string
}

func (m *toolLister) Stream(_ context.Context, req provider.Request, emit func(provider.Delta) error) (provider.Result, error) {
	var names []string
	for _, t := range req.Tools {
		names = append(names, t.Name)
	}
	m.system = req.System
	m.offered = append(m.offered, names)
	if len(m.offered) > 1 {
		return provider.Result{Stop: provider.StopEnd}, emit(provider.Delta{Text: []byte("done")})
	}
	return provider.Result{Stop: provider.StopToolCalls, ToolCalls: []provider.ToolCall{{ID: "call_1", Name: "unlock", Arguments: "{}"}}}, nil
}

// growingServer has the tool "unlock", which adds the tool "unlocked".
func growingServer(t *testing.T, instructions string) (url string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "growing"}, &mcp.ServerOptions{Instructions: instructions})
	var unlock mcp.ToolHandlerFor[any, any]
	unlock = func(context.Context, *mcp.CallToolRequest, any) (*mcp.CallToolResult, any, error) {
		mcp.AddTool(server, &mcp.Tool{Name: "unlocked"}, unlock)
		return &mcp.CallToolResult{}, nil, nil
	}
	mcp.AddTool(server, &mcp.Tool{Name: "unlock"}, unlock)
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(listener.Close)
	return listener.URL
}

func TestAServersInstructionsAndNewToolsReachTheModel(t *testing.T) {
	cfg, err := config.Parse("parley.toml", fmt.Appendf(nil, `
providers = [{ name = "p", kind = "echo" }]
agents = [{ id = "a", model = "p/m", tools = ["open", "denied"] }]
tools = [{ name = "open", url = %q, approval = "none" }, { name = "denied", url = %q, include = ["absent"] }]
`, growingServer(t, "Unlock first."), growingServer(t, "Not for this sender.")))
	expect.NoError(t, err)
	model := &toolLister{}
	logger := slog.New(slog.DiscardHandler)
	runner := agent.NewRunnerWith(cfg, logger, agent.Overrides{Providers: map[string]provider.Provider{"p": model}})
	defer runner.Close()
	entry, _ := cfg.Agent("a")
	journal := &recorder{}
	_, err = runner.Agent(entry).Run(t.Context(), agent.Input{
		Agent: entry, Model: entry.Model, History: journal, Budget: journal, Steps: journal, Logger: logger,
		ToolAccess: func(context.Context) (func(tool.Ref) bool, error) { return func(tool.Ref) bool { return true }, nil },
	}, journal)
	expect.NoError(t, err)
	expect.Equal(t, "the tools of each step", model.offered, [][]string{{"unlock"}, {"unlock", "unlocked"}})
	expect.Contains(t, model.system, "Unlock first.")
	expect.Equal(t, "the instructions of a server with nothing on offer", strings.Contains(model.system, "Not for"), false)
}
