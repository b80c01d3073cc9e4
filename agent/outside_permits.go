package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/internal/bytesize"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/wire"
)

// maxRequestBytes bounds what an approver is asked to read. A request is never cut, since what is hidden would be approved too.
const maxRequestBytes = 1 << 20

var notAllowed = tool.Failure("This call was not allowed: the sender may not use the tool.")

func (h *outsideHost) Permit(ctx context.Context, request outside.Request) (allowed bool, err error) {
	var step *Step
	err = h.do(func() (err error) {
		if step, err = h.commitRequests(h.ctx, []outside.Request{request}, true); err == nil {
			h.waits.Add(1)
		}
		return err
	})
	if err != nil {
		return false, err
	}
	waitErr := h.awaitDecision(ctx, step)
	withdrawn := context.Cause(ctx)
	err = h.do(func() (err error) {
		if withdrawn == nil {
			err = waitErr
		}
		if withdrawn == nil && err == nil {
			allowed, err = h.stillAllowed(storedRequest{step, 0})
		}
		call := h.calls[request.ID]
		call.refused = !allowed
		if allowed {
			return h.dispatchCall(h.ctx, storedRequest{step, 0})
		}
		// A call that will not be made must not hold a steer back.
		h.journal.ForgetCall(&call.traced)
		return err
	})
	err = cmp.Or(withdrawn, err, context.Cause(h.ctx))
	return allowed && err == nil, err
}

// awaitDecision ends with the request's own context, and with the answer's.
func (h *outsideHost) awaitDecision(ctx context.Context, step *Step) error {
	defer h.waits.Done()
	if step.Calls[0].State != wire.CallPending {
		return nil
	}
	resume := h.run.clock.pause()
	defer resume()
	waiting, cancel := context.WithCancel(h.ctx)
	defer cancel()
	stop := context.AfterFunc(ctx, cancel)
	defer stop()
	return h.journal.AwaitDecision(waiting, step)
}

// commitRequests stores requests as a step. One that the sender's rights do not cover is refused without asking anyone.
func (h *outsideHost) commitRequests(ctx context.Context, requests []outside.Request, held bool) (*Step, error) {
	in := h.run.in
	if h.run.steps >= in.Agent.MaxSteps {
		return nil, wire.Errorf(wire.CodeStepLimit, "the agent was still asking for permission after %d times (max_steps)", in.Agent.MaxSteps)
	}
	if len(requests) > maxCallsPerStep {
		return nil, outside.Errorf(outside.Failed, "it asked for over %d permissions at once", maxCallsPerStep)
	}
	mayUse, err := in.ToolAccess(ctx)
	if err != nil {
		return nil, err
	}
	step := &Step{Number: h.run.steps + 1, Held: held}
	for _, request := range requests {
		call, err := h.planCall(request, mayUse)
		if err != nil {
			return nil, err
		}
		step.Calls = append(step.Calls, call)
	}
	if err := h.events.deltas.flush(); err != nil {
		return nil, err
	}
	if !held {
		h.untrackCalls()
	}
	if err := in.Steps.Commit(ctx, step); err != nil {
		return nil, err
	}
	h.run.steps++
	return step, nil
}

func (h *outsideHost) planCall(request outside.Request, mayUse func(tool.Ref) bool) (Call, error) {
	if len(request.Title)+len(request.Arguments) > maxRequestBytes {
		return Call{}, outside.Errorf(outside.Failed, "a request for permission is over the limit of %s", bytesize.Limit(maxRequestBytes))
	}
	arguments, valid := argumentsOf(request)
	if !valid {
		return Call{}, outside.Errorf(outside.Failed, "the arguments of a request for permission are not JSON")
	}
	if err := h.startCall(request.ToolCall); err != nil {
		return Call{}, err
	}
	entry, name := h.run.in.Agent, h.toolName(request.Name)
	ref := tool.Ref{Server: entry.ID, Tool: cmp.Or(printable(h.run.redactor.String(request.Name)), name)}
	call := Call{ToolCall: provider.ToolCall{ID: request.ID, Name: name, Arguments: h.run.redactor.String(arguments)}}
	if !mayUse(ref) {
		call.State, call.Result = wire.CallDone, notAllowed
		return call, h.tellNotAllowed(name)
	}
	call.Ref, call.Approval, call.State = ref, h.journal.Approval(), wire.CallPending
	if call.Approval.By == wire.ApproverNone {
		call.State = wire.CallReady
	}
	return call, nil
}

// printable keeps a tool's name as access rules would write it.
func printable(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return -1
		}
		return r
	}, name)
}

// argumentsOf puts all that an approver needs into one JSON object.
func argumentsOf(request outside.Request) (text string, valid bool) {
	if request.Title == "" {
		if text, isObject := canonical(string(request.Arguments)); isObject {
			return text, true
		}
	}
	wrapped, err := json.Marshal(struct {
		Title string          `json:"title,omitempty"`
		Input json.RawMessage `json:"input,omitempty"`
	}{request.Title, request.Arguments})
	if err != nil {
		return "", false
	}
	return canonical(string(wrapped))
}

func (h *outsideHost) tellNotAllowed(name string) error {
	return h.notice(fmt.Sprintf("The agent asked to use its tool %q, and was refused: you may not use it.", name))
}

// stillAllowed reports whether a call is approved, and its sender may make it now.
func (h *outsideHost) stillAllowed(p storedRequest) (bool, error) {
	call := p.step.Calls[p.place]
	if call.Ref == (tool.Ref{}) || call.State == wire.CallPending || call.State == wire.CallDenied || call.State == wire.CallExpired {
		return false, nil
	}
	mayUse, err := h.run.in.ToolAccess(h.ctx)
	if err != nil || mayUse(call.Ref) {
		return err == nil, err
	}
	if call.State == wire.CallReady {
		if err := h.record(p, notAllowed); err != nil {
			return false, err
		}
	}
	return false, h.tellNotAllowed(call.Name)
}

// dispatchCall stores that the agent is about to be told that it may make the call.
func (h *outsideHost) dispatchCall(ctx context.Context, p storedRequest) error {
	call := &p.step.Calls[p.place]
	if call.State == wire.CallReady {
		if err := h.run.in.Steps.Dispatch(ctx, p.step, p.place); err != nil {
			return err
		}
		call.State = wire.CallDispatched
	}
	if tracked := h.calls[call.ID]; tracked != nil {
		tracked.granted = append(tracked.granted, p)
	}
	return nil
}

// decideAsked gives the turn the decisions on the last round's requests, and shows the calls that will not be made as failed.
func (h *outsideHost) decideAsked() error {
	r := h.run
	if r.asked == nil {
		return nil
	}
	r.turn.Decisions = nil
	for place, call := range r.asked.Calls {
		allowed, err := h.stillAllowed(storedRequest{r.asked, place})
		if err != nil {
			return err
		}
		r.turn.Decisions = append(r.turn.Decisions, outside.Decision{ID: call.ID, Allowed: allowed})
		switch {
		case h.calls[call.ID] != nil:
		case allowed:
			h.trackCall(call.ID, call.Name, call.Name)
		default:
			h.calls[call.ID] = &outsideCall{ended: true}
			h.events.Announce(wire.Part{Kind: wire.PartToolEnd, ToolCallID: call.ID, ToolName: call.Name, IsError: true})
		}
	}
	return nil
}

// dispatchAsked is dispatchCall for each call that the turn's decisions allow.
func (h *outsideHost) dispatchAsked(ctx context.Context) error {
	for place, decision := range h.run.turn.Decisions {
		if !decision.Allowed {
			continue
		}
		if err := h.dispatchCall(ctx, storedRequest{h.run.asked, place}); err != nil {
			return err
		}
	}
	return nil
}

// untrackCalls lets go of the calls that wait for a decision. The next round takes them up again.
func (h *outsideHost) untrackCalls() {
	for _, call := range h.calls {
		if !call.ended {
			h.journal.ForgetCall(&call.traced)
		}
	}
}
