package a2a

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/outside"
)

// resume picks up the task of a turn that was dispatched.
func (r *run) resume(ctx context.Context) error {
	noTask := outside.Errorf(outside.Lost, "the gateway was interrupted before the agent had named its task, and none was found")
	if r.state.Pending == nil || r.state.Pending.Message != r.messageID() {
		return noTask
	}
	r.begin()
	err := r.rideOut(ctx, func() (err error) {
		r.agent, err = r.client.endpoint(ctx)
		return err
	})
	if err != nil {
		return withFault(err, outside.Lost)
	}
	return r.pickUp(ctx, noTask)
}

// pickUp follows the message's task, which it may have to look for. If there is none, it returns notFound.
func (r *run) pickUp(ctx context.Context, notFound error) error {
	if r.state.Pending.Task != "" {
		return r.follow(ctx)
	}
	// The agent may not have made the task yet. Nothing shows that one exists, so an agent that is away is not waited for any longer.
	deadline := time.Now().Add(r.client.timing.arrival)
	for tries := 0; time.Now().Before(deadline); tries++ {
		found, err := r.agent.find(ctx, r.state.Context, r.state.Pending.Message)
		if found.TaskID != "" {
			if err := r.hear(ctx, found); err != nil {
				return err
			}
			return r.follow(ctx)
		}
		if err != nil && (!mayPass(err) || hasStatus(err, http.StatusNotFound)) {
			break
		}
		if err := r.pause(ctx, tries); err != nil {
			return err
		}
	}
	return cmp.Or(context.Cause(ctx), notFound)
}

// follow reports a task until its answer ends: by subscribing where that works, and otherwise by polling.
func (r *run) follow(ctx context.Context) error {
	if r.state.Pending.Task == "" {
		return translate(errNonsense)
	}
	subscribes := r.agent.streams
	deadline := time.Now().Add(r.client.timing.arrival)
	for polls := 0; ; polls++ {
		if err := r.poll(ctx); err != nil || r.ended {
			return err
		}
		if !r.heard && time.Now().After(deadline) {
			return r.stillWaiting(ctx)
		}
		if subscribes && r.moved {
			broken, err := r.read(ctx, r.agent.subscribe(ctx, r.state.Pending.Task))
			if err != nil || r.ended {
				return err
			}
			subscribes = broken == nil || mayPass(broken)
		}
		if err := r.pause(ctx, polls); err != nil {
			return err
		}
	}
}

func (r *run) poll(ctx context.Context) error {
	pending := r.state.Pending
	history := noHistory
	if !r.heard && pending.Before != nil {
		history = recentHistory
	}
	var task *sdk.Task
	err := r.rideOut(ctx, func() (err error) {
		task, err = r.agent.get(ctx, pending.Task, history)
		return err
	})
	if r.spokeLast && errors.Is(err, sdk.ErrTaskNotFound) {
		// Some agents end a task's stream with a message, and keep no task.
		return r.end(ctx, "", false)
	}
	if err != nil {
		return err
	}
	if err := r.checkKnown(task.Status.State); err != nil {
		return err
	}
	if r.isOldStatus(task.Status) && !r.heard && !hasMessage(task, pending.Message) {
		return nil
	}
	if err := r.hear(ctx, task.TaskInfo()); err != nil {
		return err
	}
	return r.handle(ctx, task)
}

// checkKnown fails a task that stays in a state which says nothing of its end. The SDK reads each unknown one as unspecified.
func (r *run) checkKnown(s sdk.TaskState) error {
	switch {
	case s != sdk.TaskStateUnspecified:
		r.unknownSince = time.Time{}
	case r.unknownSince.IsZero():
		r.unknownSince = time.Now()
	case time.Since(r.unknownSince) > r.client.timing.unknown:
		return &outside.Error{Fault: outside.Failed, Cause: "its task is in no state that A2A 1.0 has, such as TASK_STATE_COMPLETED", Final: true}
	}
	return nil
}

// stillWaiting ends a turn whose answer to a question seems not to have arrived. The next message goes to the same task.
func (r *run) stillWaiting(ctx context.Context) error {
	if err := r.end(ctx, r.state.Pending.Task, true); err != nil {
		return err
	}
	return outside.Errorf(outside.Lost, "its task shows no sign of the message, and still waits for an answer")
}

// rideOut repeats a call while the agent is away. The agent may have the turn, so a failure is never Unreachable or Refused.
func (r *run) rideOut(ctx context.Context, call func() error) error {
	var deadline time.Time
	for tries := 0; ; tries++ {
		err := call()
		if tries == 0 {
			deadline = time.Now().Add(r.client.timing.away)
		}
		switch {
		case err == nil:
			return nil
		case errors.Is(err, errNonsense), errors.Is(err, errTooLarge):
			return withFault(err, outside.Failed)
		case errors.Is(err, sdk.ErrTaskNotFound):
			return &outside.Error{Fault: outside.Lost, Cause: "it no longer knows the task", Err: sdk.ErrTaskNotFound}
		case !mayPass(err), time.Now().After(deadline):
			return withFault(err, outside.Lost)
		}
		if err := r.pause(ctx, tries); err != nil {
			return err
		}
	}
}

func (r *run) pause(ctx context.Context, count int) error {
	r.incoming.Release()
	return backoff.Sleep(ctx, backoff.Delay(count, r.client.timing.firstPoll, r.client.timing.slowestPoll))
}
