package a2a

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/a2aproject/a2a-go/v2/a2asrv/taskstore"
)

func TestMain(m *testing.M) {
	// The SDK's server logs there.
	slog.SetDefault(discard)
	m.Run()
}

type mode struct {
	binding sdk.TransportProtocol
	streams bool
}

var (
	streaming = mode{sdk.TransportProtocolJSONRPC, true}
	polling   = mode{sdk.TransportProtocolJSONRPC, false}
)

func inEachMode(t *testing.T, test func(*testing.T, mode)) {
	for _, m := range []mode{streaming, polling, {sdk.TransportProtocolHTTPJSON, true}, {sdk.TransportProtocolHTTPJSON, false}} {
		t.Run(fmt.Sprintf("%s streams=%t", m.binding, m.streams), func(t *testing.T) {
			t.Parallel()
			test(t, m)
		})
	}
}

// agent is the SDK's own server, around a function that does its work.
type agent struct {
	*httptest.Server
	mode mode
	work func(*job)

	mu        sync.Mutex
	handler   http.Handler
	received  []*sdk.Message
	cancelled []sdk.TaskID
	// intercept sees each call before the server does, and reports whether it has answered it.
	intercept func(http.ResponseWriter, *http.Request) bool
}

func startAgent(t *testing.T, m mode, work func(*job)) *agent {
	a := &agent{mode: m, work: work}
	a.restart()
	a.Server = httptest.NewServer(a)
	t.Cleanup(a.Close)
	return a
}

// restart loses every task.
func (a *agent) restart() {
	store := taskstore.NewInMemory(&taskstore.InMemoryStoreConfig{Authenticator: func(context.Context) (string, error) { return "gateway", nil }})
	enforcer, err := a2asrv.NewAgentCardEnforcer(&sdk.AgentCard{Capabilities: sdk.AgentCapabilities{Streaming: a.mode.streams}})
	if err != nil {
		panic(err)
	}
	calls := a2asrv.NewHandler(a, a2asrv.WithTaskStore(store), a2asrv.WithCallInterceptors(enforcer))
	a.mu.Lock()
	defer a.mu.Unlock()
	a.handler = a2asrv.NewJSONRPCHandler(calls)
	if a.mode.binding == sdk.TransportProtocolHTTPJSON {
		a.handler = a2asrv.NewRESTHandler(calls)
	}
}

func (a *agent) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	a.mu.Lock()
	handler, intercept := a.handler, a.intercept
	a.mu.Unlock()
	if intercept != nil && intercept(w, req) {
		return
	}
	if req.URL.Path == "/"+cardPath {
		handler = a2asrv.NewStaticAgentCardHandler(&sdk.AgentCard{
			SupportedInterfaces: []*sdk.AgentInterface{sdk.NewAgentInterface("http://"+req.Host, a.mode.binding)},
			Capabilities:        sdk.AgentCapabilities{Streaming: a.mode.streams},
		})
	}
	handler.ServeHTTP(w, req)
}

func (a *agent) interceptWith(intercept func(http.ResponseWriter, *http.Request) bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.intercept = intercept
}

func (a *agent) Execute(ctx context.Context, execution *a2asrv.ExecutorContext) iter.Seq2[sdk.Event, error] {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.received = append(a.received, execution.Message)
	return func(yield func(sdk.Event, error) bool) {
		a.work(&job{ExecutorContext: execution, ctx: ctx, yield: yield})
	}
}

func (a *agent) Cancel(_ context.Context, execution *a2asrv.ExecutorContext) iter.Seq2[sdk.Event, error] {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cancelled = append(a.cancelled, execution.TaskID)
	return func(yield func(sdk.Event, error) bool) {
		yield(sdk.NewStatusUpdateEvent(execution, sdk.TaskStateCanceled, nil), nil)
	}
}

func (a *agent) messages() []*sdk.Message {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.received)
}

func (a *agent) wantCounts(t *testing.T, executions, cancellations int) {
	t.Helper()
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.received) != executions || len(a.cancelled) != cancellations {
		t.Errorf("%d executions and %d cancellations, want %d and %d", len(a.received), len(a.cancelled), executions, cancellations)
	}
}

// job is one execution at the agent.
type job struct {
	*a2asrv.ExecutorContext
	ctx     context.Context
	yield   func(sdk.Event, error) bool
	stopped bool
}

func (j *job) emit(event sdk.Event) {
	j.stopped = j.stopped || !j.yield(event, nil)
}

func (j *job) asked() string { return j.Message.Parts[0].Text() }

func (j *job) begin() {
	if j.StoredTask == nil {
		j.emit(sdk.NewSubmittedTask(j, j.Message))
	}
}

func (j *job) status(state sdk.TaskState, text string) {
	var message *sdk.Message
	if text != "" {
		message = sdk.NewMessageForTask(sdk.MessageRoleAgent, j, sdk.NewTextPart(text))
	}
	j.emit(sdk.NewStatusUpdateEvent(j, state, message))
}

func (j *job) put(id sdk.ArtifactID, parts ...*sdk.Part) {
	event := sdk.NewArtifactUpdateEvent(j, id, parts...)
	event.Append = false
	j.emit(event)
}

func (j *job) write(id sdk.ArtifactID, text string) { j.put(id, sdk.NewTextPart(text)) }

func (j *job) append(id sdk.ArtifactID, text string) {
	j.emit(sdk.NewArtifactUpdateEvent(j, id, sdk.NewTextPart(text)))
}

func (j *job) complete() { j.status(sdk.TaskStateCompleted, "") }

// await reports whether the gate opened before the job was cancelled.
func (j *job) await(gate <-chan struct{}) bool {
	select {
	case <-gate:
		return true
	case <-j.ctx.Done():
		return false
	}
}

func done(j *job) {
	j.begin()
	j.write("reply", "Done.")
	j.complete()
}
