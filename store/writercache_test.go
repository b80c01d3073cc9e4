package store

import (
	"database/sql"
	"path/filepath"
	"testing"
)

func TestTheWritersCacheFollowsTheLoad(t *testing.T) {
	db, err := sql.Open("sqlite", sqliteDSN(filepath.Join(t.TempDir(), SQLiteFile), writerPragmas...))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	conn, err := db.Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	cache := writerCache{conn: conn}
	expect := func(when string, want [2]int) {
		t.Helper()
		var got [2]int
		for i, pragma := range []string{"PRAGMA cache_size", "PRAGMA wal_autocheckpoint"} {
			if err := conn.QueryRowContext(t.Context(), pragma).Scan(&got[i]); err != nil || got[i] != want[i] {
				t.Fatalf("%s: %s is %d, want %d: %v", when, pragma, got[i], want[i], err)
			}
		}
	}
	cache.suit(busyGroup)
	cache.suit(1)
	expect("just after a large group", [2]int{-16384, 8000})
	cache.shrink()
	cache.suit(busyGroup - 1)
	expect("once it is calm", [2]int{-512, 1000})
}
