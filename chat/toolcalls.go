package chat

import (
	"context"
	"slices"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/internal/batch"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// ToolCalls lists the calls of the turn that a message begins or answers, in a conversation that the user may read.
// Their results are whole, and secrets in their arguments are masked.
// The calls that an outside agent made without asking come last, once the turn has ended. They have only a name and an outcome.
func (s *Service) ToolCalls(ctx context.Context, who auth.Principal, name, messageID string) ([]store.ToolCall, error) {
	list, err := s.ToolCallBatches(ctx, who, name, messageID)
	if err != nil {
		return nil, err
	}
	return list.ReadAll(ctx)
}

// ToolCallBatches is ToolCalls, to be read a batch at a time.
func (s *Service) ToolCallBatches(ctx context.Context, who auth.Principal, name, messageID string) (batch.List[store.ToolCall], error) {
	c, err := s.Conversation(ctx, who, name)
	if err != nil {
		return nil, err
	}
	id, err := wire.ParseMessageID(messageID)
	if err != nil {
		return nil, err
	}
	calls, err := store.ReportInBatches(ctx, s.store, string(who.UserID), func(ctx context.Context) (batch.List[store.ToolCall], error) {
		stored, err := s.store.ToolCallBatches(ctx, c.ID, id)
		if err != nil {
			return nil, err
		}
		reported, err := s.reportedCalls(ctx, c.ID, id)
		return appendUnstored(stored, reported), err
	})
	return batch.Map(calls, func(_ context.Context, call store.ToolCall) (store.ToolCall, error) {
		call.Arguments = s.agents.Redact(call.Arguments)
		return call, nil
	}), err
}

// reportedCalls are those that the stored reply to a message tells of.
func (s *Service) reportedCalls(ctx context.Context, conversation wire.ConversationID, id wire.MessageID) ([]store.ToolCall, error) {
	message, err := s.store.Message(ctx, conversation, id)
	if err != nil {
		return nil, err
	}
	turn, err := s.store.Turn(ctx, conversation, message.Seq())
	if err != nil || !turn.HasEnded() {
		return nil, err
	}
	reply, err := s.store.Reply(ctx, conversation, turn.Seq)
	var calls []store.ToolCall
	places := map[string]int{}
	for _, aside := range reply.Asides {
		part := aside.Part
		place, started := places[part.ToolCallID]
		switch {
		case part.Kind == wire.PartToolStart:
			places[part.ToolCallID] = len(calls)
			calls = append(calls, store.ToolCall{ID: part.ToolCallID, Name: part.ToolName, Server: turn.AgentID, State: wire.CallDispatched, CreatedAt: reply.CreatedAt})
		// A reply that is broken off ends its open calls as errors, whatever became of them.
		case part.Kind == wire.PartToolEnd && started && (!part.IsError || reply.Status == wire.StatusCompleted):
			calls[place].State, calls[place].Result.IsError = wire.CallDone, part.IsError
		}
	}
	return calls, err
}

// appendUnstored ends a list with those reported calls that it does not have. Its batches must be read in order.
func appendUnstored(stored batch.List[store.ToolCall], reported []store.ToolCall) (list batch.List[store.ToolCall]) {
	if len(stored) == 0 && len(reported) > 0 {
		stored = batch.List[store.ToolCall]{{Read: func(context.Context) ([]store.ToolCall, error) { return nil, nil }}}
	}
	listed := map[string]bool{}
	for i, b := range stored {
		list = append(list, batch.Batch[store.ToolCall]{Bytes: b.Bytes, Read: func(ctx context.Context) ([]store.ToolCall, error) {
			calls, err := b.Read(ctx)
			for _, call := range calls {
				listed[call.ID] = true
			}
			if i == len(stored)-1 {
				calls = append(calls, slices.DeleteFunc(slices.Clone(reported), func(call store.ToolCall) bool { return listed[call.ID] })...)
			}
			return calls, err
		}})
	}
	return list
}
