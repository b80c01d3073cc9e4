package a2a

import (
	"context"
	"errors"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/parley/parley/internal/outside"
)

// badEnds are the states that fail a turn. Any of them may come after work, so none is Refused.
var badEnds = map[sdk.TaskState]outside.Error{
	sdk.TaskStateFailed:       {Fault: outside.Failed, Cause: "its task failed"},
	sdk.TaskStateCanceled:     {Fault: outside.Failed, Cause: "its task was cancelled", Final: true},
	sdk.TaskStateRejected:     {Fault: outside.Failed, Cause: "it rejected the task", Final: true},
	sdk.TaskStateAuthRequired: {Fault: outside.Failed, Cause: "its task needs a sign-in or a permission", Final: true},
}

const noQuestion = "The agent is waiting for your answer."

// conclude ends the answer with a status in which the task has ended, or waits.
func (r *run) conclude(ctx context.Context, status sdk.TaskStatus) error {
	failure, failed := badEnds[status.State]
	if !failed {
		if err := r.lastWords(ctx, status); err != nil {
			return err
		}
	}
	task := r.state.Pending.Task
	if status.State.Terminal() && !r.keepsTasks(ctx, task) {
		task = ""
	}
	if err := r.end(ctx, task, isWaiting(status.State)); err != nil || !failed {
		return err
	}
	failure.Said = readMessage(status.Message).text
	return &failure
}

func (r *run) lastWords(ctx context.Context, status sdk.TaskStatus) error {
	if err := r.reply.release(ctx); err != nil {
		return err
	}
	if err := r.reply.say(ctx, status.Message); err != nil {
		return err
	}
	if status.State == sdk.TaskStateInputRequired && r.reply.all.Len() == 0 {
		return r.host.Notice(noQuestion)
	}
	if !r.reply.isEmpty() {
		return nil
	}
	// Some agents give their answer as a status while they work, or only in the task's history.
	if err := r.reply.say(ctx, r.lastInHistory(ctx)); err != nil || !r.reply.isEmpty() || r.reply.progress == "" {
		return err
	}
	return r.reply.write("", r.reply.progress)
}

// lastInHistory returns the task's last message, or nil.
func (r *run) lastInHistory(ctx context.Context) *sdk.Message {
	ctx, cancel := context.WithTimeout(ctx, r.client.timing.brief)
	defer cancel()
	task, err := r.agent.get(ctx, r.state.Pending.Task, 1)
	if err != nil || len(task.History) == 0 {
		return nil
	}
	last := task.History[len(task.History)-1]
	if r.isOldQuestion(sdk.TaskStatus{Message: last}) {
		return nil
	}
	return last
}

// keepsTasks reports whether the agent knows a task that has just ended. If not, its forgetting one says nothing about the session.
func (r *run) keepsTasks(ctx context.Context, ended sdk.TaskID) bool {
	if known := r.agent.keepsTasks.Load(); known != nil {
		return *known
	}
	ctx, cancel := context.WithTimeout(ctx, r.client.timing.brief)
	defer cancel()
	_, err := r.agent.get(ctx, ended, noHistory)
	keeps := !errors.Is(err, sdk.ErrTaskNotFound) && !isUnsupported(err)
	r.agent.keepsTasks.Store(&keeps)
	return keeps
}

// end keeps the state for the next turn. The stored one stays until the turn's outcome is stored, so a crash before then can still resume.
func (r *run) end(ctx context.Context, last sdk.TaskID, waiting bool) error {
	if err := r.reply.release(ctx); err != nil {
		return err
	}
	if ctx.Err() != nil {
		// A download may have been cut short.
		return context.Cause(ctx)
	}
	r.ended = true
	return r.host.Keep(r.state.settled(last, waiting).encode())
}
