package store

import (
	"context"
	"database/sql"
	"time"
)

// The writer's page cache, in KiB. The driver's allocator takes twice as much.
const (
	calmCache = "cache_size(-512)"
	busyCache = "cache_size(-16384)"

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
		c.set(busyCache)
	}
	c.calm = time.After(calmAfter)
}

func (c *writerCache) shrink() {
	c.calm = nil
	c.set(calmCache)
}

// set is best effort, since the size changes no result.
func (c *writerCache) set(pragma string) {
	_, _ = c.conn.ExecContext(context.Background(), "PRAGMA "+pragma)
}
