package a2a

import (
	"cmp"
	"context"
	"errors"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/parley/parley/internal/outside"
)

// cancelIfAbandoned cancels the task of a turn that ended with err, unless the turn will be picked up.
// If that fails, the message stays pending, and the session's next turn tries again.
func (r *run) cancelIfAbandoned(ctx context.Context, err error) {
	if !r.sent || r.ended || r.agent == nil {
		return
	}
	// A lost turn may be sent again and go on with its task, and a task that never got the message may still wait for one.
	isUnclear := ctx.Err() == nil && (hasFault(err, outside.Lost) || !r.heard)
	if isUnclear || !r.host.Abandoned() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.client.timing.brief)
	defer cancel()
	id := r.pendingTask(ctx)
	if id == "" || !r.cancel(ctx, id) {
		return
	}
	// The task is remembered only if the agent does so too, or the next turn would take the session for lost.
	last := r.state.Task
	if keeps := r.agent.keepsTasks.Load(); keeps != nil && *keeps {
		last = id
	}
	// The turn has its error already, and a message that stays pending does no harm.
	_ = r.host.Keep(r.state.settled(last, false).encode())
}

// pendingTask returns the ID of the pending message's task. It is empty if none is found.
func (r *run) pendingTask(ctx context.Context) sdk.TaskID {
	pending := r.state.Pending
	if pending.Task != "" {
		return pending.Task
	}
	found, _ := r.agent.find(ctx, r.state.Context, pending.Message)
	r.state.Context = cmp.Or(r.state.Context, found.ContextID)
	return found.TaskID
}

// cancel reports whether the task is now at an end.
func (r *run) cancel(ctx context.Context, id sdk.TaskID) bool {
	err := r.agent.cancel(ctx, id)
	if err == nil || errors.Is(err, sdk.ErrTaskNotCancelable) || errors.Is(err, sdk.ErrTaskNotFound) {
		return true
	}
	r.client.options.Logger.Warn("an agent's task could not be cancelled, and may still be running", "event", "agent.cancel_failed", "error", err)
	return false
}

// settlePending deals with a message whose answer never ended, as when its turn was stopped while the gateway was down.
// It reports whether that is this turn's own, with a task to go on with. Any other task is cancelled.
func (r *run) settlePending(ctx context.Context) (goesOn bool) {
	ctx, cancel := context.WithTimeout(ctx, r.client.timing.arrival)
	defer cancel()
	pending := r.state.Pending
	pending.Task = r.pendingTask(ctx)
	if pending.Task == "" {
		return false
	}
	r.state.Task = pending.Task
	task, err := r.agent.get(ctx, pending.Task, recentHistory)
	if errors.Is(err, sdk.ErrTaskNotFound) || hasFault(err, outside.Unreachable) {
		return false
	}
	if err != nil {
		r.cancel(ctx, pending.Task)
		return false
	}
	if task.Status.State == sdk.TaskStateInputRequired && r.isOldStatus(task.Status) && !hasMessage(task, pending.Message) {
		// The message never arrived, so the question is still open.
		r.state.Waiting = true
		return false
	}
	if _, failed := badEnds[task.Status.State]; !failed && pending.Message == r.messageID() {
		return true
	}
	if !task.Status.State.Terminal() {
		r.cancel(ctx, task.ID)
	}
	return false
}
