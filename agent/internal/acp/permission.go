package acp

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/parley/parley/agent/internal/outside"
)

const (
	noticeNoAllowOnce  = "The agent asked for a permission that it could not be given for just this once, so it was refused."
	noticeOtherSession = "The agent asked for a permission on behalf of another session, so it was refused."
)

var cancelled = sdk.NewRequestPermissionOutcomeCancelled()

type permissionRequest struct {
	SessionID string
	ToolCall  toolCall
	Options   []struct {
		OptionID string
		Kind     sdk.PermissionOptionKind
	}
}

// choose returns cancelled if the agent has no option of that kind.
func (p permissionRequest) choose(kind sdk.PermissionOptionKind) (outcome sdk.RequestPermissionOutcome, offered bool) {
	for _, option := range p.Options {
		if option.Kind == kind {
			return sdk.NewRequestPermissionOutcomeSelected(sdk.PermissionOptionId(option.OptionID)), true
		}
	}
	return cancelled, false
}

func (p permissionRequest) refusal() sdk.RequestPermissionOutcome {
	outcome, _ := p.choose(sdk.PermissionOptionKindRejectOnce)
	return outcome
}

// decide answers a request for permission. Its ctx ends if the agent withdraws the request, or has gone.
func (r *reply) decide(ctx context.Context, p permissionRequest) sdk.RequestPermissionOutcome {
	allow, offered := p.choose(sdk.PermissionOptionKindAllowOnce)
	if !offered {
		r.refused.Store(true)
		r.use(func() error { return r.host.Notice(noticeNoAllowOnce) })
		return p.refusal()
	}
	allowed, decided := r.permit(ctx, p.ToolCall)
	switch {
	case r.ctx.Err() != nil:
		// An agent that heard this before session/cancel would take it for a denial, and go on.
		<-r.released
		return cancelled
	case !decided:
		return cancelled
	case allowed:
		return allow
	}
	r.refused.Store(true)
	return p.refusal()
}

// permit asks the host, without holding the lock, so that updates and other requests go on meanwhile.
func (r *reply) permit(requestCtx context.Context, change toolCall) (allowed, decided bool) {
	if change.ToolCallID == "" {
		change.ToolCallID = rand.Text()
	}
	var request outside.Request
	var callCtx context.Context
	r.use(func() error {
		if earlier := r.calls[change.ToolCallID]; earlier != nil {
			change.RawInput = withOtherMembers(change.RawInput, earlier.RawInput)
		}
		call, err := r.remember(change)
		if err != nil {
			return err
		}
		request = outside.Request{ToolCall: call.shown(), Arguments: call.arguments()}
		if err := r.startCall(call); err != nil {
			return err
		}
		callCtx = call.ctx
		r.permits.Add(1)
		return nil
	})
	if callCtx == nil {
		return false, false
	}
	defer r.permits.Done()
	ctx, withdraw := context.WithCancel(callCtx)
	defer withdraw()
	defer context.AfterFunc(requestCtx, withdraw)()

	allowed, err := r.host.Permit(ctx, request)
	if err != nil && ctx.Err() == nil {
		r.fail(err)
	}
	return allowed, err == nil
}

// withOtherMembers adds to an object the members that only the earlier one has. A request may repeat just a part of a call's
// input, such as a command without the folder in which it runs.
func withOtherMembers(input, earlier json.RawMessage) json.RawMessage {
	own := decode[map[string]json.RawMessage](input)
	others := gjson.ParseBytes(earlier)
	if len(own) == 0 || !others.IsObject() {
		return input
	}
	merged := bytes.Clone(bytes.TrimSuffix(input, []byte("}")))
	for key, value := range others.ForEach {
		if own[key.Str] == nil {
			merged = fmt.Appendf(merged, ",%s:%s", key.Raw, value.Raw)
		}
	}
	return append(merged, '}')
}

type diff struct {
	Path    string  `json:"path"`
	OldText *string `json:"oldText"`
	NewText string  `json:"newText"`
}

// arguments is what an approver sees: the call's input, inside an object if the agent has said more about the call.
func (c toolCall) arguments() json.RawMessage {
	all := struct {
		Input     json.RawMessage `json:"arguments,omitempty"`
		Locations json.RawMessage `json:"locations,omitempty"`
		Diffs     []diff          `json:"diffs,omitempty"`
		Notes     []string        `json:"notes,omitempty"`
	}{Input: c.RawInput}
	if !namesEveryPath(c.RawInput, c.Locations) {
		all.Locations = c.Locations
	}
	for _, item := range decode[[]struct {
		diff
		Type    string
		Content content
	}](c.Content) {
		if item.Type == "diff" {
			all.Diffs = append(all.Diffs, item.diff)
		} else if item.Content.Text != "" {
			all.Notes = append(all.Notes, item.Content.Text)
		}
	}
	if all.Locations == nil && all.Diffs == nil && all.Notes == nil {
		return c.RawInput
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	// An approver must be able to read "a && b > c".
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(all) // Each part was valid JSON.
	return bytes.TrimSpace(encoded.Bytes())
}

// namesEveryPath reports whether the locations would tell an approver nothing that the input does not.
func namesEveryPath(input, locations json.RawMessage) bool {
	named := map[string]bool{}
	for _, value := range gjson.ParseBytes(input).ForEach {
		named[value.Str] = true
	}
	for _, location := range decode[[]struct{ Path string }](locations) {
		if !named[location.Path] {
			return false
		}
	}
	return true
}
