package tool

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/parley/parley/config"
)

// TestMain lets the test binary be a tool server on stdio.
func TestMain(m *testing.M) {
	switch behaviour, version, _ := strings.Cut(os.Getenv("TOOL_SERVER"), " "); behaviour {
	case "":
		m.Run()
	case "silent":
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "sdk":
		_ = newServer(version).Run(context.Background(), &mcp.StdioTransport{})
	default:
		serveByHand(behaviour)
	}
}

func childServer(behaviour string) config.Tool {
	env := map[string]string{"TOOL_SERVER": behaviour, "GORACE": "atexit_sleep_ms=0"}
	return config.Tool{Name: behaviour, Command: os.Args[:1], Env: env, Timeout: never, ResultBytes: 1000}
}

// newServer has the tool "say". It speaks the given versions of MCP, or else all.
func newServer(versions ...string) *mcp.Server {
	options := &mcp.ServerOptions{SupportedProtocolVersions: versions, PageSize: 1, Instructions: "Say please."}
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, options)
	addTool(server, "say")
	if len(versions) > 0 && slices.Min(versions) > initializeVersion {
		// The SDK would still answer initialize.
		server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
				if method == "initialize" {
					return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "no such method"}
				}
				return next(ctx, method, req)
			}
		})
	}
	return server
}

// addTool adds a tool that answers "said", and adds the tool that its argument "add" names.
func addTool(server *mcp.Server, name string) {
	server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if added := gjson.GetBytes(req.Params.Arguments, "add").Str; added != "" {
			addTool(server, added)
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "said"}}}, nil
	})
}

func httpServer(t *testing.T, handler http.Handler) config.Tool {
	listener := httptest.NewServer(handler)
	t.Cleanup(listener.Close)
	t.Cleanup(listener.CloseClientConnections)
	return config.Tool{Name: "s", URL: listener.URL + "/mcp", Timeout: never, ResultBytes: 1000}
}

func streamable(server *mcp.Server, options *mcp.StreamableHTTPOptions) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)
}

// oldServer answers as a server of MCP 2024-11-05 that was written by hand. It declares no changes to its list.
type oldServer struct{ grown bool }

// answer returns the messages that follow a request, and whether the server knows its method.
// A call answers with its argument "result", or as its other arguments say.
func (s *oldServer) answer(request gjson.Result) (messages []string, known bool) {
	result := `{}`
	arguments := request.Get("params.arguments")
	switch request.Get("method").Str {
	case "initialize":
		result = `{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"old","version":"1"}}`
	case "notifications/initialized", "notifications/cancelled":
		return nil, true
	case "ping":
	case "tools/list":
		result = `{"tools":[{"name":"say","inputSchema":{"type":"object"}}]}`
		if s.grown {
			result = strings.Replace(result, "[", `[{"name":"more","inputSchema":{"type":"object"}},`, 1)
		}
	case "tools/call":
		if response := arguments.Get("response").Str; response != "" {
			return []string{strings.ReplaceAll(response, "$id", request.Get("id").Raw)}, true
		}
		text := "said" + strings.Repeat(" ", int(arguments.Get("pad").Int()))
		if name := arguments.Get("env").Str; name != "" {
			text = os.Getenv(name)
		}
		result = `{"content":[{"type":"text","text":"` + text + `"}]}`
		if arguments.Get("result").Exists() {
			result = arguments.Get("result").Raw
		}
		if s.grown = arguments.Get("add").Exists(); s.grown {
			messages = append(messages, `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
		}
	default:
		return nil, false
	}
	return append(messages, `{"result":`+result+`,"jsonrpc":"2.0","id":`+request.Get("id").Raw+`}`), true
}

// serveByHand is an oldServer on stdio. At a method that it does not know, it exits, or with "deaf" never answers again.
func serveByHand(behaviour string) {
	var server oldServer
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		messages, known := server.answer(gjson.Parse(in.Text()))
		if !known && behaviour == "deaf" {
			_, _ = io.Copy(io.Discard, os.Stdin)
		}
		if !known {
			return
		}
		if asked := gjson.Get(in.Text(), "params.protocolVersion"); behaviour == "strict" && asked.Exists() && asked.Str != "2024-11-05" {
			messages = []string{`{"jsonrpc":"2.0","id":` + gjson.Get(in.Text(), "id").Raw + `,"error":{"code":-32602,"message":"Unsupported protocol version"}}`}
		}
		for _, message := range messages {
			switch behaviour {
			case "noisy":
				fmt.Printf("\uFEFFStarting \xff{\n\n[INFO] ready\n{\"level\":30}\n42\nnull\n[1]\ngot %s\n{50%%}\rloading... %s\r\n", in.Text(), message)
			case "pretty":
				fmt.Print("Starting\n", gjson.Get(message, `@pretty:{"width":1}`).Raw)
			case "batching":
				fmt.Printf("[%s]\n", message)
			default:
				fmt.Println(message)
			}
		}
	}
}

// oldOverHTTP is an oldServer that answers each POST with JSON, or with a stream.
func oldOverHTTP(stream bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		messages, known := new(oldServer).answer(gjson.ParseBytes(body))
		switch {
		case !known:
			w.WriteHeader(http.StatusInternalServerError)
		case len(messages) == 0:
			w.WriteHeader(http.StatusAccepted)
		case stream:
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, "id: 1\ndata: "+messages[0]+"\n\n")
		default:
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, messages[0])
		}
	}
}

// oldOverEvents is an oldServer on HTTP+SSE, for one client, with events that keep its stream open.
func oldOverEvents(endpoint string) http.Handler {
	outgoing := make(chan string, 10)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /mcp", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		_, _ = io.WriteString(w, ": hello\r\n\r\nevent: endpoint\r\ndata: "+endpoint+"\r\n\r\n")
		for {
			_, _ = io.WriteString(w, "event: ping\r\ndata: 2024-11-05 12:00\r\n\r\n")
			w.(http.Flusher).Flush()
			select {
			case message := <-outgoing:
				_, _ = io.WriteString(w, "event: message\r\ndata: "+message+"\r\n\r\n")
			case <-r.Context().Done():
				return
			}
		}
	})
	mux.HandleFunc("POST /messages", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		messages, _ := new(oldServer).answer(gjson.ParseBytes(body))
		for _, message := range messages {
			outgoing <- message
		}
		w.WriteHeader(http.StatusAccepted)
	})
	return mux
}
