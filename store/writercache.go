package store

import (
	"context"
	"database/sql"
	"time"
)

const (
	// The cache is in KiB, and the driver's allocator takes twice as much. A longer log, in pages,
	// lets one checkpoint write a page for many commits.
	calmPragmas = "PRAGMA cache_size = -512; PRAGMA wal_autocheckpoint = 1000"
	busyPragmas = "PRAGMA cache_size = -16384; PRAGMA wal_autocheckpoint = 8000"

	// The writer is busy from a group of busyGroup transactions, until none has come for calmAfter.
	busyGroup = maxCommitGroup / 2
	calmAfter = 5 * time.Second
)

// writerCache is large only while transactions queue up, which is when each page that is read again delays them all.
type writerCache struct {
	conn *sql.Conn
	// calm is nil unless the cache is large.
	calm <-chan time.Time
}

func (c *writerCache) suit(groupSize int) {
	if groupSize < busyGroup {
		return
	}
	if c.calm == nil {
		c.set(busyPragmas)
	}
	c.calm = time.After(calmAfter)
}

func (c *writerCache) shrink() {
	c.calm = nil
	c.set(calmPragmas)
}

// set is best effort, since neither size changes a result.
func (c *writerCache) set(pragmas string) {
	_, _ = c.conn.ExecContext(context.Background(), pragmas)
}
