package agui

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/parley/parley/agent/internal/oncehttp"
	"github.com/parley/parley/agent/internal/sse"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/outside"
)

// event has the fields of every event that is read.
type event struct {
	Type            string          `json:"type"`
	MessageID       string          `json:"messageId"`
	Role            string          `json:"role"`
	Delta           json.RawMessage `json:"delta"`
	SubagentRunID   string          `json:"subagentRunId"`
	ToolCallID      string          `json:"toolCallId"`
	ToolCallName    string          `json:"toolCallName"`
	ParentMessageID string          `json:"parentMessageId"`
	Content         json.RawMessage `json:"content"`
	EntityID        string          `json:"entityId"`
	EncryptedValue  string          `json:"encryptedValue"`
	Snapshot        json.RawMessage `json:"snapshot"`
	Messages        []message       `json:"messages"`
	Name            string          `json:"name"`
	Value           json.RawMessage `json:"value"`
	Message         string          `json:"message"`
	Result          json.RawMessage `json:"result"`
	Outcome         json.RawMessage `json:"outcome"`
	Usage           []tokenUsage    `json:"usage"`
	RawEvent        struct {
		ID string `json:"id"`
	} `json:"rawEvent"`
}

// tokenUsage's input includes the cached tokens.
type tokenUsage struct {
	Input      int64 `json:"inputTokens"`
	Output     int64 `json:"outputTokens"`
	CacheRead  int64 `json:"cachedInputTokens"`
	CacheWrite int64 `json:"cacheWriteInputTokens"`
}

// run follows the events of one run.
type run struct {
	id      string
	host    outside.Host
	session *session

	// sent are the messages that the thread had before, by ID.
	sent  map[string]entry
	added drafts
	state sharedState
	// snapshot is the last MESSAGES_SNAPSHOT, or nil.
	snapshot []message
	// legacy are the interrupts that came as custom events, and interrupts are those that the run finished with.
	legacy, interrupts []announced

	// shown is the text that the conversation has been shown, and speaking the message that the last of it belongs to.
	shown    strings.Builder
	speaking *draft
	thinking *draft

	// gotGoing is set once the agent has done something, which shows that it has accepted the input.
	gotGoing      bool
	stepped       bool
	finished      bool
	reportedError bool
}

func newRun(host outside.Host, s *session, id string) *run {
	return &run{id: id, host: host, session: s, sent: byID(s.Messages), added: newDrafts(id), state: sharedState{value: s.State}}
}

// read follows the run to its end, and leaves in the session what it has changed, however it ends.
func (r *run) read(ctx context.Context, answer *oncehttp.Answer, eventBytes int) error {
	err := answer.Events(eventBytes, "RUN_FINISHED", func(raw sse.Event) (bool, error) {
		e, err := parseEvent(raw)
		if oncehttp.IsError(raw) && e.Type != "RUN_ERROR" {
			return false, oncehttp.ErrorOf(raw)
		}
		if err != nil {
			return false, err
		}
		err = r.handle(ctx, e)
		return r.finished, cmp.Or(err, r.added.checkSize())
	})
	if r.finished || r.reportedError {
		answer.Drain()
	}
	r.updateThread()
	r.session.State = r.state.current()
	if r.finished || r.gotGoing {
		r.session.Open = nil
		r.session.MayBeClosed = false
	}
	if err == nil {
		r.session.Open, err = classify(r.interrupts, r.session.Messages)
	}
	if err == nil && r.state.trouble != "" {
		return r.host.Notice(r.state.trouble)
	}
	return err
}

// parseEvent returns an event with no type for what is only a keep-alive. A field of an unexpected type is left empty,
// since an unknown event may use any name for anything.
func parseEvent(raw sse.Event) (e event, err error) {
	data := bytes.TrimSpace(raw.Data)
	err = json.Unmarshal(data, &e)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err == nil || mistyped {
		return e, nil
	}
	if name := string(raw.Name); len(data) == 0 || string(data) == "[DONE]" || name == "ping" || name == "heartbeat" {
		return event{}, nil
	}
	return e, cmp.Or(oncehttp.CutShort(data), error(outside.Errorf(outside.Failed, "it sent an event that is not JSON")))
}

func (r *run) handle(ctx context.Context, e event) error {
	switch e.Type {
	case "TEXT_MESSAGE_START", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK":
		return r.onText(e)
	case "THINKING_TEXT_MESSAGE_START":
		r.added.endReasoning()
	case "REASONING_MESSAGE_START", "REASONING_MESSAGE_CONTENT", "REASONING_MESSAGE_CHUNK", "THINKING_TEXT_MESSAGE_CONTENT":
		return r.onReasoning(e)
	case "REASONING_ENCRYPTED_VALUE":
		r.added.seal(e.EntityID, e.EncryptedValue)
	case "TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_CHUNK":
		return r.onToolCall(e)
	case "TOOL_CALL_RESULT":
		return r.onToolResult(ctx, e)
	case "MESSAGES_SNAPSHOT":
		r.onSnapshot(e)
	case "STATE_SNAPSHOT":
		r.state.replace(e.Snapshot)
	case "STATE_DELTA":
		r.state.patch(e.Delta)
	case "STEP_STARTED":
		r.stepped = true
	case "CUSTOM":
		return r.onCustom(e)
	case "RUN_ERROR":
		r.reportUsage(e.Usage)
		r.reportedError = true
		return &outside.Error{Fault: outside.Failed, Cause: "it reported an error", Said: e.Message}
	case "RUN_FINISHED":
		r.reportUsage(e.Usage)
		return r.onFinished(e)
	}
	return nil
}

func (r *run) reportUsage(entries []tokenUsage) {
	for _, u := range entries {
		read, written := max(u.CacheRead, 0), max(u.CacheWrite, 0)
		used := provider.Usage{Input: max(u.Input-read-written, 0), Output: max(u.Output, 0), CacheRead: read, CacheWrite: written}
		if used != (provider.Usage{}) {
			r.host.Used(used)
		}
	}
}

// outcome is how a run finished. An unknown type counts as a success, as the protocol says.
type outcome struct {
	Type               string      `json:"type"`
	Interrupts         []announced `json:"interrupts"`
	PendingToolCallIDs []string    `json:"pendingToolCallIds"`
}

func (r *run) onFinished(e event) error {
	var end outcome
	// A draft of the protocol had a bare word here.
	if word, isWord := unquote(e.Outcome); isWord {
		end.Type = word
	} else if !isNull(e.Outcome) && json.Unmarshal(e.Outcome, &end) != nil {
		return outside.Errorf(outside.Failed, "the outcome of its run is not valid")
	}
	switch {
	case end.Type == "cancelled":
		return outside.Errorf(outside.Failed, "it cancelled its run")
	case end.Type == "interrupt" && len(end.Interrupts) == 0:
		return outside.Errorf(outside.Failed, "its run was interrupted, but it listed no interrupt")
	case end.Type != "interrupt":
		end.Interrupts = r.legacy
	}
	if err := r.showUnstreamed(e.Result); err != nil {
		return err
	}
	r.finished = true
	r.interrupts = end.Interrupts
	if len(end.PendingToolCallIDs) > 0 {
		return r.host.Notice("The agent stopped at a tool that only its own front end can run.")
	}
	return nil
}

// updateThread adds the run's messages to the session.
func (r *run) updateThread() {
	s := r.session
	if r.snapshot != nil {
		s.Messages = fromSnapshot(r.snapshot, s.Messages)
		s.Snapshots = true
	}
	if r.finished && !r.onlyAskedAgain() {
		s.Finished = true
	}
	// Streamed calls and results need not have the IDs under which LangGraph holds them, and it would add them a second time.
	s.Messages = r.added.mergeInto(s.Messages, r.finished || !s.mayCompare())
}

// onlyAskedAgain reports whether a finished run is LangGraph's answer to a message that finds an interrupt open:
// it repeats the interrupt, and does nothing else.
func (r *run) onlyAskedAgain() bool {
	return len(r.legacy) > 0 && !r.gotGoing && r.snapshot == nil && !r.stepped
}
