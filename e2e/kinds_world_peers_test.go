//go:build peers

package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/pelletier/go-toml/v2"

	"github.com/parley/parley/internal/testing/agentpeer"
	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/faketelegram"
	"github.com/parley/parley/internal/testing/harness"
)

var agentKinds = append([]string{"model"}, agentpeer.Kinds...)

// actor is what every kind of agent can be made to do.
type actor interface {
	Text(pieces ...string)
	Thought(text string)
	Usage(input, output int)
	File(agentpeer.File)
	Ask(id, name string, arguments map[string]any)
	Fail(text string)
	Wait(signal <-chan struct{}) bool
}

// kindWorld is a gateway with a Telegram channel, whose agents "assistant" and "steered" are of one kind.
// The first word of a message's last line says what they do:
//
//	hold    sends "first ", and "second" once that line is released
//	ponder  sends nothing until it is released
//	run     asks to use the tool "execute", and says whether it was allowed. "run slowly" waits to be released first
//	read    says what the attached file holds
//	export  sends the file report.csv
//	leak    says a secret
//	fail    fails
//
// The reply to anything else is "re: " and the line.
type kindWorld struct {
	*harness.Gateway
	t            *testing.T
	kind         string
	tg           *faketelegram.Server
	token, admin string
	client       *harness.Client

	mu sync.Mutex
	// heard has each message that reached the agent, whole, and done what the agent then did.
	heard, done []string
	gates       map[string]chan struct{}
	// asking is the line for which permission was last asked.
	asking string
}

func newKindWorld(t *testing.T, kind string, config ...string) *kindWorld {
	t.Parallel()
	w := &kindWorld{t: t, kind: kind, tg: faketelegram.New(), gates: map[string]chan struct{}{}}
	w.tg.LiftRateLimits()
	channel, err := toml.Marshal(object{"channels": []object{onTelegram(w.tg)(t).entry()}})
	must(t, err)
	w.Gateway = harness.New(t, slices.Concat([]string{w.agents(), string(channel), `log.level = "debug"`}, config)...)
	w.token, w.admin = w.AddUser(ada), w.AddUser(root, "--role", "admin")
	w.Start()
	w.client = w.Connect(w.token)
	return w
}

func (w *kindWorld) agents() string {
	if w.kind == "model" {
		return w.modelAgents()
	}
	peer := agentpeer.Start(w.t, w.kind, func(call agentpeer.Call, reply *agentpeer.Reply) { w.act(call, reply) }, "SESSIONS="+w.t.TempDir())
	return peer.Config("assistant", `approval = "requester"`) + peer.Config("steered", `while_busy = "steer"`)
}

func (w *kindWorld) act(call agentpeer.Call, a actor) {
	if call.Allowed != nil {
		w.goOn(*call.Allowed, a)
		return
	}
	line := call.Text[strings.LastIndex(call.Text, "\n")+1:]
	w.note(&w.heard, strings.Join(append(call.History, call.Text), "\n"))
	switch word, _, _ := strings.Cut(line, " "); word {
	case "hold":
		a.Text("first ")
		w.sayOnceReleased(line, "second", a)
	case "ponder":
		w.sayOnceReleased(line, "done", a)
	case "run":
		w.mu.Lock()
		w.asking = line
		w.mu.Unlock()
		a.Ask("call-1", "execute", object{"command": line})
	case "read":
		a.Text("it says ", string(call.Files[0].Data))
	case "export":
		a.Text("Here.")
		a.File(agentpeer.File{Name: "report.csv", MimeType: "text/csv", Data: []byte("a,b")})
	case "leak":
		a.Text("it is "+faketelegram.Token[:10], faketelegram.Token[10:])
	case "fail":
		a.Fail("out of order")
	default:
		a.Thought("let me see")
		a.Usage(11, 7)
		a.Text("re: ", line)
	}
}

func (w *kindWorld) sayOnceReleased(line, text string, a actor) {
	if a.Wait(w.gate(line)) {
		a.Text(text)
	} else {
		w.note(&w.done, "cancelled "+line)
	}
}

// goOn is the agent's part after a request for permission.
func (w *kindWorld) goOn(allowed bool, a actor) {
	if !allowed {
		a.Text("It was not allowed.")
	} else if w.kind == "model" || w.execute(a.Wait) {
		a.Text("It ran.")
	}
}

// execute is the tool. It reports whether it came to its end.
func (w *kindWorld) execute(wait func(<-chan struct{}) bool) bool {
	w.mu.Lock()
	line := w.asking
	w.mu.Unlock()
	w.note(&w.done, "executed "+line)
	return !strings.HasPrefix(line, "run slowly") || wait(w.gate(line))
}

func (w *kindWorld) note(list *[]string, entry string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	*list = append(*list, entry)
}

func (w *kindWorld) gate(line string) chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.gates[line] == nil {
		w.gates[line] = make(chan struct{})
	}
	return w.gates[line]
}

// matching returns the entries of heard or done that end in a line.
func (w *kindWorld) matching(list *[]string, line string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(*list), func(entry string) bool { return !strings.HasSuffix(entry, line) })
}

// await returns the first entry of heard or done that ends in a line.
func (w *kindWorld) await(list *[]string, line string) string {
	w.t.Helper()
	harness.Eventually(w.t, fmt.Sprintf("%q at the agent", line), func() bool { return len(w.matching(list, line)) > 0 })
	return w.matching(list, line)[0]
}

func (w *kindWorld) tell(text string) {
	w.tg.Say(faketelegram.Message{Chat: telegramAda, From: telegramAda, Text: text})
}

func (w *kindWorld) awaitInChat(text string) {
	w.t.Helper()
	harness.Eventually(w.t, fmt.Sprintf("%q in the chat", text), func() bool {
		return slices.ContainsFunc(w.tg.Shown(telegramAda), func(m faketelegram.Sent) bool { return !m.Draft && strings.Contains(m.Text, text) })
	})
}

// modelAgents puts the model loop on the same script, with a tool server in place of an agent's own tools.
func (w *kindWorld) modelAgents() string {
	type input struct {
		Command string `json:"command,omitempty"`
	}
	tools := mcp.NewServer(&mcp.Implementation{Name: "own"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: "execute"}, func(ctx context.Context, _ *mcp.CallToolRequest, _ input) (*mcp.CallToolResult, any, error) {
		w.execute(func(released <-chan struct{}) bool {
			select {
			case <-released:
			case <-w.t.Context().Done():
			}
			return ctx.Err() == nil
		})
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "executed"}}}, nil, nil
	})
	mcp.AddTool(tools, &mcp.Tool{Name: "export"}, func(context.Context, *mcp.CallToolRequest, input) (*mcp.CallToolResult, any, error) {
		file := &mcp.ResourceContents{URI: "file:///report.csv", MIMEType: "text/csv", Text: "a,b"}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.EmbeddedResource{Resource: file}}}, nil, nil
	})
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, nil))
	w.t.Cleanup(server.Close)
	model := fakemodel.New(w.t, func(req *fakemodel.Request, s *fakemodel.Stream) {
		last := req.Last()
		if last.Role == "tool" && strings.Contains(last.Text, "report.csv") {
			s.Text("That is all.")
			return
		}
		call := agentpeer.Call{History: prompt(req)[:len(req.Messages)-1], Text: last.Text}
		if last.Role == "tool" {
			call.Allowed = new(last.Text == "executed")
		} else if text, file, attached := strings.Cut(last.Text, "\n\n[Attachment"); attached {
			_, content, _ := strings.Cut(file, "\n")
			call.Text, call.Files = text, []agentpeer.File{{Data: []byte(content)}}
		}
		w.act(call, modelActor{s})
	})
	return fmt.Sprintf(`
providers = [{ name = "fake", kind = "openai", base_url = %q }]
agents = [{ id = "assistant", model = "fake/small", tools = ["own"] }, { id = "steered", model = "fake/small", while_busy = "steer" }]
tools = [{ name = "own", url = %q, approval = "requester", send_files = "all", overrides = [{ tool = "export", approval = "none" }] }]`, model.URL, server.URL)
}

type modelActor struct{ *fakemodel.Stream }

func (m modelActor) Thought(text string) { m.Thinking(text) }
func (m modelActor) File(agentpeer.File) { m.ToolCall("call-1", "export", "{}") }
func (m modelActor) Fail(text string)    { m.Stream.Fail(http.StatusBadRequest, text) }

func (m modelActor) Ask(id, name string, arguments map[string]any) {
	m.ToolCall(id, name, fmt.Sprintf(`{"command": %q}`, arguments["command"]))
}
