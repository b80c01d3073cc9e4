package store

import (
	"context"
	"errors"

	"github.com/parley/parley/wire"
)

// isReplaced is a condition on a row of messages. With EXISTS, PostgreSQL may read the whole table into a hash,
// and with IS NULL it expects so few rows that it sorts them all to find a page.
const isReplaced = `COALESCE((SELECT TRUE FROM replaced_turns
	WHERE replaced_turns.conversation_id = messages.conversation_id AND replaced_turns.seq = messages.position / 2), FALSE)`

// notReplaced is a condition on a row of turns.
const notReplaced = `(SELECT 1 FROM replaced_turns
	WHERE replaced_turns.conversation_id = turns.conversation_id AND replaced_turns.seq = turns.seq) IS NULL`

// notAnnounced is a condition on a row of turns. An announcement is never claimed, and answers no message before it.
const notAnnounced = `(fence > 0 OR state <> 'completed')`

// unanswered matches the turns of conversation $1 that are open, or were steered and wait for a later turn to answer them.
const unanswered = `conversation_id = $1 AND (stop_reason = 'steered' OR (ended_at IS NULL AND NOT stop_requested)) AND seq > COALESCE((
	SELECT seq FROM turns WHERE conversation_id = $1 AND ended_at IS NOT NULL AND stop_reason = '' AND ` + notAnnounced + `
	ORDER BY seq DESC LIMIT 1), 0)`

// Replacement names the turn whose place a new one takes.
type Replacement struct {
	Seq int64
	// Unanswered says that the turn must still be open, or steered by one that is. It is then stopped, and the later ones stay.
	// Otherwise it and all later ones must have ended, and are all replaced. Announcements stay, and stand in nobody's way.
	Unanswered bool
	// LastSeen, unless it is 0, is the newest turn that may be replaced with it.
	LastSeen int64
	// CheckOnly refuses as a replacement would, and replaces nothing.
	CheckOnly bool
}

// MaxReplaced is how far back a turn may be replaced. It keeps that write short.
const MaxReplaced = 1000

// The refusals of a Replacement.
var (
	ErrReplaced    = errors.New("the turn has been replaced already")
	ErrTurnOpen    = errors.New("a turn that would be replaced is still open")
	ErrUnseenTurn  = errors.New("a turn that would be replaced has not been seen")
	ErrOthersTurn  = errors.New("a turn that would be replaced is another person's")
	ErrBeforeReset = errors.New("the turn came before the conversation was started afresh")
	ErrTooFarBack  = errors.New("too many turns have followed")
	ErrAnswered    = errors.New("the turn has been answered or stopped")
)

// replaceTurns makes way for t, which is not stored yet. The conversation is locked.
func replaceTurns(q querier, r *Replacement, t Turn) error {
	if r == nil {
		return nil
	}
	last := t.Seq - 1
	var err error
	switch {
	case r.Seq < t.ContextFrom:
		err = ErrBeforeReset
	case r.Unanswered:
		last = r.Seq
		err = q.change(ErrAnswered, `UPDATE turns SET stop_requested = TRUE, stop_reason = $4 WHERE `+unanswered+` AND seq = $2 AND sender = $3`,
			t.ConversationID, r.Seq, t.Sender, StopEdited)
	default:
		err = checkReplaceable(q, r, t)
	}
	if err != nil || r.CheckOnly {
		return err
	}
	if _, err := q.exec(`INSERT INTO replaced_turns (conversation_id, seq)
		SELECT conversation_id, seq FROM turns WHERE conversation_id = $1 AND seq >= $2 AND seq <= $3 AND `+notAnnounced+` AND `+notReplaced,
		t.ConversationID, r.Seq, last); err != nil {
		return err
	}
	if _, err := q.exec(`DELETE FROM summaries WHERE conversation_id = $1 AND through_seq >= $2`, t.ConversationID, r.Seq); err != nil {
		return err
	}
	if r.Seq == 1 {
		// The index may have left out the title, since the first message had its words.
		if _, err := q.exec(`UPDATE conversations SET indexed_title = '' WHERE id = $1`, t.ConversationID); err != nil {
			return err
		}
	}
	// The message's files are now the new turn's.
	_, err = q.exec(`UPDATE attachment_uses SET seq = $3 WHERE conversation_id = $1 AND seq = $2`, t.ConversationID, r.Seq, t.Seq)
	return err
}

func checkReplaceable(q querier, r *Replacement, t Turn) error {
	if t.Seq-r.Seq > MaxReplaced {
		return ErrTooFarBack
	}
	type later struct{ first, last, open, others int64 }
	found, err := one(q, func(l *later) []any { return []any{&l.first, &l.last, &l.open, &l.others} }, `
		SELECT COALESCE(MIN(seq), 0), COALESCE(MAX(seq), 0),
			COUNT(*) FILTER (WHERE ended_at IS NULL), COUNT(*) FILTER (WHERE person <> $3 AND sender <> $4)
		FROM turns WHERE conversation_id = $1 AND seq >= $2 AND `+notAnnounced+` AND `+notReplaced, t.ConversationID, r.Seq, t.Person, t.Sender)
	switch {
	case err != nil:
		return err
	case found.first != r.Seq:
		return ErrReplaced
	case found.others > 0:
		return ErrOthersTurn
	case r.LastSeen != 0 && found.last > r.LastSeen:
		return ErrUnseenTurn
	case found.open > 0:
		return ErrTurnOpen
	}
	return nil
}

// LastTurn returns a conversation's newest turn that is no announcement, or NotFound. Nothing has replaced it.
func (s *Store) LastTurn(ctx context.Context, id wire.ConversationID) (Turn, error) {
	return one(s.read(ctx), (*Turn).columns, `SELECT `+turnColumns+` FROM turns WHERE conversation_id = $1 AND `+notAnnounced+`
		ORDER BY seq DESC LIMIT 1`, id)
}

// Turn returns a turn, or NotFound.
func (s *Store) Turn(ctx context.Context, id wire.ConversationID, seq int64) (Turn, error) {
	return one(s.read(ctx), (*Turn).columns, `SELECT `+turnColumns+` FROM turns WHERE conversation_id = $1 AND seq = $2`, id, seq)
}

// TurnAnswering returns the conversation's newest turn that answers a platform's message, or NotFound.
// It is for a platform whose IDs differ from chat to chat, since it reads each turn that has the ID.
func (s *Store) TurnAnswering(ctx context.Context, id wire.ConversationID, channel, nativeID string) (Turn, error) {
	// Told the conversation plainly, the database might go through all of its turns.
	return s.newestAnswering(ctx, channel, nativeID, `conversation_id || '' = $1 AND native_key <> '' AND native_key = $2`, id, nativeKey(nativeID))
}

// OpenTurnAnswering is TurnAnswering among the turns whose messages have had no answer yet, on any platform.
func (s *Store) OpenTurnAnswering(ctx context.Context, id wire.ConversationID, channel, nativeID string) (Turn, error) {
	return s.newestAnswering(ctx, channel, nativeID, unanswered+` AND native_key || '' = $2`, id, nativeKey(nativeID))
}

func (s *Store) newestAnswering(ctx context.Context, channel, nativeID, condition string, args ...any) (newest Turn, err error) {
	err = each(s.read(ctx), (*Turn).columns, func(t Turn) bool {
		if t.Channel() == channel && t.nativeID() == nativeID && t.Seq > newest.Seq {
			newest = t
		}
		return true
	}, `SELECT `+turnColumns+` FROM turns WHERE `+condition, args...)
	if err == nil && newest.Seq == 0 {
		err = errNotFound
	}
	return newest, err
}

// ReplacedCalls lists, newest first, at most limit of the tool calls that were sent in the replaced turns from first to last.
// Their results have no images.
func (s *Store) ReplacedCalls(ctx context.Context, id wire.ConversationID, first, last int64, limit int) (calls []ToolCall, err error) {
	err = each(s.read(ctx), (*ToolCall).columns, func(call ToolCall) bool {
		call.Result.Images = nil
		calls = append(calls, call)
		return true
	}, `SELECT `+callColumns+` FROM replaced_turns JOIN tool_calls USING (conversation_id, seq)
		WHERE conversation_id = $1 AND seq >= $2 AND seq <= $3 AND state IN ('dispatched', 'done')
		ORDER BY seq DESC, step DESC, place DESC LIMIT $4`, id, first, last, limit)
	return calls, err
}
