//go:build peers

package chaos

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/testing/crashcheck"
	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/fakeplatform"
)

const (
	usualAgent   = "assistant"
	meteredAgent = "metered"
	freeTool     = "note"
	guardedTool  = "deploy"

	deltas     = 6
	deltaPause = 15 * time.Millisecond
	toolTime   = 30 * time.Millisecond
	// secondThought keeps a turn that was taken over running until its frozen owner has thawed.
	secondThought = 5 * time.Second
	// meteredOutput is the output cap under the budget. The model claims to use all that it is allowed.
	meteredOutput = 400
)

// agent is the scripted model and its tools.
type agent struct {
	modelURL, toolsURL string
	// thinksTwice makes a reply that is asked for again take secondThought.
	thinksTwice bool
	modelCalls  fakeplatform.Log[crashcheck.ModelCall]
	toolCalls   fakeplatform.Log[crashcheck.Act]

	mu    sync.Mutex
	tries map[string]int
	// serving counts the calls under way. No more than capacity are taken, unless that is 0.
	serving, capacity int
	// turnedAway is signalled for each call that finds no room.
	turnedAway chan struct{}
}

func (r *run) startAgent(thinksTwice bool) *agent {
	a := &agent{thinksTwice: thinksTwice, tries: map[string]int{}, turnedAway: make(chan struct{}, 1)}
	a.modelURL = fakemodel.New(r.t, func(req *fakemodel.Request, s *fakemodel.Stream) {
		if req.Model == remindingAgent {
			r.reminders.answer(req, s)
		} else {
			a.answer(req, s)
		}
	}).URL
	tools := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	mcp.AddTool(tools, &mcp.Tool{Name: freeTool}, a.note)
	mcp.AddTool(tools, &mcp.Tool{Name: guardedTool}, a.note)
	server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{Stateless: true}))
	r.t.Cleanup(server.Close)
	a.toolsURL = server.URL
	return a
}

// budgetCap runs out some way into the run.
func budgetCap() int { return *messages / 30 * meteredOutput }

// config returns a revision of the agents' configuration. Each has another system prompt, and makes the node dial the tools anew.
func (a *agent) config(revision int) string {
	return fmt.Sprintf(`
providers = [{ name = "fake", kind = "openai", base_url = %[1]q }]
budgets = [{ per = "agent", name = %[2]q, monthly_tokens = %[3]d }]

[[tools]]
name = "notes"
url = %[4]q
headers = { Revision = "%[5]d" }
approval = "none"
overrides = [{ tool = %[6]q, approval = "requester" }]

[[agents]]
id = %[7]q
model = "fake/m"
system = "Revision %[5]d"
tools = ["notes"]
context_tokens = 2000
compaction = "drop"

[[agents]]
id = %[2]q
model = "fake/m"
system = "Revision %[5]d"
context_tokens = 800
max_output_tokens = %[8]d
compaction = "drop"

[[agents]]
id = %[9]q
model = "fake/%[9]s"
builtin = ["reminders"]
context_tokens = 4000
compaction = "drop"
`, a.modelURL, meteredAgent, budgetCap(), a.toolsURL, revision, guardedTool, usualAgent, meteredOutput, remindingAgent)
}

type note struct {
	Message string `json:"message"`
}

func (a *agent) note(ctx context.Context, _ *mcp.CallToolRequest, n note) (*mcp.CallToolResult, any, error) {
	a.toolCalls.Add(crashcheck.Act{Message: n.Message, At: time.Now()})
	result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: crashcheck.ToolResultFor(n.Message)}}}
	if crashcheck.KindOf(n.Message) == crashcheck.Export {
		result.Content = append(result.Content, &mcp.EmbeddedResource{
			Resource:    &mcp.ResourceContents{URI: "file:///reply.txt", MIMEType: "text/plain", Text: crashcheck.FileFor(n.Message)},
			Annotations: &mcp.Annotations{Audience: []mcp.Role{"user"}},
		})
	}
	return result, nil, backoff.Sleep(ctx, toolTime)
}

func (a *agent) answer(req *fakemodel.Request, s *fakemodel.Stream) {
	call := readPrompt(req)
	if call.Message == "" {
		s.Fail(http.StatusBadRequest, "the prompt holds no message")
		return
	}
	if !a.enter() {
		call.Full = true
		a.modelCalls.Add(call)
		s.Fail(http.StatusTooManyRequests, "too many requests at once")
		return
	}
	defer a.leave()
	script := scriptOf(call.Message)
	if script.tool != "" && req.Last().Role != "tool" {
		s.ToolCall(fmt.Sprint("call", req.Number), script.tool, fmt.Sprintf(`{"message": %q}`, call.Message))
		return
	}
	try := a.countTry(call.Message)
	call.Broken = try <= script.failures
	call.Tokens = 1 + req.MaxTokens
	a.modelCalls.Add(call)
	if call.Broken {
		script.fail(call, s)
		return
	}

	s.Usage(1, req.MaxTokens)
	pause := max(script.firstPause, deltaPause)
	if a.thinksTwice && try > script.failures+1 {
		pause = secondThought
	}
	words := crashcheck.Reply(call.Message, call.Number)
	for delta := range slices.Chunk(words, len(words)/deltas) {
		s.Text(strings.Join(delta, ""))
		if !s.Pause(pause) {
			return
		}
		pause = deltaPause
	}
}

func (a *agent) setCapacity(calls int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.capacity = calls
}

// enter reports whether there is room for a call. If there is, leave must follow.
func (a *agent) enter() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.capacity > 0 && a.serving >= a.capacity {
		notify(a.turnedAway)
		return false
	}
	a.serving++
	return true
}

func (a *agent) leave() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.serving--
}

// countTry returns how often the model has now been asked for a reply to the message.
func (a *agent) countTry(message string) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tries[message]++
	return a.tries[message]
}

func readPrompt(req *fakemodel.Request) crashcheck.ModelCall {
	call := crashcheck.ModelCall{Number: req.Number}
	_, revision, _ := strings.Cut(req.System, "Revision ")
	_, _ = fmt.Sscan(revision, &call.Revision) // Without one it stays 0, which the checker finds outdated.
	for _, m := range req.Messages {
		mentioned := crashcheck.MessagesIn(m.Text)
		call.History = append(call.History, mentioned...)
		if m.Role == "user" && len(mentioned) > 0 {
			call.Message = mentioned[len(mentioned)-1]
			call.Attached = m.Text[strings.LastIndex(m.Text, call.Message)+len(call.Message):]
		}
	}
	if req.Last().Role == "tool" {
		call.ToolResult = req.Last().Text
	}
	return call
}

// failure ends a model call badly.
type failure func(crashcheck.ModelCall, *fakemodel.Stream)

func refuse(_ crashcheck.ModelCall, s *fakemodel.Stream) {
	s.Fail(http.StatusBadRequest, "not this one")
}

// failTransiently goes through the failures that are worth a retry: two before the reply, and two in the middle of it.
// None is a 429 or 503, of which so many would keep the gateway to a few calls at once for the whole run.
func failTransiently(call crashcheck.ModelCall, s *fakemodel.Stream) {
	firstWord := crashcheck.Reply(call.Message, call.Number)[0]
	switch call.Number % 4 {
	case 0:
		s.Fail(http.StatusInternalServerError, "oops")
	case 1:
		s.Fail(http.StatusBadGateway, "oops")
	case 2:
		s.Text(firstWord)
		s.Fail(http.StatusInternalServerError, "oops")
	default:
		s.Text(firstWord)
		s.Drop()
	}
}
