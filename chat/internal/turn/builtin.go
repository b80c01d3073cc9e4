package turn

import (
	"context"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat/internal/builtin"
)

// builtinCaller is a run's builtin.Source.Caller.
func (a toolAccess) builtinCaller(ctx context.Context) (*builtin.Caller, error) {
	sender, err := a.readmit(ctx)
	if auth.IsRefusal(err) || (err == nil && sender.Unlinked) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	caller := builtin.Caller{Turn: a.turn, Subjects: sender.Subjects}
	caller.Agent, _ = a.cfg.Agent(a.turn.AgentID) // An agent that is gone has no tools.
	caller.Caller, caller.Conversation, err = a.describe(ctx)
	// One token often serves a whole front end, whose users would all get its owner's things.
	caller.Private = caller.Private && !a.hasGiven
	return &caller, err
}

// recordEffect stores a built-in tool's result with its effect. If the effect is refused, that refusal becomes the result.
func (s *stepLog) recordEffect(ctx context.Context, step *agent.Step, place int, effect *builtin.Effect) error {
	call := &step.Calls[place]
	err := s.store.RecordEffect(ctx, s.turn, step.Number, place, storedResult(*call), effect.Change)
	if err == nil && effect.AfterCommit != nil {
		effect.AfterCommit()
	}
	if err != nil && effect.Explain != nil {
		err = effect.Explain(err)
	}
	failure, refused := builtin.Refusal(err)
	if !refused {
		// A call that was stopped, or whose commit failed, is not shown as a success.
		call.Result.IsError = err != nil
		return err
	}
	call.Result = failure
	return s.store.RecordResult(ctx, s.turn, step.Number, place, storedResult(*call))
}
