package a2a

import (
	"context"
	"errors"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/parley/parley/internal/outside"
)

// run is one call of Answer or Resume. One goroutine uses it.
type run struct {
	client   *Client
	agent    *endpoint
	turn     outside.Turn
	host     outside.Host
	state    state
	reply    *reply
	incoming *incoming

	// sent means that state.Pending is this turn's message, and that the agent may have it.
	sent bool
	// heard means that the agent is known to have it. answered is closed at the same time.
	heard    bool
	answered chan struct{}
	// moved means that the task has a status from after the message.
	moved bool
	// ended means that the agent has ended its answer, well or badly.
	ended bool
	// spokeLast means that the last event of a stream was a message of the agent's.
	spokeLast bool
	// unknownSince is when polls began to find the task in an unknown state.
	unknownSince time.Time
	// lastStatus is the digest of the last status that was shown.
	lastStatus string
}

func (r *run) begin() {
	r.sent = true
	r.answered = make(chan struct{})
	r.reply = r.newReply()
}

// read handles events until the answer or the stream ends. broken is the stream's error, after which the task may still be followed.
// err ends the turn.
func (r *run) read(ctx context.Context, stream events) (broken, err error) {
	r.incoming.Release()
	for event, broken := range stream {
		if broken != nil && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if errors.Is(broken, errTooLarge) {
			return nil, broken
		}
		if broken != nil {
			return broken, nil
		}
		info := event.TaskInfo()
		message, isMessage := event.(*sdk.Message)
		r.spokeLast = isMessage && message.Role != sdk.MessageRoleUser
		if r.spokeLast {
			// A direct answer may name a task that was never made.
			info.TaskID = ""
		}
		if err := r.hear(ctx, info); err != nil {
			return nil, err
		}
		if err := r.handle(ctx, event); err != nil || r.ended {
			return nil, err
		}
	}
	return nil, nil
}

// hear stores where the agent works on the message, when it first says so.
func (r *run) hear(ctx context.Context, info sdk.TaskInfo) error {
	if r.heard {
		return nil
	}
	r.heard = true
	close(r.answered)
	pending := r.state.Pending
	isNews := false
	if info.ContextID != "" && info.ContextID != r.state.Context {
		r.state.Context = info.ContextID
		isNews = true
	}
	if info.TaskID != "" && info.TaskID != pending.Task {
		pending.Task = info.TaskID
		pending.Before = nil
		r.reply = r.newReply()
		isNews = true
	}
	if isNews {
		// A turn that is being handed over must still store it.
		if err := r.host.Save(context.WithoutCancel(ctx), r.state.encode()); err != nil {
			return err
		}
	}
	if pending.Afresh && ctx.Err() == nil {
		return r.host.Notice(outside.SessionLost)
	}
	return context.Cause(ctx)
}

func (r *run) handle(ctx context.Context, event sdk.Event) error {
	if message, ok := event.(*sdk.Message); ok {
		return r.message(ctx, message)
	}
	if id := event.TaskInfo().TaskID; id != "" && id != r.state.Pending.Task {
		return nil
	}
	switch event := event.(type) {
	case *sdk.TaskArtifactUpdateEvent:
		return r.reply.update(ctx, event)
	case *sdk.TaskStatusUpdateEvent:
		return r.status(ctx, event.Status)
	case *sdk.Task:
		return r.snapshot(ctx, event)
	}
	return nil
}

func (r *run) message(ctx context.Context, message *sdk.Message) error {
	if message.Role == sdk.MessageRoleUser {
		return nil
	}
	if err := r.reply.say(ctx, message); err != nil || r.moved {
		return err
	}
	// It is a direct answer. A task that waited may go on doing so.
	return r.end(ctx, r.state.Task, r.state.Pending.Before != nil)
}

// snapshot handles a copy of the whole task, which may still have the question that the turn answers.
func (r *run) snapshot(ctx context.Context, task *sdk.Task) error {
	if err := r.reply.catchUp(ctx, task); err != nil {
		return err
	}
	if !r.moved && r.isOldStatus(task.Status) {
		return nil
	}
	status := task.Status
	if r.isOldQuestion(status) && !isWaiting(status.State) {
		status.Message = nil
	}
	return r.status(ctx, status)
}

func (r *run) isOldStatus(status sdk.TaskStatus) bool {
	return r.isOldQuestion(status) && status.State == r.state.Pending.Before.State
}

func (r *run) isOldQuestion(status sdk.TaskStatus) bool {
	before := r.state.Pending.Before
	return before != nil && statusDigest(status) == before.Question
}

func isWaiting(s sdk.TaskState) bool {
	return s == sdk.TaskStateInputRequired || s == sdk.TaskStateAuthRequired
}

func (r *run) status(ctx context.Context, status sdk.TaskStatus) error {
	r.moved = true
	if status.State.Terminal() || isWaiting(status.State) {
		return r.conclude(ctx, status)
	}
	shown := r.lastStatus
	r.lastStatus = statusDigest(status)
	if r.lastStatus == shown {
		return nil
	}
	return r.reply.working(ctx, status.Message)
}
