package acp

import (
	"context"
	"crypto/rand"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/parley/parley/internal/outside"
)

const (
	noticeNoAllowOnce  = "The agent asked for a permission that it could not be given for just this once, so it was refused."
	noticeOtherSession = "The agent asked for a permission on behalf of another session, so it was refused."
)

const inputWait = time.Second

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
	// Only an update says how far the call has got.
	change.Status = ""
	r.awaitInput(change)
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

// awaitInput lets a pending call's input catch up, if a part of it is about to be added to the request's. OpenCode announces a
// command with the default folder, and its request may overtake the update that has the true one.
func (r *reply) awaitInput(change toolCall) {
	var changed chan struct{}
	r.use(func() error {
		call := r.calls[change.ToolCallID]
		if call != nil && call.Status == "pending" && len(withOtherMembers(change.RawInput, call.RawInput)) > len(change.RawInput) {
			changed = call.changed
		}
		return nil
	})
	if changed == nil {
		return
	}
	select {
	case <-changed:
	case <-r.ctx.Done():
	case <-time.After(inputWait):
	}
}
