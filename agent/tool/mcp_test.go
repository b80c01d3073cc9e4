package tool

import (
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/testing/expect"
)

func run(t *testing.T, box *Box, server, arguments string) Result {
	t.Helper()
	result, err := box.Run(t.Context(), Caller{}, Call{Ref{server, "say"}, []byte(arguments)})
	expect.NoError(t, err)
	return result
}

// No wait runs out in a patient box, so none of these may need one.
func TestEveryVersionWorksOnEveryTransport(t *testing.T) {
	for _, version := range mcp.SupportedProtocolVersions() {
		servers := map[string]func(*testing.T) config.Tool{
			"stdio": func(*testing.T) config.Tool { return childServer("sdk " + version) },
			"stateless": func(t *testing.T) config.Tool {
				return httpServer(t, streamable(newServer(version), &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}))
			},
		}
		if version <= initializeVersion {
			servers["with sessions"] = func(t *testing.T) config.Tool { return httpServer(t, streamable(newServer(version), nil)) }
			servers["HTTP+SSE"] = func(t *testing.T) config.Tool {
				server := newServer(version)
				return httpServer(t, mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return server }, nil))
			}
		}
		for transport, start := range servers {
			t.Run(version+" "+transport, func(t *testing.T) {
				entry := start(t)
				box, _ := newPatientBox(t, entry)
				sources := []string{entry.Name}
				expect.Equal(t, "instructions", box.Catalog(t.Context(), Caller{}, sources).Instructions[entry.Name], "Say please.")
				expect.Equal(t, "a call", run(t, box, entry.Name, `{"add":"more"}`).Text, "said")
				box.Refresh(t.Context(), Caller{}, sources)
				expectList(t, box, sources, 2)
			})
		}
	}
}

func TestServersThatAreOldOrUntidyWork(t *testing.T) {
	redirecting := http.NewServeMux()
	redirecting.Handle("/mcp", http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect))
	redirecting.Handle("/mcp/", streamable(newServer(), nil))
	streaming := http.NewServeMux()
	streaming.Handle("/", oldOverEvents("/messages"))
	streaming.HandleFunc("POST /mcp", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		r.Method = http.MethodGet
		oldOverEvents("/messages").ServeHTTP(w, r)
	})
	for name, entry := range map[string]config.Tool{
		"answers a POST with its stream": httpServer(t, streaming),
		"prints over several lines":      childServer("pretty"),
		"exits at an unknown method":     childServer("exiting"),
		"goes deaf at an unknown method": childServer("deaf"),
		"refuses a later version":        childServer("strict"),
		"prints other things":            childServer("noisy"),
		"sends batches":                  childServer("batching"),
		"fails at an unknown method":     httpServer(t, oldOverHTTP(false)),
		"sends other events":             httpServer(t, oldOverEvents("/messages?session=1")),
		"redirects":                      httpServer(t, redirecting),
	} {
		t.Run(name, func(t *testing.T) {
			box, log := newPatientBox(t, entry)
			expectList(t, box, []string{entry.Name}, 1)
			expect.Equal(t, "a call", say(t, box, entry.Name), "said")
			if entry.Name == "noisy" {
				log.await("tool.stdout")
			}
		})
	}
}

func TestAChangeThatPrecedesAResultAppliesAtOnce(t *testing.T) {
	box, _ := newPatientBox(t, childServer("old"))
	expectList(t, box, []string{"old"}, 1)
	run(t, box, "old", `{"add":"more"}`)
	expectList(t, box, []string{"old"}, 2)
}

func TestHeadersGoToNoOtherOrigin(t *testing.T) {
	var reached atomic.Bool
	other := httpServer(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	for _, handler := range []http.Handler{http.RedirectHandler(other.URL, http.StatusTemporaryRedirect), oldOverEvents(other.URL)} {
		box, _ := newPatientBox(t, httpServer(t, handler))
		_, err := box.Names(t.Context(), "s")
		expect.Contains(t, fmt.Sprint(err), "not the origin of its url")
	}
	expect.Equal(t, "the other origin was reached", reached.Load(), false)
}

func TestAChildGetsOnlyHarmlessVariables(t *testing.T) {
	for name, text := range map[string]string{"HOME": "/home/ada", "USER": "ada", "TERM": "() { :; }", "API_KEY": "private"} {
		t.Setenv(name, text)
	}
	entry := childServer("old")
	entry.Env["USER"] = "bob"
	box, _ := newPatientBox(t, entry)
	for name, want := range map[string]string{"HOME": "/home/ada", "USER": "bob", "TERM": "", "API_KEY": ""} {
		expect.Equal(t, name, run(t, box, "old", `{"env":"`+name+`"}`).Text, want)
	}
}

func TestToolsCanBeNarrowed(t *testing.T) {
	server := newServer()
	for _, name := range []string{"get_issue", "get_secret_key", "list", "list_all", "a/get_x"} {
		addTool(server, name)
	}
	entry := httpServer(t, streamable(server, nil))
	entry.Include = []string{"get_*", "list", "absent"}
	entry.Exclude = []string{"*_secret*"}
	box, log := newPatientBox(t, entry)
	names, err := box.Names(t.Context(), "s")
	expect.NoError(t, err)
	expect.Equal(t, "the tools", names, []string{"get_issue", "list"})
	expect.Contains(t, say(t, box, "s"), "was not made")
	log.await("tool.include")
}

func TestAResultArrivesAsItWasSent(t *testing.T) {
	const sent = `{"result":{"content":[{"type":"text","text":"Found."},{"type":"chart","x":1}],"structuredContent":{"id":1234567890123456789}}}`
	for _, entry := range []config.Tool{childServer("old"), httpServer(t, oldOverHTTP(true)), httpServer(t, oldOverEvents("/messages"))} {
		box, _ := newPatientBox(t, entry)
		expect.Contains(t, run(t, box, entry.Name, sent).Text, "Found.", `{"type":"chart","x":1}`, `{"id":1234567890123456789}`)
	}
}

func TestTooLargeAResultFailsOnlyItsCall(t *testing.T) {
	for name, entry := range map[string]config.Tool{
		"stdio": childServer("old"), "JSON": httpServer(t, oldOverHTTP(false)),
		"a stream": httpServer(t, oldOverHTTP(true)), "HTTP+SSE": httpServer(t, oldOverEvents("/messages")),
	} {
		t.Run(name, func(t *testing.T) {
			box, _ := newPatientBox(t, entry)
			box.messageBytes = 1 << 20
			source, _ := box.source(entry.Name)
			before, err := source.(*mcpServer).connect(t.Context(), never)
			expect.NoError(t, err)
			expect.Contains(t, run(t, box, entry.Name, `{"pad":1500000}`).Text, "over the limit of 1 MiB")
			expect.Equal(t, "the next call", say(t, box, entry.Name), "said")
			expect.NoError(t, before.ctx.Err())
		})
	}
}

func TestACallThatIsRefusedOverHTTPEndsNoSession(t *testing.T) {
	next := streamable(newServer(), nil)
	var starts atomic.Int64
	box, _ := newPatientBox(t, httpServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(sessionHeader) == "" {
			starts.Add(1)
		}
		if r.ContentLength > 1000 {
			http.Error(w, "too much", http.StatusRequestEntityTooLarge)
			return
		}
		next.ServeHTTP(w, r)
	})))
	expect.Contains(t, run(t, box, "s", fmt.Sprintf(`{"text":"%2000s"}`, "")).Text, "HTTP 413: too much")
	expect.Equal(t, "the next call", say(t, box, "s"), "said")
	expect.Equal(t, "sessions", starts.Load(), 1)
}

func TestTheIDOfTooLargeAResponseIsFoundAtEitherEnd(t *testing.T) {
	for _, ends := range []string{`{"jsonrpc":"2.0","id":7,"result":{"x…x","id":1}}`, `{"result":{"id":1,"x…x"},"jsonrpc":"2.0","id":7}`, `{"id": 7, "result": {"x…x"}}`} {
		message, err := failTooLarge([]byte(ends))
		expect.NoError(t, err)
		expect.Equal(t, ends, message.(*jsonrpc.Response).ID.Raw(), any(int64(7)))
	}
}
