package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/wire"
)

const (
	maxCallsPerStep = 64
	maxCallsAtOnce  = 8
)

// plan turns an answer into a step. A call that cannot be made is done already, with a result that says why.
func (t *turn) plan(answer provider.Result) Step {
	step := Step{Number: len(t.Steps) + 1, Replay: answer.Replay}
	for n, asked := range answer.ToolCalls {
		call := Call{ToolCall: asked, State: wire.CallDone}
		i := slices.IndexFunc(t.offers, func(o tool.Offer) bool { return o.Name == asked.Name })
		switch arguments, valid := canonical(asked.Arguments); {
		case n >= maxCallsPerStep:
			call.Result = tool.Failure("This call was not made: at most %d may be made at a time.", maxCallsPerStep)
		case i < 0:
			call.Name, call.Result = t.Redact(asked.Name), tool.Failure("There is no such tool.")
		case !valid:
			call.Result = tool.Failure("This call was not made: its arguments are not a JSON object.")
		default:
			call.Arguments, call.Ref, call.Approval, call.State = arguments, t.offers[i].Ref, t.tools.Approval(t.offers[i]), wire.CallPending
			if call.Approval.By == wire.ApproverNone {
				call.State = wire.CallReady
			}
		}
		step.Calls = append(step.Calls, call)
	}
	return step
}

// canonical rewrites a JSON object so that an approver and a server cannot read it differently, as a repeated key would let them.
func canonical(arguments string) (text string, valid bool) {
	decoder := json.NewDecoder(strings.NewReader(arguments))
	decoder.UseNumber()
	var object map[string]any
	if !json.Valid([]byte(arguments)) || decoder.Decode(&object) != nil || object == nil {
		return "", false
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(object)
	return strings.TrimSpace(out.String()), err == nil
}

// runCalls makes the calls that are ready, in parallel. Every call that it announces, it also ends.
func (t *turn) runCalls(ctx context.Context, step *Step) error {
	for _, call := range step.Calls {
		if call.State == wire.CallDispatched {
			return wire.Errorf(wire.CodeToolOutcomeUnknown,
				"the gateway was interrupted while the tool %s ran, so its outcome is unknown; it was not run again", call.Name)
		}
	}
	var calls errgroup.Group
	calls.SetLimit(maxCallsAtOnce)
	for _, call := range step.Calls {
		t.journal.Announce(wire.Part{Kind: wire.PartToolStart, ToolCallID: call.ID, ToolName: call.Name})
	}
	for i := range step.Calls {
		calls.Go(func() (err error) {
			call := &step.Calls[i]
			if call.State == wire.CallReady {
				err = t.makeCall(ctx, step, i)
			}
			t.journal.Announce(wire.Part{Kind: wire.PartToolEnd, ToolCallID: call.ID, ToolName: call.Name, IsError: call.outcome().IsError})
			return err
		})
	}
	return calls.Wait()
}

func (t *turn) makeCall(ctx context.Context, step *Step, i int) (err error) {
	call := &step.Calls[i]
	if !t.MayUse(call.Ref) {
		call.Result = tool.Failure("This call was not made: the tool is no longer available.")
	} else {
		if err := t.journal.Dispatch(ctx, step, i); err != nil {
			return err
		}
		if call.Result, err = t.tools.Call(ctx, call.Ref, json.RawMessage(call.Arguments)); err != nil {
			return err
		}
		t.Logger().Info("called a tool", "event", "tool.called", "server", call.Ref.Server, "tool", call.Ref.Tool, "isError", call.Result.IsError)
	}
	call.State = wire.CallDone
	// A result that has arrived is kept, even if the turn is being stopped.
	return t.journal.Record(context.WithoutCancel(ctx), step, i)
}

// outcome is what the model is told of a call, however far it came.
func (c Call) outcome() (result tool.Result) {
	switch c.State {
	case wire.CallDone:
		result = c.Result
		result.Text = cmp.Or(result.Text, "[No text.]")
	case wire.CallDenied:
		result = tool.Failure("This call was denied, and was not made. Do not try it again unless asked to.")
	case wire.CallExpired:
		result = tool.Failure("Nobody approved this call in time, and it was not made. Do not try it again unless asked to.")
	case wire.CallPending, wire.CallReady:
		result = tool.Failure("The turn ended before this call was made.")
	case wire.CallDispatched:
		result = tool.Failure("The turn ended during this call. It may or may not have taken effect.")
	}
	return result
}
