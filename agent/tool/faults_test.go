package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/testing/expect"
)

// intercept lets first see each request's message. It returns an answer of its own, or nil to pass the request on.
func intercept(next http.Handler, first func(message gjson.Result) http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if own := first(gjson.ParseBytes(body)); own != nil {
			own(w, r)
			return
		}
		next.ServeHTTP(w, r)
	}
}

func answerWith(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Retry-After", "7")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestABadAnswerFailsOnlyItsCall(t *testing.T) {
	const (
		notANumber = `{"jsonrpc":"2.0","id":$id,"result":{"structuredContent":{"x":NaN}}}`
		nullID     = `{"jsonrpc":"2.0","id":null,"error":{"code":-32602,"message":"bad date"}}`
	)
	for transport, serve := range map[string]func(*mcp.Server) http.Handler{
		"with sessions": func(s *mcp.Server) http.Handler { return streamable(s, nil) },
		"stateless":     func(s *mcp.Server) http.Handler { return streamable(s, &mcp.StreamableHTTPOptions{Stateless: true}) },
		"HTTP+SSE": func(s *mcp.Server) http.Handler {
			return mcp.NewSSEHandler(func(*http.Request) *mcp.Server { return s }, nil)
		},
	} {
		t.Run(transport, func(t *testing.T) {
			held := make(chan struct{})
			server := newServer()
			server.AddTool(&mcp.Tool{Name: "hold", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				held <- struct{}{}
				<-held
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "held"}}}, nil
			})
			var starts atomic.Int64
			box, _ := newPatientBox(t, httpServer(t, intercept(serve(server), func(message gjson.Result) http.HandlerFunc {
				if message.Get("method").Str == "notifications/initialized" {
					starts.Add(1)
				}
				asked := message.Get("params.arguments")
				if !asked.Get("status").Exists() {
					return nil
				}
				return answerWith(int(asked.Get("status").Int()), asked.Get("type").Str, strings.ReplaceAll(asked.Get("body").Str, "$id", message.Get("id").Raw))
			})))
			var other sync.WaitGroup
			other.Go(func() {
				result, _ := box.Run(t.Context(), Caller{}, Call{Ref{"s", "hold"}, []byte("{}")})
				expect.Equal(t, "the call that was under way", result.Text, "held")
			})
			<-held
			for _, c := range []struct {
				status                  int
				contentType, body, want string
			}{
				{500, "text/plain", "boom", "may or may not have taken effect. It answered HTTP 500"},
				{404, "text/plain", "no such record", "HTTP 404: no such record"},
				{400, "application/json", nullID, "bad date"},
				{302, "text/html", "", "HTTP 302"},
				{429, "text/plain", "", "The call was not made. Try again in 7 s."},
				{200, "text/html", "<html>blocked", "<html>blocked"},
				{202, "", "", "HTTP 202, with no result"},
				{200, "application/json", notANumber, "could not be read"},
				{200, "application/json", nullID, "bad date"},
				{200, "application/json", `{"jsonrpc":"2.0","id":9999,"result":{}}`, "could not be read"},
				{200, "text/event-stream", "data: " + notANumber + "\n\n", "could not be read"},
				{200, "text/event-stream", "data: " + nullID + "\n\n", "bad date"},
				{200, "application/json", `{"jsonrpc":"2.0","id":$id,"error":"no such city"}`, "no such city"},
				{200, "application/json", `{"jsonrpc":"2.0","id":$id,"error":{"code":-32003,"message":"no access"}}`, "refused the call: no access"},
				{200, "application/json", `{"jsonrpc":"2.0","id":$id,"error":{"code":-32004,"message":"no project"}}`, "refused the call: no project"},
				{200, "application/json", `{"jsonrpc":"2.0","id":$id,"error":{"code":-32005,"message":"no quota"}}`, "refused the call: no quota"},
				{200, "text/event-stream", "<html>\n\ndata: hello\n\n", "may or may not"},
				{200, "text/event-stream", "data: hello\n\n" + `data: {"jsonrpc":"2.0",` + "\n" + `data: "id":$id,"result":{"content":"late"}}`, "late"},
			} {
				if transport == "HTTP+SSE" && c.status < 300 {
					continue // The response is expected on the stream.
				}
				expect.Contains(t, run(t, box, "s", fmt.Sprintf(`{"status":%d,"type":%q,"body":%q}`, c.status, c.contentType, c.body)).Text, c.want)
				expect.Equal(t, "the next call", say(t, box, "s"), "said", c)
			}
			close(held)
			other.Wait()
			expect.Equal(t, "sessions", starts.Load(), 1)
		})
	}
}

func TestACallOnAClosingConnectionGoesToANewOne(t *testing.T) {
	server := newHangingServer(t, "s")
	box, _ := newPatientBox(t, server.entry)
	source, _ := box.source("s")
	s := source.(*mcpServer)
	closed, err := s.connect(t.Context(), never)
	expect.NoError(t, err)
	expect.NoError(t, closed.session.Close())
	// The server has not noticed yet.
	stale := &mcpConn{ready: closed.ready, session: closed.session}
	stale.ctx, stale.end = context.WithCancel(t.Context())
	s.mu.Lock()
	s.current = stale
	s.mu.Unlock()
	expect.Equal(t, "a call", say(t, box, "s"), "said")
	expect.Equal(t, "calls", server.count("tools/call"), 1)
}

func TestACallThatFindsNoServerWasNotMade(t *testing.T) {
	listener := httptest.NewUnstartedServer(oldOverHTTP(false))
	listener.Config.SetKeepAlivesEnabled(false)
	listener.Start()
	box, _ := newPatientBox(t, config.Tool{Name: "s", URL: listener.URL, Timeout: never, ResultBytes: 1000})
	expect.Equal(t, "a call", say(t, box, "s"), "said")
	listener.Close()
	expect.Contains(t, say(t, box, "s"), "was not made", "connection")

	box, _ = newPatientBox(t, httpServer(t, answerWith(http.StatusTooManyRequests, "", "")))
	expect.Contains(t, say(t, box, "s"), "HTTP 429", "was not made", "in 7 s")
}

func TestASessionIsReplacedOnlyOnceItIsLost(t *testing.T) {
	for _, status := range []int{400, 404, 429, 500, 503} {
		t.Run(fmt.Sprint("ping gets ", status), func(t *testing.T) {
			var starts atomic.Int64
			server := newServer()
			box, _ := newPatientBox(t, httpServer(t, intercept(streamable(server, nil), func(message gjson.Result) http.HandlerFunc {
				switch message.Get("method").Str {
				case "initialize":
					starts.Add(1)
				case "ping":
					return answerWith(status, "", "")
				}
				return nil
			})))
			for range maxServerErrors + 1 {
				expect.Equal(t, "a call", say(t, box, "s"), "said")
			}
			expect.Equal(t, "sessions", starts.Load(), 1)
			if status == 429 || status == 503 {
				return
			}
			for session := range server.Sessions() {
				expect.NoError(t, session.Close())
			}
			expect.Equal(t, "a call after a restart", say(t, box, "s"), "said")
		})
	}
}

func TestTheCheckOfASessionSharesTheCallsTimeout(t *testing.T) {
	server := newHangingServer(t, "s", "ping", "tools/list")
	server.entry.Timeout = 200 * time.Millisecond
	box, _ := newPatientBox(t, server.entry)
	source, _ := box.source("s")
	_, err := source.(*mcpServer).withSession(t.Context(), never, func(ctx context.Context, _ *mcp.ClientSession) error {
		deadline, _ := ctx.Deadline()
		expect.Equal(t, "at most half is left", time.Until(deadline) <= server.entry.Timeout/2, true)
		return nil
	})
	expect.NoError(t, err)
	expect.Equal(t, "sessions", server.count("initialize"), 1)
}

func TestAnOddFieldRemovesNoTool(t *testing.T) {
	const schema = `{"properties":{"n":{"enum":[9007199254740993,1e999]}},"type":"object"}`
	results := map[string]string{
		"initialize": `{"protocolVersion":"2024-11-05","capabilities":{"tools":[]},"serverInfo":{"version":1}}`,
		"tools/list": `{"_meta":[],"tools":[{"name":"a","inputSchema":` + schema + `,"annotations":[],"_meta":[]},null,
			{"name":"b","inputSchema":[],"description":null,"icons":1,"annotations":{"readOnlyHint":"true"}}]}`,
	}
	box, _ := newPatientBox(t, httpServer(t, intercept(oldOverHTTP(false), func(message gjson.Result) http.HandlerFunc {
		if result := results[message.Get("method").Str]; result != "" {
			return answerWith(http.StatusOK, "application/json", `{"jsonrpc":"2.0","id":`+message.Get("id").Raw+`,"result":`+result+`}`)
		}
		return nil
	})))
	var schemas []string
	for _, offer := range box.Catalog(t.Context(), Caller{}, []string{"s"}).Offers {
		schemas = append(schemas, string(offer.Schema))
	}
	expect.Equal(t, "the schemas", schemas, []string{schema, `{"type":"object"}`})
}

func TestAResponseThatCannotBeReadFailsItsCallAtOnce(t *testing.T) {
	for _, entry := range []config.Tool{childServer("old"), childServer("pretty"), httpServer(t, oldOverEvents("/messages"))} {
		box, _ := newPatientBox(t, entry)
		expect.Contains(t, run(t, box, entry.Name, `{"response":"{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":{\"x\":NaN}}"}`).Text, "could not be read")
		expect.Contains(t, run(t, box, entry.Name, `{"response":"{\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":1,\"message\":\"down\"}}"}`).Text, "down")
		expect.Equal(t, "the next call", say(t, box, entry.Name), "said")
	}
}

func TestMessagesAreFoundOnStdoutAndNeverLogged(t *testing.T) {
	const (
		plain  = `{"jsonrpc":"2.0","id":1,"result":{"text":"private }\" {"}}`
		pretty = "{\n  \"jsonrpc\": \"2.0\",\n  \"id\": 1,\n  \"result\": {\n    \"text\": \"private }\",\n    \"list\": [\n      {\n      }\n    ]\n  }\n}"
	)
	for _, printed := range []string{
		pretty, "{\n" + pretty, "{\"a\":\n" + plain, "{\nloading... " + plain, plain + "done", "[\n" + pretty + "\n]", "{\n  level: 1\n}\n" + pretty,
		`got {"jsonrpc":"2.0","id":1,"method":"tools/call","params":"private"}` + "\n" + plain,
		`{"jsonrpc":"2.0","id":null,"error":{"code":-32601,"message":"private"}}` + "\n" + plain,
		strings.Replace(plain, `"text"`, `"n":NaN,"text"`, 1),
		strings.Replace(pretty, "{\n      }", strings.Repeat("1,\n", 5000)+"1", 1),
	} {
		var log bytes.Buffer
		output := stdoutReader{lines: newLineReader(strings.NewReader(printed+"\n"), 4096), logger: slog.New(slog.NewTextHandler(&log, nil))}
		reader := messageReader{nextText: output.next, decode: output.messagesIn}
		message, err := reader.Read(t.Context())
		expect.NoError(t, err)
		expect.Equal(t, "the ID", message.(*jsonrpc.Response).ID.Raw(), any(int64(1)), printed)
		expect.Equal(t, "content is logged", strings.Contains(log.String(), "private"), false, printed)
	}
}

func TestALogLineThatHoldsAResultIsNoResponse(t *testing.T) {
	expect.Equal(t, "messages", len(decodeOrFail([]byte(`{"level":30,"msg":"tool done","result":{"content":[]}}`))), 0)
}
