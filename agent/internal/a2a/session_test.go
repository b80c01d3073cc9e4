package a2a

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/outside/outsidetest"
	"github.com/parley/parley/wire"
)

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
