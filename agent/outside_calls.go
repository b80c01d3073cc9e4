package agent

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/internal/clip"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/wire"
)

const (
	maxOutsideCalls = 5000
	maxCallIDBytes  = 512
	maxNameBytes    = 64
	maxTitleBytes   = 200
)

// outsideCall is a call that an outside agent makes with a tool of its own.
type outsideCall struct {
	// traced is what the turn's trace knows of it.
	traced Call
	// shown is what the conversation is told that it is.
	shown string
	order int
	ended bool
	// refused says that its latest request for permission was not granted.
	refused bool
	// granted are the stored requests that allowed it, which get its outcome.
	granted []storedRequest
}

// storedRequest is a call of a committed step.
type storedRequest struct {
	step  *Step
	place int
}

// toolName is a name that can stand in a trace, in a chat's request for approval and in a model's prompt.
func (h *outsideHost) toolName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-.", r) {
			return r
		}
		return '_'
	}, h.run.redactor.String(name))
	return cmp.Or(strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], ""), "tool")
}

func (h *outsideHost) ToolStarted(call outside.ToolCall) error {
	return h.do(func() error { return h.startCall(call) })
}

func (h *outsideHost) startCall(call outside.ToolCall) error {
	switch {
	case h.calls[call.ID] != nil:
		return nil
	case len(call.ID) > maxCallIDBytes, len(call.Name) > maxCallIDBytes:
		return outside.Errorf(outside.Failed, "a tool call's ID or name is over %d bytes", maxCallIDBytes)
	case len(h.calls) == maxOutsideCalls:
		return outside.Errorf(outside.Failed, "it made over %d tool calls in one answer", maxOutsideCalls)
	}
	name := h.toolName(call.Name)
	title := strings.Join(strings.Fields(h.run.redactor.String(call.Title)), " ")
	started := h.trackCall(call.ID, name, cmp.Or(clip.Middle(title, maxTitleBytes), name))
	if err := h.paragraph(); err != nil {
		return err
	}
	h.events.Announce(wire.Part{Kind: wire.PartToolStart, ToolCallID: call.ID, ToolName: started.shown})
	return nil
}

func (h *outsideHost) trackCall(id, name, shown string) *outsideCall {
	call := &outsideCall{shown: shown, order: len(h.calls)}
	call.traced.ID, call.traced.Name = id, name
	h.calls[id] = call
	h.journal.BeginCall(&call.traced)
	return call
}

func (h *outsideHost) ToolEnded(id string, failed bool) error {
	return h.do(func() error { return h.endCall(id, failed, true) })
}

// endCall stores the outcome with the call's granted requests, if it is known.
func (h *outsideHost) endCall(id string, failed, known bool) error {
	call := h.calls[id]
	if call == nil || call.ended {
		return nil
	}
	call.ended = true
	call.traced.Result.IsError = failed
	defer h.journal.EndCall(&call.traced)
	h.events.Announce(wire.Part{Kind: wire.PartToolEnd, ToolCallID: id, ToolName: call.shown, IsError: failed})
	if !known {
		return nil
	}
	for _, p := range call.granted {
		if err := h.record(p, tool.Result{Text: "The agent made this call itself.", IsError: failed}); err != nil {
			return err
		}
	}
	return nil
}

func (h *outsideHost) record(p storedRequest, result tool.Result) error {
	p.step.Calls[p.place].State = wire.CallDone
	p.step.Calls[p.place].Result = result
	return h.run.in.Steps.Record(context.WithoutCancel(h.ctx), p.step, p.place)
}

// endCalls ends the calls that the answer has left open, except those that it asks permission for.
func (h *outsideHost) endCalls(failed bool, requests []outside.Request) error {
	if failed {
		// What is held back is dropped: it may be half a secret.
		h.events.reset()
	}
	open := slices.SortedFunc(maps.Values(h.calls), func(a, b *outsideCall) int { return a.order - b.order })
	for _, call := range open {
		id := call.traced.ID
		asked := slices.ContainsFunc(requests, func(r outside.Request) bool { return r.ID == id })
		if asked && len(call.granted) == 0 && !call.ended {
			continue
		}
		if err := h.endCall(id, failed || call.refused, !failed); err != nil {
			return err
		}
		// A request that has an earlier call's ID is for a new call.
		if asked {
			delete(h.calls, id)
		}
	}
	return nil
}
