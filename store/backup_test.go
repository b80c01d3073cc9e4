package store

import (
	"database/sql"
	"path/filepath"
	"testing"
)

// seededSQLite has rows in every table that holds data.
func seededSQLite(t *testing.T) (f fixture, dir string) {
	dir = t.TempDir()
	f = fixture{t: t, reopen: func() (*Store, error) { return Open(t.Context(), dir, "") }}
	f.open()
	db, err := sql.Open("sqlite", sqliteDSN(filepath.Join(dir, SQLiteFile)))
	f.must(err)
	defer db.Close()
	conn, err := db.Conn(t.Context())
	f.must(err)
	defer conn.Close()
	f.seed(conn, 20)
	// The seeds suit both databases, which have no way to write bytes in common.
	f.must(f.writeOne(t.Context(), `UPDATE attachment_chunks SET data = CAST(data AS BLOB)`))
	f.must(f.writeOne(t.Context(), `UPDATE search_pages SET data = CAST(data AS BLOB)`))
	f.must(f.writeOne(t.Context(), `UPDATE search_segments SET lengths = CAST(lengths AS BLOB)`))
	return f, dir
}

// expectSameData compares the tables' sizes, and the columns that order the queues and hold the sums.
func (f fixture) expectSameData(other fixture) {
	ctx := f.t.Context()
	tables, err := all(f.read(ctx), scalar[string], `SELECT name FROM sqlite_schema
		WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name NOT IN ('goose_db_version', 'nodes', 'write_probes')`)
	f.must(err)
	for _, table := range tables {
		if f.count(table) == 0 {
			f.t.Errorf("no entry of seeds, in work_seed_test.go, fills %s", table)
		}
		f.equal("rows in "+table, other.count(table), f.count(table))
	}
	for _, query := range []string{
		`SELECT id || ' ' || place FROM outbox ORDER BY id`,
		`SELECT head_id || ' ' || last_place FROM outbox_queues ORDER BY head_id`,
		`SELECT id || ' ' || place FROM schedule_runs ORDER BY id`,
		`SELECT day || ' ' || cost FROM usage_sums WHERE tenant = 't' ORDER BY day`,
	} {
		want, err := all(f.read(ctx), scalar[string], query)
		f.must(err)
		got, err := all(other.read(ctx), scalar[string], query)
		f.must(err)
		f.equal(query, got, want)
	}
}

func TestARestoredSnapshotHasEveryTable(t *testing.T) {
	t.Parallel()
	source, dir := seededSQLite(t)
	ctx, snapshot, restored := t.Context(), t.TempDir(), t.TempDir()
	source.must(Snapshot(ctx, dir, snapshot))
	source.must(ReadySnapshot(ctx, snapshot))
	source.must(Replace(restored, snapshot, t.TempDir()))
	target := fixture{t: t, reopen: func() (*Store, error) { return Open(ctx, restored, "") }}
	target.open()
	source.expectSameData(target)
}
