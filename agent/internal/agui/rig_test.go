package agui

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/outside/outsidetest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

const (
	finished = `{"type": "RUN_FINISHED"}`
	runError = `{"type": "RUN_ERROR", "message": "private"}`
)

func says(id, text string) string {
	return fmt.Sprintf(`{"type": "TEXT_MESSAGE_CHUNK", "messageId": %q, "delta": %q}`, id, text)
}

func calls(parent, id, name, arguments string) string {
	return fmt.Sprintf(`{"type": "TOOL_CALL_CHUNK", "parentMessageId": %q, "toolCallId": %q, "toolCallName": %q, "delta": %q}`, parent, id, name, arguments)
}

func returns(id, call string) string {
	return fmt.Sprintf(`{"type": "TOOL_CALL_RESULT", "messageId": %q, "toolCallId": %q, "content": "ok"}`, id, call)
}

func snapshot(messages ...string) string {
	return `{"type": "MESSAGES_SNAPSHOT", "messages": [` + strings.Join(messages, ",") + `]}`
}

func msg(id, role, text string) string {
	return fmt.Sprintf(`{"id": %q, "role": %q, "content": %q}`, id, role, text)
}

func interrupted(interrupts ...string) string {
	return `{"type": "RUN_FINISHED", "outcome": {"type": "interrupt", "interrupts": [` + strings.Join(interrupts, ",") + `]}}`
}

// rig holds one conversation with an agent that plays back events. The messages' IDs are u1, u2 and so on.
type rig struct {
	t       *testing.T
	options outside.Options
	scripts chan []string
	inputs  chan gjson.Result

	turn  outside.Turn
	turns int
	// past, missed and files go into the next turn.
	past, missed []outside.Message
	files        []outside.File

	// These are of the last call of Answer. dispatched is the state that a crash during its run would leave.
	host       *outsidetest.Host
	result     outside.Result
	dispatched json.RawMessage
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, scripts: make(chan []string, 10), inputs: make(chan gjson.Result, 100), turn: outside.Turn{SessionID: "thread"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var body json.RawMessage
		if json.NewDecoder(request.Body).Decode(&body) != nil || len(r.scripts) == 0 {
			t.Errorf("a run that was not expected: %.500s", body)
			return
		}
		r.inputs <- gjson.ParseBytes(body)
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range <-r.scripts {
			fmt.Fprintf(w, "data: %s\n\n", strings.ReplaceAll(event, "\n", " "))
		}
	}))
	t.Cleanup(server.Close)
	r.options = outside.Options{Outside: config.Outside{URL: server.URL}}
	return r
}

// say sends a new message, which the agent answers with the events, if there are any.
func (r *rig) say(text string, events ...string) error {
	r.turns++
	r.turn.ID = wire.TurnID(fmt.Sprint("t", r.turns))
	r.turn.Message = outside.Message{ID: fmt.Sprint("u", r.turns), Role: outside.RoleUser, Text: text, Files: r.files}
	r.turn.Typed, r.turn.Round, r.turn.Decisions, r.files = text, 0, nil, nil
	return r.again(events...)
}

// decide answers the last requests, in their order.
func (r *rig) decide(allowed []bool, events ...string) error {
	r.t.Helper()
	expect.Equal(r.t, "requests", len(r.result.Requests), len(allowed))
	r.turn.Round++
	r.turn.Decisions = nil
	for i, request := range r.result.Requests {
		r.turn.Decisions = append(r.turn.Decisions, outside.Decision{ID: request.ID, Allowed: allowed[i]})
	}
	return r.again(events...)
}

// again gives the turn to a new client, as another node would.
func (r *rig) again(events ...string) (err error) {
	if events != nil {
		r.scripts <- events
	}
	r.host = &outsidetest.Host{Past: r.past, Missed: r.missed}
	r.host.OnEvent = func(entry string) error {
		if entry == "dispatch" {
			r.dispatched, _, _ = r.host.Stored()
		}
		return nil
	}
	client := New(r.options)
	defer client.Close()
	r.result, err = client.Answer(r.t.Context(), r.turn, r.host)
	if state, _, _ := r.host.Stored(); state != nil {
		r.turn.State = state
	}
	return err
}

// unreachable runs a step while nothing listens at the agent's address.
func (r *rig) unreachable(step func() error) {
	r.t.Helper()
	gone := httptest.NewServer(nil)
	gone.Close()
	url := r.options.URL
	r.options.URL = gone.URL
	r.fails(step(), outside.Unreachable)
	r.options.URL = url
}

func (r *rig) ok(err error) {
	r.t.Helper()
	expect.NoError(r.t, err)
}

func (r *rig) fails(err error, fault outside.Fault) outside.Error {
	r.t.Helper()
	failure, ok := errors.AsType[*outside.Error](err)
	if !ok || failure.Fault != fault || strings.Contains(err.Error(), "private") {
		r.t.Fatalf("want fault %d in the gateway's own words, got %#v", fault, err)
	}
	return *failure
}

// shown checks the last answer's events, less its dispatch.
func (r *rig) shown(want string) {
	r.t.Helper()
	expect.Equal(r.t, "shown", strings.TrimPrefix(strings.Join(r.host.Events(), "|"), "dispatch|"), want)
}

// last returns the latest input, and discards the earlier ones.
func (r *rig) last() (input gjson.Result) {
	for len(r.inputs) > 0 {
		input = <-r.inputs
	}
	return input
}

// has checks the JSON at a path of an input. An empty want means that there is none.
func (r *rig) has(input gjson.Result, path, want string) {
	r.t.Helper()
	const sorted = `@pretty:{"sortKeys":true}|@ugly`
	expect.Equal(r.t, path, input.Get(path).Get(sorted).Raw, gjson.Get(want, sorted).Raw)
}
