package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/redact"
	"github.com/parley/parley/internal/testing/expect"
)

// soon is a wait that a test lets run out, and never one that would outlast the test.
const (
	soon  = 20 * time.Millisecond
	never = time.Hour
)

// hangingServer is a server on HTTP that can be made to leave methods unanswered.
type hangingServer struct {
	entry  config.Tool
	server *mcp.Server
	// held gets the method of each request that is left unanswered.
	held chan string
	// listening is signalled when a client's own stream is open, and announced when a change has been sent on it.
	listening, announced chan struct{}

	mu       sync.Mutex
	hangs    map[string]bool
	released chan struct{}
	requests map[string]int
}

func newHangingServer(t *testing.T, name string, methods ...string) *hangingServer {
	s := &hangingServer{held: make(chan string, 100), released: make(chan struct{}), requests: map[string]int{}}
	s.hangOn(methods...)
	server := newServer()
	s.server = server
	s.listening, s.announced = make(chan struct{}, 100), make(chan struct{}, 100)
	server.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			defer func() { s.announced <- struct{}{} }()
			return next(ctx, method, req)
		}
	})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var message struct{ Method string }
		_ = json.Unmarshal(body, &message) // A DELETE has no body.
		r.Body = io.NopCloser(bytes.NewReader(body))
		if r.Method == http.MethodGet {
			w = flushSignal{w, s.listening}
		}
		if s.admit(r.Context(), message.Method) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(listener.Close)
	t.Cleanup(listener.CloseClientConnections)
	s.entry = config.Tool{Name: name, URL: listener.URL, Timeout: never, ResultBytes: 1000}
	return s
}

type flushSignal struct {
	http.ResponseWriter
	flushed chan struct{}
}

func (w flushSignal) Flush() {
	w.ResponseWriter.(http.Flusher).Flush()
	w.flushed <- struct{}{}
}

func (s *hangingServer) admit(ctx context.Context, method string) bool {
	s.mu.Lock()
	s.requests[method]++
	hangs, released := s.hangs[method], s.released
	s.mu.Unlock()
	if !hangs {
		return true
	}
	select {
	case s.held <- method:
	default:
	}
	select {
	case <-released:
		return true
	case <-ctx.Done():
		return false
	}
}

// hangOn applies to later requests.
func (s *hangingServer) hangOn(methods ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hangs = map[string]bool{}
	for _, method := range methods {
		s.hangs[method] = true
	}
}

// recover answers all requests, those that are held too.
func (s *hangingServer) recover() {
	s.hangOn()
	close(s.released)
}

func (s *hangingServer) count(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[method]
}

// eventLog passes on the "event" of each log entry.
type eventLog chan string

func (l eventLog) Write(line []byte) (int, error) {
	var entry struct{ Event string }
	err := json.Unmarshal(line, &entry)
	select {
	case l <- entry.Event:
	default:
	}
	return len(line), err
}

func (l eventLog) await(event string) {
	for got := range l {
		if got == event {
			return
		}
	}
}

// newPatientBox returns a box in which no wait runs out, until the test shortens it.
func newPatientBox(t *testing.T, entries ...config.Tool) (*Box, eventLog) {
	log := make(eventLog, 1000)
	box := NewBox(func() []config.Tool { return entries }, redact.Following(func() []string { return nil }), slog.New(slog.NewJSONHandler(log, nil)))
	box.timing = timing{startWait: never, startTimeout: never, changeWait: never, listLifetime: never, accountIdle: never}
	t.Cleanup(box.Close)
	return box, log
}

func expectList(t *testing.T, box *Box, sources []string, wantOffers int, wantUnavailable ...string) {
	t.Helper()
	offers, unavailable := box.List(t.Context(), Caller{}, sources)
	expect.Equal(t, "offers", len(offers), wantOffers)
	expect.Equal(t, "unavailable", unavailable, wantUnavailable)
}

func say(t *testing.T, box *Box, server string) string {
	t.Helper()
	result, err := box.Run(t.Context(), Caller{}, Call{Ref{server, "say"}, []byte("{}")})
	if err != nil {
		t.Error(err)
	}
	return result.Text
}

func TestTurnsGoOnWithoutAServerThatNeverAnswers(t *testing.T) {
	starting := newHangingServer(t, "starting", "initialize")
	listing := newHangingServer(t, "listing", "tools/list")
	box, log := newPatientBox(t, starting.entry, listing.entry, childServer("silent"))
	box.timing.startWait = soon
	sources := []string{"starting", "listing", "silent"}
	for range 100 {
		expectList(t, box, sources, 0, sources...)
	}
	expect.Equal(t, "a call", say(t, box, "starting"), notReached.Text)
	log.await("tool.slow")
	<-starting.held
	<-listing.held
	expect.Equal(t, "starts", starting.count("initialize"), 1)
	expect.Equal(t, "listings", listing.count("tools/list"), 1)

	starting.recover()
	listing.recover()
	for _, server := range sources[:2] {
		_, err := box.Names(t.Context(), server)
		expect.NoError(t, err)
	}
	expectList(t, box, sources, 2, "silent")
}

func TestTheWaitCountsFromTheStartAndNotFromEachTurn(t *testing.T) {
	server := newHangingServer(t, "s", "initialize")
	box, _ := newPatientBox(t, server.entry)
	source, _ := box.source("s")
	s := source.(*mcpServer)
	s.refreshIfOld()
	<-server.held
	s.mu.Lock()
	s.list.fetchBegan = s.list.fetchBegan.Add(-never)
	s.current.began = s.current.began.Add(-never)
	s.mu.Unlock()
	expectList(t, box, []string{"s"}, 0, "s")
	expect.Equal(t, "a call", say(t, box, "s"), notReached.Text)
}

func TestServersAreAwaitedTogether(t *testing.T) {
	a, b := newHangingServer(t, "a", "initialize"), newHangingServer(t, "b", "initialize")
	box, _ := newPatientBox(t, a.entry, b.entry)
	go func() {
		<-a.held
		<-b.held
		a.recover()
		b.recover()
	}()
	expectList(t, box, []string{"a", "b"}, 2)
}

func TestAStartThatTimesOutIsRetriedWithNoTurnAsking(t *testing.T) {
	server := newHangingServer(t, "s", "initialize")
	box, log := newPatientBox(t, server.entry)
	box.timing.startTimeout = 500 * time.Millisecond
	_, err := box.Names(t.Context(), "s")
	if err == nil {
		t.Fatal("a server that never answered is reported as well")
	}
	expect.Contains(t, err.Error(), "did not answer within")
	log.await("tool.unavailable")
	server.hangOn()
	log.await("tool.available")
	expectList(t, box, []string{"s"}, 1)
}

func TestAListThatHangsLaterHoldsNoTurn(t *testing.T) {
	server := newHangingServer(t, "s")
	box, _ := newPatientBox(t, server.entry)
	box.timing.listLifetime = 0
	expectList(t, box, []string{"s"}, 1)
	server.hangOn("tools/list")
	for range 100 {
		expectList(t, box, []string{"s"}, 1)
	}
	<-server.held
	expect.Equal(t, "a call", say(t, box, "s"), "said")
	expect.Equal(t, "listings", server.count("tools/list"), 2)
}

func TestACallThatHangsHoldsNoOther(t *testing.T) {
	server, other := newHangingServer(t, "s", "tools/call"), newHangingServer(t, "other")
	box, _ := newPatientBox(t, server.entry, other.entry)
	var hung sync.WaitGroup
	hung.Go(func() { expect.Equal(t, "the call that hung", say(t, box, "s"), "said") })
	<-server.held
	server.hangOn()
	expectList(t, box, []string{"s", "other"}, 2)
	expect.Equal(t, "a call to the same server", say(t, box, "s"), "said")
	expect.Equal(t, "a call to another", say(t, box, "other"), "said")
	server.recover()
	hung.Wait()
}

func TestAChangedListThatHangsHoldsTurnsOnlyBriefly(t *testing.T) {
	server := newHangingServer(t, "s")
	box, _ := newPatientBox(t, server.entry)
	box.timing.changeWait = soon
	expectList(t, box, []string{"s"}, 1)
	server.hangOn("tools/list")
	for range 100 {
		box.Refresh(t.Context(), Caller{}, []string{"s"})
		expectList(t, box, []string{"s"}, 1)
	}
	<-server.held
	expect.Equal(t, "listings", server.count("tools/list"), 2)
}

func TestAChangeBetweenCallsIsHeard(t *testing.T) {
	server := newHangingServer(t, "s")
	box, _ := newPatientBox(t, server.entry)
	expectList(t, box, []string{"s"}, 1)
	<-server.listening
	addTool(server.server, "later")
	<-server.announced
	// The answer to a ping shows that the client has read what came before it.
	for session := range server.server.Sessions() {
		expect.NoError(t, session.Ping(t.Context(), nil))
	}
	expectList(t, box, []string{"s"}, 2)
}
