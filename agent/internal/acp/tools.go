package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/internal/outside"
)

const (
	// maxHeldBytes bounds what is remembered of the calls that are open, for the requests for permission that may follow.
	maxHeldBytes = 64 << 20
	// callOverheadBytes is about what a call costs beside its fields.
	callOverheadBytes = 512
	titleWait         = 2 * time.Second
)

// toolKinds are the protocol's. Admins see a call's name, so it is never text of the agent's choosing.
var toolKinds = []string{"read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode"}

// toolCall is a call, or a change to one.
type toolCall struct {
	ToolCallID, Title, Kind, Status string
	RawInput, Locations, Content    json.RawMessage
}

func (c toolCall) hasEnded() bool { return c.Status == "completed" || c.Status == "failed" }

func (c toolCall) size() int {
	return callOverheadBytes + len(c.ToolCallID) + len(c.Title) + len(c.Kind) + len(c.Status) + len(c.RawInput) + len(c.Locations) + len(c.Content)
}

func (c toolCall) shown() outside.ToolCall {
	call := outside.ToolCall{ID: c.ToolCallID, Name: "other", Title: c.Title}
	if slices.Contains(toolKinds, c.Kind) {
		call.Name = c.Kind
	}
	return call
}

// with keeps what the change leaves out or empty.
func (c toolCall) with(change toolCall) toolCall {
	return toolCall{
		ToolCallID: change.ToolCallID,
		Title:      cmp.Or(change.Title, c.Title),
		Kind:       cmp.Or(change.Kind, c.Kind),
		Status:     cmp.Or(change.Status, c.Status),
		RawInput:   firstFilled(change.RawInput, c.RawInput),
		Locations:  firstFilled(change.Locations, c.Locations),
		Content:    firstFilled(change.Content, c.Content),
	}
}

// firstFilled returns nil if each is missing, null, or an object or array with nothing in it.
func firstFilled(values ...json.RawMessage) json.RawMessage {
	for _, value := range values {
		filled := false
		gjson.ParseBytes(value).ForEach(func(key, member gjson.Result) bool {
			filled = key.Exists() || member.Type != gjson.Null
			return false
		})
		if filled {
			return value
		}
	}
	return nil
}

// openCall is a call that has not ended.
type openCall struct {
	toolCall
	// ctx ends with the call, which withdraws a request for it.
	ctx context.Context
	end context.CancelFunc
	// changed is closed at the call's next change.
	changed chan struct{}
}

// remember merges a change into the open call, or begins one.
func (r *reply) remember(change toolCall) (*openCall, error) {
	call := r.calls[change.ToolCallID]
	if call == nil {
		call = &openCall{}
		call.ctx, call.end = context.WithCancel(r.ctx)
		r.calls[change.ToolCallID] = call
	} else {
		r.heldBytes -= call.size()
		close(call.changed)
	}
	call.changed = make(chan struct{})
	call.toolCall = call.with(change)
	r.heldBytes += call.size()
	if r.heldBytes > maxHeldBytes {
		return nil, outside.Errorf(outside.Failed, "it had too many tool calls open at once")
	}
	return call, nil
}

// beginCall holds a pending call back until something else is shown, or for titleWait. An agent may announce it as "bash"
// while its model still writes the arguments, and only then give the title that says what it does.
func (r *reply) beginCall(change toolCall) error {
	if err := r.showPending(); err != nil {
		return err
	}
	if change.Status != "pending" {
		return r.updateCall(change)
	}
	call, err := r.remember(change)
	if err != nil {
		return err
	}
	r.pending = call
	r.pendingTimer = time.AfterFunc(titleWait, func() { r.use(r.showPending) })
	return nil
}

func (r *reply) showPending() error {
	call := r.pending
	if call == nil {
		return nil
	}
	r.pending = nil
	r.pendingTimer.Stop()
	return r.host.ToolStarted(call.shown())
}

func (r *reply) updateCall(change toolCall) error {
	call, err := r.remember(change)
	if err != nil {
		return err
	}
	if err := r.startCall(call); err != nil || !call.hasEnded() {
		return err
	}
	call.end()
	delete(r.calls, call.ToolCallID)
	r.heldBytes -= call.size()
	return r.host.ToolEnded(call.ToolCallID, call.Status == "failed")
}

// startCall keeps the calls in order.
func (r *reply) startCall(call *openCall) error {
	if err := r.showPending(); err != nil {
		return err
	}
	return r.host.ToolStarted(call.shown())
}
