package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/bytesize"
	"github.com/parley/parley/internal/fair"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/wire"
)

var errAnswerEnded = errors.New("the answer has ended")

// outsideHost is the outside.Host of one call of a client.
type outsideHost struct {
	run     *outsideRun
	journal OutsideJournal
	// ctx is the client's. It ends with the first failure of a method, too.
	ctx     context.Context
	cancel  context.CancelCauseFunc
	silence silenceWatch
	// waits counts the calls of Permit that wait for a person.
	waits sync.WaitGroup

	// mu guards the rest, and the run, until the client has returned.
	mu sync.Mutex
	// failed says that a method has failed.
	ended, failed bool
	events        *maskedEvents
	memory        []Memory
	calls         map[string]*outsideCall
	// notices holds those that the sender has been given.
	notices map[wire.Part]bool

	dispatched  bool
	firstOutput time.Time
	// received counts the bytes of text and thinking.
	received int
	usage    provider.Usage
}

func newOutsideHost(ctx context.Context, r *outsideRun) *outsideHost {
	h := &outsideHost{
		run: r, journal: r.in.Outside, silence: silenceWatch{origin: time.Now()},
		events: newMaskedEvents(r.events, r.redactor), calls: map[string]*outsideCall{}, notices: map[wire.Part]bool{},
	}
	h.ctx, h.cancel = context.WithCancelCause(ctx)
	if limit := r.in.Agent.Outside.SilenceTimeout; limit > 0 {
		go h.silence.run(h.ctx, limit, h.cancel)
	}
	return h
}

// do runs one method's work, unless the answer has ended. An error ends the answer.
func (h *outsideHost) do(work func() error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ended {
		return errAnswerEnded
	}
	err := work()
	if err == nil {
		err = h.events.announceErr
	}
	if err != nil {
		h.failed = true
		h.cancel(err)
	}
	return err
}

// settle takes the client's error, and returns the true reason why the answer ended. The client can do nothing more after it.
func (h *outsideHost) settle(err error) error {
	h.mu.Lock()
	h.ended = true
	h.mu.Unlock()
	cause := context.Cause(h.ctx)
	h.cancel(errAnswerEnded)
	h.waits.Wait()
	// A whole answer stands, even if a stop or a timeout came at the same moment.
	if cause != nil && (err != nil || h.failed) {
		return cause
	}
	return err
}

func (h *outsideHost) close() {
	h.cancel(nil)
	for _, memory := range h.memory {
		memory.Release()
	}
}

func (h *outsideHost) Alive() { h.silence.heard() }

func (h *outsideHost) Abandoned() bool { return !h.journal.WillGoOn(context.Cause(h.ctx)) }

func (h *outsideHost) History(ctx context.Context) (messages []outside.Message, err error) {
	err = h.do(func() (err error) {
		messages, _, err = h.journal.History(ctx)
		return err
	})
	return messages, err
}

func (h *outsideHost) Unseen(ctx context.Context) (messages []outside.Message, err error) {
	err = h.do(func() error {
		all, seen, err := h.journal.History(ctx)
		messages = all[seen:]
		return err
	})
	return messages, err
}

// Await has a timeout of its own, so that other people's turns cannot use up this one's time with the agent.
func (h *outsideHost) Await(ctx context.Context, hold *fair.Hold) error {
	resume := h.run.clock.pause()
	defer resume()
	timeout := h.run.in.Agent.Outside.Timeout
	busy := &outside.Error{Fault: outside.Unreachable, Final: true, Cause: fmt.Sprintf("it was busy with other messages for %s (timeout)", timeout)}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, busy)
	defer cancel()
	return h.do(func() error { return h.journal.Await(ctx, hold) })
}

func (h *outsideHost) HoldMemory(ctx context.Context, bytes int) error {
	resume := h.run.clock.pause()
	defer resume()
	return h.do(func() error {
		memory, err := h.run.in.Queues.HoldMemory(ctx, max(bytes, 1))
		if err == nil {
			h.memory = append(h.memory, memory)
		}
		h.Alive()
		return err
	})
}

func (h *outsideHost) Keep(state json.RawMessage) error {
	return h.do(func() error { return h.keep(state) })
}

func (h *outsideHost) keep(state json.RawMessage) error {
	if err := checkState(state); err != nil || state == nil {
		return err
	}
	h.run.turn.State = state
	h.journal.Keep(state)
	return nil
}

func checkState(state json.RawMessage) error {
	if len(state) > outside.MaxStateBytes {
		return outside.Errorf(outside.Failed, "its state is over the limit of %s", bytesize.Limit(outside.MaxStateBytes))
	}
	return nil
}

func (h *outsideHost) Save(ctx context.Context, state json.RawMessage) error {
	return h.do(func() error {
		if err := h.keep(state); err != nil {
			return err
		}
		// What leads to the agent's work is needed most by a turn that is being handed over.
		return h.journal.Save(context.WithoutCancel(ctx))
	})
}

func (h *outsideHost) Dispatch(ctx context.Context, state json.RawMessage) error {
	return h.do(func() error {
		if err := cmp.Or(context.Cause(ctx), checkState(state)); err != nil {
			return err
		}
		// A commit that is broken off may yet succeed, and the turn would then count as sent.
		ctx := context.WithoutCancel(ctx)
		if err := h.dispatchAsked(ctx); err != nil {
			return err
		}
		if err := h.journal.Dispatch(ctx, state); err != nil {
			return err
		}
		if state != nil {
			h.run.turn.State = state
		}
		h.dispatched = true
		h.Alive()
		return nil
	})
}

func (h *outsideHost) Offer(ctx context.Context, offers outside.Offers) {
	_ = h.do(func() error { // It fails only once the answer has ended.
		h.journal.Offer(ctx, offers)
		return nil
	})
}
