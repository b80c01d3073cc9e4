package store

import (
	"cmp"
	"context"
	"encoding/json"
	"time"
)

// These are expressions on a row of conversations. The index conversations_unindexed has the same.
const (
	scopeOf   = `(owner_id || guest)`
	unindexed = `guest <> '-' AND (indexed_seq < last_seq OR indexed_title <> title)`
)

const (
	// nobody is the guest of a conversation that no one may search.
	nobody = "-"
	// A scope is indexed once it has so many new turns, or one that has rested for so long. Until then a search reads them.
	dueTurns = 64
	dueAfter = time.Minute
	// scopesPerRound bounds what ScopesToIndex lists of each kind.
	scopesPerRound = 1000
)

// SearchScope names those who may search the conversation by words: its owner, or else the guest whose direct chat it is.
func (c Conversation) SearchScope() string { return cmp.Or(string(c.OwnerID), c.guest()) }

// guest is read from the key, which for an unlinked sender's direct chat is "channel", the tenant, the session and the sender.
func (c Conversation) guest() string {
	const guestKeyParts = 4
	if c.OwnerID != "" {
		return ""
	}
	var key []string
	if json.Unmarshal([]byte(c.Key), &key) != nil || len(key) != guestKeyParts || key[0] != "channel" {
		return nobody
	}
	guest, _ := json.Marshal([]string{c.Tenant, c.Channel, key[guestKeyParts-1]}) // Strings always encode.
	return string(guest)
}

// nameGuests fills in some of the conversations that an older release stored, and reports whether there were any.
func (s *Store) nameGuests(ctx context.Context) (bool, error) {
	unnamed, err := all(s.read(ctx), (*Conversation).columns,
		`SELECT `+conversationColumns+` FROM conversations WHERE `+scopeOf+` = '' AND `+unindexed+` LIMIT $1`, conversationsPerSegment)
	if err != nil || len(unnamed) == 0 {
		return false, err
	}
	var rows [][]any
	for _, c := range unnamed {
		rows = append(rows, []any{c.ID, c.guest()})
	}
	return true, s.write(ctx, func(q querier) error {
		_, err := q.exec(`UPDATE conversations SET guest = CASE WHEN owner_id = '' THEN given.speaker ELSE '' END
			FROM `+q.givenRows("conversation TEXT", "speaker TEXT")+` WHERE id = given.conversation`, asJSON{rows})
		return err
	})
}

// ScopesToIndex lists scopes for which IndexWords has work.
func (s *Store) ScopesToIndex(ctx context.Context) ([]string, error) {
	return all(s.read(ctx), scalar[string], `
		SELECT scope FROM (SELECT `+scopeOf+` AS scope FROM conversations WHERE `+unindexed+` AND (`+scopeOf+` = '' OR `+indexable+`)
			GROUP BY `+scopeOf+` HAVING SUM(last_seq - indexed_seq) >= $1 OR MIN(updated_at) < now_ms() - $2 LIMIT $3) AS behind
		UNION SELECT scope FROM search_segments WHERE id IN (SELECT segment_id FROM search_parts WHERE conversation_id IS NULL LIMIT $3)`,
		dueTurns, dueAfter.Milliseconds(), scopesPerRound)
}

// IndexProgress is how far the index of words has come.
type IndexProgress struct {
	// Turns counts those that someone may search, and Waiting those of them that are not indexed.
	Turns, Waiting int64
	// MostWaiting is the most that wait in one scope.
	MostWaiting int64
}

// IndexProgress reads every conversation's row.
func (s *Store) IndexProgress(ctx context.Context) (IndexProgress, error) {
	return one(s.read(ctx), func(p *IndexProgress) []any { return []any{&p.Turns, &p.Waiting, &p.MostWaiting} }, `
		SELECT CAST(COALESCE(SUM(turns), 0) AS BIGINT), CAST(COALESCE(SUM(waiting), 0) AS BIGINT), CAST(COALESCE(MAX(waiting), 0) AS BIGINT)
		FROM (SELECT SUM(last_seq) AS turns, SUM(last_seq - indexed_seq) AS waiting FROM conversations WHERE guest <> '-' GROUP BY `+scopeOf+`) AS progress`)
}

// AnyTurnRunning tells background work whether it is in someone's way, on any node.
func (s *Store) AnyTurnRunning(ctx context.Context) (bool, error) {
	return one(s.read(ctx), scalar[bool], `SELECT EXISTS (SELECT 1 FROM turns WHERE state IN ('running', 'waiting') AND state <> 'waiting')`)
}
