//go:build peers && linux

package bench

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// toolServer offers so many tools, each with a description and a schema of a usual size. It returns its URL.
func toolServer(t *testing.T, count int) string {
	type arguments struct {
		Query  string   `json:"query" jsonschema:"What to look for, in the words of the person who asked"`
		Labels []string `json:"labels,omitempty" jsonschema:"Only items that have every one of these labels"`
		Since  string   `json:"since,omitempty" jsonschema:"Only items that have changed since this time, in RFC 3339"`
		Limit  int      `json:"limit,omitempty" jsonschema:"The most items to return, from 1 to 100"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "office"}, nil)
	for i := range count {
		tool := &mcp.Tool{Name: fmt.Sprint("search_", i), Description: strings.Repeat("Finds the items that match a query, newest first. ", 5)}
		mcp.AddTool(server, tool, func(context.Context, *mcp.CallToolRequest, arguments) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{}, nil, nil
		})
	}
	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(listener.Close)
	return listener.URL
}

func TestRealisticTurn(t *testing.T) {
	const (
		// 32,000 tokens, at the four bytes that one has in English.
		historyBytes = 32_000 * 4
		earlierTurns = 100
		// Each conversation takes so few measured turns that its history stays at that size.
		measuredTurns = 20
		sentence      = "The \"quarterly\" figures are in, and they look better than we had feared.\n"
	)
	message := strings.Repeat(sentence, historyBytes/earlierTurns/len(sentence)+1)
	compare(t, side{"Parley", func(t *testing.T) figures {
		s := startParley(t, fmt.Sprintf(`
agents = [{ id = "worker", model = "fake/small", tools = ["office"], context_tokens = 128_000 }]
tools = [{ name = "office", url = %q }]`, toolServer(t, 30)))
		c := s.connect(t, 1)[0]
		conversations := size(1000/measuredTurns, 1)
		for i := range conversations {
			s.API(s.tokens[0]).Post("/api/chat", map[string]string{"conversationId": fmt.Sprint("c", i), "agentId": "worker", "content": prompt(1)}).OK()
			for range earlierTurns {
				must(t, c.turnAbout(fmt.Sprint("c", i), message))
			}
		}
		s.profile(t, 3)
		cpu := s.cpu(t)
		whole := medianTime(t, func(i int) error { return c.turn(fmt.Sprint("c", i%conversations)) })
		cpu = (s.cpu(t) - cpu) / float64(size(1000, 5))
		sent := s.model.lastRequestBytes.Load()
		if sent < historyBytes+30*500 {
			t.Fatalf("a request of %d bytes cannot hold the history and the tools", sent)
		}
		model := modelTime(t, s, strings.Repeat(" ", int(sent))+prompt(1))
		return figures{"time added, ms": whole - model, "CPU per turn, µs": cpu, "request, KiB": float64(sent) / 1024}
	}})
}
