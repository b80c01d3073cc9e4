package agent

import (
	"cmp"
	"context"
	"sync"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/redact"
	"github.com/parley/parley/wire"
)

// maskedAgent masks the secrets in what another agent emits.
type maskedAgent struct {
	inner    Agent
	redactor *redact.Current
}

func (a maskedAgent) Recovery() Recovery { return a.inner.Recovery() }

func (a maskedAgent) Run(ctx context.Context, in Input, events Events) (Outcome, error) {
	return a.mask(in, events, func(in Input, events Events) (Outcome, error) { return a.inner.Run(ctx, in, events) })
}

func (a maskedAgent) Resume(ctx context.Context, in Input, events Events) (Outcome, error) {
	return a.mask(in, events, func(in Input, events Events) (Outcome, error) { return Recover(ctx, a.inner, in, events) })
}

func (a maskedAgent) mask(in Input, events Events, run func(Input, Events) (Outcome, error)) (Outcome, error) {
	masked := newMaskedEvents(events, a.redactor.Get())
	in.Steps = flushingSteps{Steps: in.Steps, events: masked}
	outcome, err := run(in, masked)
	if err != nil {
		// What is held back is dropped: it may be half a secret.
		return outcome, err
	}
	return outcome, cmp.Or(masked.announceErr, masked.deltas.flush())
}

// maskedEvents holds back the end of a text while it could be the start of a secret. An Announce ends the text.
type maskedEvents struct {
	inner    Events
	redactor *redact.Redactor
	deltas   *deltaRedactor

	announceMu sync.Mutex
	// announceErr is what an Announce could not return. It fails the run at its end.
	announceErr error
}

func newMaskedEvents(inner Events, redactor *redact.Redactor) *maskedEvents {
	e := &maskedEvents{inner: inner, redactor: redactor}
	e.reset()
	return e
}

func (e *maskedEvents) reset() { e.deltas = newDeltaRedactor(e.redactor, e.inner.Emit) }

func (e *maskedEvents) Emit(d provider.Delta) error { return e.deltas.write(d) }

func (e *maskedEvents) Rewind(ctx context.Context) error {
	e.reset()
	return e.inner.Rewind(ctx)
}

func (e *maskedEvents) Announce(part wire.Part) {
	e.announceMu.Lock()
	defer e.announceMu.Unlock()
	if err := e.deltas.flush(); err != nil {
		e.announceErr = err
	}
	part.ToolName = e.redactor.String(part.ToolName)
	e.inner.Announce(part)
}

// flushingSteps emits what is held back before a step is stored, so that the step has its whole text.
type flushingSteps struct {
	Steps
	events *maskedEvents
}

func (s flushingSteps) Commit(ctx context.Context, step *Step) error {
	if err := s.events.deltas.flush(); err != nil {
		return err
	}
	return s.Steps.Commit(ctx, step)
}
