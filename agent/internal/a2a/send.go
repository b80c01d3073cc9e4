package a2a

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/parley/parley/internal/outside"
)

// answer sends the turn's message, and reports its answer.
func (r *run) answer(ctx context.Context) error {
	var err error
	if r.agent, err = r.client.endpoint(ctx); err != nil {
		return notSent(err)
	}
	if r.state.Pending != nil && r.settlePending(ctx) {
		r.begin()
		return r.follow(ctx)
	}
	d, err := r.plan(ctx)
	if err != nil {
		return err
	}
	unsent := r.state
	for {
		broken, err := r.send(ctx, d)
		if err != nil || r.ended {
			return err
		}
		if r.heard || (!hasFault(broken, outside.Refused) && !hasFault(broken, outside.Unreachable)) {
			return r.afterBreak(ctx, broken)
		}
		r.sent = false
		if r.amend(ctx, &d, broken) {
			continue
		}
		// The card may be out of date, and a task that waited still does.
		r.client.cached.Store(nil)
		r.state = unsent
		if failure, ok := errors.AsType[*outside.Error](broken); ok && mayFollowWork(broken) {
			r.recordRefusal(d, failure)
			failure.Fault = outside.Failed
			failure.Final = true
		}
		return cmp.Or(r.host.Keep(r.state.encode()), broken)
	}
}

// recordRefusal lets the next message do without a context that this one may have been refused for.
func (r *run) recordRefusal(d draft, failure *outside.Error) {
	switch {
	case r.state.Context == "":
		r.state.RefusesProposal = r.state.RefusesProposal || d.context != ""
		r.state.Behind = true
	case blamesContext(failure, d.context):
		r.state = state{Lost: true}
	}
}

// plan asks for the session's last task, to learn whether it still waits, and whether the agent has lost the session:
// the SDKs' servers accept any context, known or not.
func (r *run) plan(ctx context.Context) (draft, error) {
	// An agent may refuse a context that it has not made, and a refusal does not show that it has done nothing. So it chooses.
	d := draft{context: r.state.Context, afresh: r.state.Lost}
	if d.context == "" {
		d.behind = r.state.Behind || r.state.Pending != nil
		if r.state.Unnamed && !r.state.RefusesProposal {
			d.context = r.turn.SessionID
		}
	}
	if r.state.Task == "" {
		// A message that carried the history may never have arrived.
		d.afresh = d.afresh || r.state.Pending != nil && r.state.Pending.Afresh
		return d, nil
	}
	task, err := r.agent.get(ctx, r.state.Task, noHistory)
	switch {
	case err == nil:
		if r.state.Waiting && isWaiting(task.Status.State) {
			d.waiting = task
		}
	case ctx.Err() != nil, hasFault(err, outside.Unreachable), r.state.Waiting && mayPass(err):
		return d, notSent(err)
	case r.state.Waiting, errors.Is(err, sdk.ErrTaskNotFound):
		d.afresh = true
	}
	return d, nil
}

// amend changes a draft that the agent has refused, and reports whether it is worth sending again. No change is made twice.
func (r *run) amend(ctx context.Context, d *draft, refusal error) bool {
	switch {
	case d.waiting != nil && errors.Is(refusal, sdk.ErrTaskNotFound):
		// An agent that has begun to work can pass the same error on from elsewhere.
		if _, err := r.agent.get(ctx, d.waiting.ID, noHistory); !errors.Is(err, sdk.ErrTaskNotFound) {
			return false
		}
		d.waiting = nil
		d.afresh = true
	case hasStatus(refusal, http.StatusRequestEntityTooLarge) && !d.lean:
		d.lean = true
	default:
		return false
	}
	return true
}

// send sends the message once, and reads what comes back. Its results are those of read.
func (r *run) send(ctx context.Context, d draft) (broken, err error) {
	// Composing may wait for memory that is held by a turn that waits for this one's place.
	r.incoming.Release()
	message, err := r.compose(ctx, d)
	if err != nil {
		return nil, err
	}
	r.state.Context = d.context
	r.state.Waiting = false
	r.state.Lost = false
	r.state.Pending = &pending{Message: message.ID, Task: message.TaskID, Afresh: d.afresh}
	if d.waiting != nil {
		r.state.Pending.Before = newBaseline(d.waiting)
	}
	if d.afresh {
		r.state.Task = ""
	}
	if err := r.host.Dispatch(ctx, r.state.encode()); err != nil {
		return nil, err
	}
	r.begin()
	sending, release := r.untilTaskIsKnown(ctx)
	defer release()
	return r.read(ctx, r.agent.send(sending, message))
}

// untilTaskIsKnown returns a context that ends with ctx, or a moment later if the agent has not answered yet.
// Without the task's ID, a stop could not cancel it, and another node might not find it.
func (r *run) untilTaskIsKnown(ctx context.Context) (_ context.Context, release func()) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	answered := r.answered
	wait := r.client.timing.taskID
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-answered:
		case <-lasting.Done():
		case <-time.After(wait):
		}
		cancel()
	})
	return lasting, func() {
		stop()
		cancel()
	}
}

// afterBreak goes on after the response to the message has ended before the answer did. broken is nil if it ended cleanly.
func (r *run) afterBreak(ctx context.Context, broken error) error {
	isLost := broken == nil || hasFault(broken, outside.Lost)
	switch {
	case r.heard && (isLost || errors.Is(broken, errNonsense)):
		return r.follow(ctx)
	case r.heard:
		// The agent has reported an error. Its task may tell more.
		if task, err := r.agent.get(ctx, r.state.Pending.Task, noHistory); err == nil && task.Status.State.Terminal() && task.Status.Message != nil {
			return r.handle(ctx, task)
		}
		return withFault(broken, outside.Failed)
	case !isLost:
		return broken
	}
	if broken == nil {
		broken = outside.Errorf(outside.Lost, "it ended its response without an answer")
	}
	return r.pickUp(ctx, broken)
}
