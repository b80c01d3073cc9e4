package store

import (
	"context"

	"github.com/parley/parley/wire"
)

// StopReason says why a turn was asked to stop. It is empty for a plain stop, which ends a turn at once.
type StopReason string

// A turn that is stopped for one of these reasons first finishes the tool calls that it has sent.
const (
	StopSteered StopReason = "steered"
	StopEdited  StopReason = "edited"
)

// OpenTurn is an unfinished turn, and whose it is.
type OpenTurn struct {
	ConversationID wire.ConversationID
	Seq            int64
	ID             wire.TurnID
	Person, Sender string
}

const selectOpenTurns = `SELECT conversation_id, seq, id, person, sender FROM turns WHERE ended_at IS NULL AND (NOT stop_requested OR stop_reason <> '')`

func (t *OpenTurn) columns() []any {
	return []any{&t.ConversationID, &t.Seq, &t.ID, &t.Person, &t.Sender}
}

// StoppableTurns lists a conversation's unfinished turns that no plain stop has reached, in order.
func (s *Store) StoppableTurns(ctx context.Context, id wire.ConversationID) ([]OpenTurn, error) {
	return all(s.read(ctx), (*OpenTurn).columns, selectOpenTurns+` AND conversation_id = $1 ORDER BY seq`, id)
}

// StoppableTurnsOf is StoppableTurns for one sender, in all conversations.
func (s *Store) StoppableTurnsOf(ctx context.Context, sender string) ([]OpenTurn, error) {
	return all(s.read(ctx), (*OpenTurn).columns, selectOpenTurns+` AND sender = $1 ORDER BY conversation_id, seq`, sender)
}

const plainStop = `UPDATE turns SET stop_requested = TRUE, stop_reason = '' WHERE conversation_id = $1 AND ended_at IS NULL`

// stopTurns locks each turn's conversation first, as all that changes a turn does.
func stopTurns(q querier, turns []OpenTurn) error {
	for _, t := range turns {
		if _, err := q.exec(`UPDATE conversations SET last_seq = last_seq WHERE id = $1`, t.ConversationID); err != nil {
			return err
		}
		if _, err := q.exec(plainStop+` AND seq = $2`, t.ConversationID, t.Seq); err != nil {
			return err
		}
	}
	return nil
}

// steer asks the sender's earlier turns to make way for t, which is not stored yet. It reports whether there were any.
// It spares those from before a reset, which t would not see.
func steer(q querier, t Turn) (bool, error) {
	changed, err := q.exec(`UPDATE turns SET stop_requested = TRUE, stop_reason = $3
		WHERE conversation_id = $1 AND ended_at IS NULL AND sender = $2 AND NOT stop_requested AND context_from = $4`,
		t.ConversationID, t.Sender, StopSteered, t.ContextFrom)
	return changed > 0, err
}

// FirstSteered returns the number of the first in the row of steered or edited turns that ends just before t, or t's own if there is none.
func (s *Store) FirstSteered(ctx context.Context, t Turn) (int64, error) {
	return one(s.read(ctx), scalar[int64], `SELECT 1 + COALESCE((
		SELECT seq FROM turns WHERE conversation_id = $1 AND seq < $2 AND stop_reason = '' AND `+notAnnounced+`
		ORDER BY seq DESC LIMIT 1), 0)`, t.ConversationID, t.Seq)
}
