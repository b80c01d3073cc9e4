package store

import (
	"context"
	"slices"
	"time"

	"github.com/parley/parley/wire"
)

const (
	keptDeletions = 10_000
	maxEndedTurns = 100_000
)

// ActivityMark is where one call of Activity left off. Its zero value stands before everything.
type ActivityMark struct {
	// clock is the database's, in milliseconds, and asked is this process's just before it was read.
	clock int64
	asked time.Time
	// deletions is the number of the last deletion.
	deletions int64
	// open has the conversations that had an unfinished turn.
	open []wire.ConversationID
}

// Activity is where turns may have moved on since a mark.
type Activity struct {
	// Conversations have an unfinished turn, had a turn end, or were deleted. It may hold repeats, and others too.
	Conversations []wire.ConversationID
	// Unknown says that the list is not complete, so any conversation may have changed.
	Unknown bool
	// Next is the mark for the next call.
	Next ActivityMark
}

// Activity misses no change that is committed after the mark was made. Its cost follows the number of unfinished turns and of
// changes, and not that of conversations.
//
// On PostgreSQL a turn's end may be committed long after the time that it bears, and after later ones. It is still found. If
// the last call saw the turn unfinished, the mark has it. If not, the turn was not yet stored, and so ended after the mark's time.
func (s *Store) Activity(ctx context.Context, since ActivityMark) (Activity, error) {
	q := s.read(ctx)
	next, err := markActivity(q)
	if err != nil || since.asked.IsZero() {
		return Activity{Unknown: true, Next: next}, err
	}
	// If the database's clock was set back meanwhile, the second of these is the earlier.
	from := min(since.clock, next.clock-time.Since(since.asked).Milliseconds())
	ended, err := all(q, scalar[wire.ConversationID], `SELECT conversation_id FROM turns WHERE ended_at >= $1 ORDER BY ended_at LIMIT $2`, from, maxEndedTurns)
	if err != nil {
		return Activity{}, err
	}
	deleted, err := all(q, scalar[wire.ConversationID], `SELECT id FROM deleted_conversations WHERE number > $1 AND number <= $2`, since.deletions, next.deletions)
	if err != nil {
		return Activity{}, err
	}
	return Activity{
		Conversations: slices.Concat(since.open, next.open, ended, deleted),
		Unknown:       len(ended) == maxEndedTurns || int64(len(deleted)) != next.deletions-since.deletions,
		Next:          next,
	}, nil
}

// markActivity reads the clock before the turns, so that one which it does not see ends no earlier than that time.
func markActivity(q querier) (ActivityMark, error) {
	asked := time.Now()
	mark, err := one(q, func(m *ActivityMark) []any { return []any{&m.clock, &m.deletions} },
		`SELECT now_ms(), COALESCE((SELECT total FROM deletion_count), 0)`)
	if err != nil {
		return ActivityMark{}, err
	}
	mark.asked = asked
	mark.open, err = all(q, scalar[wire.ConversationID], `SELECT DISTINCT conversation_id FROM turns WHERE ended_at IS NULL`)
	return mark, err
}

func recordDeletion(q querier, id wire.ConversationID) error {
	number, err := one(q, scalar[int64], `INSERT INTO deletion_count (id, total) VALUES (1, 1)
		ON CONFLICT (id) DO UPDATE SET total = deletion_count.total + 1 RETURNING total`)
	if err != nil {
		return err
	}
	if _, err := q.exec(`INSERT INTO deleted_conversations (number, id) VALUES ($1, $2)`, number, id); err != nil {
		return err
	}
	_, err = q.exec(`DELETE FROM deleted_conversations WHERE number = $1`, number-keptDeletions)
	return err
}
