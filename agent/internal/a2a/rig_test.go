package a2a

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/a2aproject/a2a-go/v2/a2asrv/taskstore"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/outside/outsidetest"
	"github.com/parley/parley/wire"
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

// session carries the state from turn to turn, as the gateway does.
type session struct {
	t      *testing.T
	client *Client
	turn   outside.Turn
	turns  int
}

const testFileBytes = 1 << 20

func newSession(t *testing.T, url string) *session {
	client := New(outside.Options{AgentID: "a", Outside: config.Outside{URL: url}, FileBytes: testFileBytes, Logger: discard})
	client.timing.firstPoll = time.Millisecond
	client.timing.slowestPoll = 10 * time.Millisecond
	// These are long, so that a busy machine fails no test.
	client.timing.brief = 20 * time.Second
	client.timing.arrival = 20 * time.Second
	t.Cleanup(client.Close)
	turn := outside.Turn{ConversationID: "conversation-1", SessionID: "session-1", Channel: "telegram"}
	return &session{t: t, client: client, turn: turn}
}

func (s *session) next(text string, files ...outside.File) {
	s.turns++
	s.turn.ID = wire.TurnID(fmt.Sprint("turn-", s.turns))
	s.turn.Message = outside.Message{Text: text, Files: files, Sender: outside.Sender{ID: "telegram:11", Name: "Ada"}}
}

type call func(context.Context, outside.Turn, outside.Host) (outside.Result, error)

func (s *session) call(ctx context.Context, do call, host *outsidetest.Host) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	_, err := do(ctx, s.turn, host)
	if state, _, _ := host.Stored(); state != nil {
		s.turn.State = state
	}
	return err
}

var past = []outside.Message{{Role: outside.RoleUser, Text: "My name is Ada."}}

// say answers a new turn, and returns what was shown.
func (s *session) say(text string, files ...outside.File) ([]string, error) {
	s.next(text, files...)
	return s.again(s.client.Answer)
}

func (s *session) again(do call) ([]string, error) {
	host := &outsidetest.Host{Past: past}
	err := s.call(s.t.Context(), do, host)
	return shown(host), err
}

func (s *session) want(text string, want ...string) {
	s.t.Helper()
	got, err := s.say(text)
	wantShown(s.t, got, err, want...)
}

// interrupt begins a turn, and ends its context when the host is told of that event.
func (s *session) interrupt(text, event string, handedOver bool) {
	s.t.Helper()
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	host := &outsidetest.Host{HandedOver: handedOver, OnEvent: func(entry string) error {
		if entry == event {
			cancel()
		}
		return nil
	}}
	s.next(text)
	if err := s.call(ctx, s.client.Answer, host); err == nil || ctx.Err() == nil {
		s.t.Fatalf("the turn was not interrupted: %v, after %q", err, host.Events())
	}
}

// crashBeforeSave begins a turn that stores nothing after its dispatch.
func (s *session) crashBeforeSave(text string) {
	s.t.Helper()
	var dispatched json.RawMessage
	crash := errors.New("crash")
	host := &outsidetest.Host{HandedOver: true}
	host.OnEvent = func(entry string) error {
		if entry != "dispatch" {
			return crash
		}
		dispatched, _, _ = host.Stored()
		return nil
	}
	s.next(text)
	if err := s.call(s.t.Context(), s.client.Answer, host); !errors.Is(err, crash) {
		s.t.Fatalf("no crash: %v", err)
	}
	s.turn.State = dispatched
}

func shown(host *outsidetest.Host) []string {
	return slices.DeleteFunc(host.Events(), func(entry string) bool { return entry == "dispatch" || entry == "save" })
}

func wantShown(t *testing.T, got []string, err error, want ...string) {
	t.Helper()
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("shown %q with error %v, want %q", got, err, want)
	}
}

// wantFault returns what the agent said.
func wantFault(t *testing.T, err error, fault outside.Fault, cause string) string {
	t.Helper()
	failure, ok := errors.AsType[*outside.Error](err)
	if !ok || failure.Fault != fault || !strings.Contains(failure.Cause, cause) {
		t.Fatalf("got %#v, want fault %d with %q", err, fault, cause)
	}
	return failure.Said
}
