package store

import (
	"context"

	"github.com/parley/parley/wire"
)

// TurnStanding says who owns a conversation's oldest unfinished turn, and whether it was asked to stop.
type TurnStanding struct {
	ConversationID wire.ConversationID
	Seq, Fence     int64
	// Owned says that the turn is the asking node's. If not, it is nobody's.
	Owned         bool
	StopRequested bool
	StopReason    StopReason
}

// Standings lists each conversation's oldest unfinished turn, if the node owns it or could claim it because no live node does,
// or is its conversation's home. Turns that wait for approval are left out: see Resumable.
func (s *Store) Standings(ctx context.Context, nodeID string) ([]TurnStanding, error) {
	columns := func(t *TurnStanding) []any {
		return []any{&t.ConversationID, &t.Seq, &t.Fence, &t.Owned, &t.StopRequested, &t.StopReason}
	}
	return all(s.read(ctx), columns, `
		SELECT turns.conversation_id, turns.seq, fence, node_id = $1, stop_requested, stop_reason
		FROM (SELECT conversation_id, MIN(seq) AS seq FROM turns WHERE ended_at IS NULL GROUP BY conversation_id) AS oldest
		CROSS JOIN turns
		WHERE turns.conversation_id = oldest.conversation_id AND turns.seq = oldest.seq
			AND state <> 'waiting' AND (node_id = $1 OR (node_id NOT IN `+liveNodes+` AND NOT `+belongsElsewhere("$1")+`))`, nodeID)
}

// Claim makes the node the owner of a turn that Standings listed, and raises its fence and attempt. Taking it from a node that
// died counts as a crash. It returns ErrFenced if the turn has changed hands or its owner has come back since.
func (s *Store) Claim(ctx context.Context, t TurnStanding, nodeID string) (Turn, error) {
	return writeResult(ctx, s, func(q querier) (Turn, error) {
		if err := lockConversation(q, t.ConversationID); err != nil {
			return Turn{}, err
		}
		claimed, err := one(q, (*Turn).columns, `
			UPDATE turns SET state = 'running', node_id = $4, fence = fence + 1, attempt = attempt + 1,
				crashes = crashes + CASE WHEN node_id IN ('', $4) THEN 0 ELSE 1 END
			WHERE conversation_id = $1 AND seq = $2 AND fence = $3 AND state IN ('queued', 'running')
				AND (node_id = $4 OR node_id NOT IN `+liveNodes+`)
			RETURNING `+turnColumns, t.ConversationID, t.Seq, t.Fence, nodeID)
		if IsNotFound(err) {
			err = ErrFenced
		}
		return claimed, err
	})
}

// AccuseTurn records that the next crash is to be pinned on a turn, which must have been through one already.
// It returns ErrFenced if the caller no longer owns the turn.
func (s *Store) AccuseTurn(ctx context.Context, t Turn) error {
	return s.write(ctx, func(q querier) error {
		return q.change(ErrFenced, `UPDATE turns SET accused_at = crashes`+heldTurn, t.ConversationID, t.Seq, t.Fence)
	})
}

// AcquitTurn undoes AccuseTurn, unless a crash has been counted since. The caller need not own the turn any more.
func (s *Store) AcquitTurn(ctx context.Context, t Turn) error {
	return s.writeOne(ctx, `UPDATE turns SET accused_at = 0 WHERE conversation_id = $1 AND seq = $2 AND accused_at = crashes`,
		t.ConversationID, t.Seq)
}
