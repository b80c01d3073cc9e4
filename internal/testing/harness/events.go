package harness

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Event is what the gateway sent, over Socket.IO or SSE. Its fields are spelled out here,
// apart from the gateway's own types, so that renaming one there fails a test.
type Event struct {
	Name string `json:"-"`
	// ID is the id line of an SSE event.
	ID  string          `json:"-"`
	Raw json.RawMessage `json:"-"`

	ConversationID string         `json:"conversationId"`
	MessageID      string         `json:"messageId"`
	Duplicate      bool           `json:"duplicate"`
	TurnID         string         `json:"turnId"`
	Attempt        int            `json:"attempt"`
	Text           string         `json:"text"`
	Cursor         string         `json:"cursor"`
	Status         string         `json:"status"`
	Usage          *Usage         `json:"usage"`
	Error          string         `json:"error"`
	Code           string         `json:"code"`
	Provider       string         `json:"provider"`
	ModelID        string         `json:"modelId"`
	ThinkingLevel  string         `json:"thinkingLevel"`
	Command        string         `json:"command"`
	Success        bool           `json:"success"`
	Message        string         `json:"message"`
	Note           string         `json:"note"`
	Data           map[string]any `json:"data"`
}

// Usage is what a turn consumed.
type Usage struct {
	Provider string `json:"provider"`
	ModelID  string `json:"modelId"`
	Tokens   struct {
		Input  int `json:"input"`
		Output int `json:"output"`
		Total  int `json:"total"`
	} `json:"tokens"`
	Context struct {
		Window int `json:"window"`
	} `json:"context"`
}

// Turn is one attempt at a reply, as a client saw it.
type Turn struct {
	// Start is zero if the client joined after it.
	Start, End     Event
	Text, Thinking string
	// Code is that of the attempt's error event, if it had one.
	Code string
}

// Events holds what one connection has received. Each method that waits takes the events that it returns,
// and leaves the others for later calls.
type Events struct {
	t       testing.TB
	mu      sync.Mutex
	pending []Event
	closed  bool
	changed chan struct{}
}

func newEvents(t testing.TB) *Events { return &Events{t: t, changed: make(chan struct{}, 1)} }

func (e *Events) add(name, id string, payload []byte) {
	event := Event{Name: name, ID: id, Raw: payload}
	// A payload of another shape, such as a plugin's, is left to be read from Raw.
	_ = json.Unmarshal(payload, &event)
	e.update(func() { e.pending = append(e.pending, event) })
}

func (e *Events) end() { e.update(func() { e.closed = true }) }

func (e *Events) update(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	select {
	case e.changed <- struct{}{}:
	default:
	}
}

// await calls done, under the lock, after each change until it is satisfied.
func (e *Events) await(what string, done func() bool) {
	e.t.Helper()
	timeout := time.After(Patience)
	for {
		e.mu.Lock()
		satisfied, closed := done(), e.closed
		e.mu.Unlock()
		if satisfied {
			return
		}
		if closed {
			e.t.Fatalf("the connection closed before %s; not taken:%s", what, e.summary())
		}
		select {
		case <-e.changed:
		case <-timeout:
			e.t.Fatalf("timed out waiting for %s; not taken:%s", what, e.summary())
		}
	}
}

func (e *Events) summary() string {
	var text strings.Builder
	pending := e.Pending("")
	for _, event := range pending[max(0, len(pending)-20):] {
		fmt.Fprintf(&text, "\n  %s %.200s", event.Name, event.Raw)
	}
	return text.String()
}

// Take waits for the earliest event that matches.
func (e *Events) Take(what string, matches func(Event) bool) Event {
	e.t.Helper()
	var event Event
	e.await(what, func() bool {
		i := slices.IndexFunc(e.pending, matches)
		if i >= 0 {
			event = e.pending[i]
			e.pending = slices.Delete(e.pending, i, i+1)
		}
		return i >= 0
	})
	return event
}

// Next waits for the earliest event with the name.
func (e *Events) Next(name string) Event {
	e.t.Helper()
	return e.Take(name, func(event Event) bool { return event.Name == name })
}

// Pending returns the events not yet taken whose names begin with prefix. It neither waits nor takes.
func (e *Events) Pending(prefix string) []Event {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(e.pending), func(event Event) bool { return !strings.HasPrefix(event.Name, prefix) })
}

// AwaitClose returns once the connection has ended.
func (e *Events) AwaitClose() {
	e.t.Helper()
	e.await("the connection's end", func() bool { return e.closed })
}

// Turn waits for a whole attempt in the conversation, from agent:start to agent:end.
func (e *Events) Turn(conversation string) Turn {
	e.t.Helper()
	turn := e.RestOfTurn(conversation)
	if turn.Start.TurnID == "" || turn.Start.TurnID != turn.End.TurnID {
		e.t.Fatalf("agent:start %s does not match agent:end %s", turn.Start.Raw, turn.End.Raw)
	}
	return turn
}

// RestOfTurn takes the conversation's agent events up to the next agent:end.
func (e *Events) RestOfTurn(conversation string) Turn {
	e.t.Helper()
	var turn Turn
	for taken := 0; turn.End.Name == ""; taken++ {
		event := e.Take("agent:end in "+conversation, func(event Event) bool {
			ofTurn := strings.HasPrefix(event.Name, "agent:") || event.Name == "error" && event.TurnID != ""
			return ofTurn && event.ConversationID == conversation
		})
		switch event.Name {
		case "agent:start":
			if taken > 0 {
				e.t.Fatalf("agent:start %s came inside another attempt", event.Raw)
			}
			turn.Start = event
		case "agent:text":
			turn.Text += event.Text
		case "agent:thinking":
			turn.Thinking += event.Text
		case "error":
			turn.Code = event.Code
		case "agent:end":
			turn.End = event
		}
	}
	return turn
}
