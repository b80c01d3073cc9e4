//go:build peers

package store

import (
	"testing"

	"github.com/parley/parley/internal/testing/testpeer"
)

// postgresWork counts the rows and pages that each statement visits: when it is planned for its arguments, and when it is planned
// for any, as PostgreSQL may do from a statement's sixth run.
func postgresWork(t *testing.T, server *testpeer.Server, rows int) (custom, generic work) {
	ctx, url := t.Context(), server.NewDatabase(t)
	f := fixture{t: t, reopen: func() (*Store, error) { return Open(ctx, "", url) }}
	f.open()
	conn, err := f.backend.(*postgres).db.Conn(ctx)
	f.must(err)
	defer conn.Close()
	run := func(statement string) {
		_, err := conn.ExecContext(ctx, statement)
		f.must(err)
	}
	// The seed's references hold, and checking them would take most of its time.
	run(`SET session_replication_role = replica`)
	f.seed(conn, rows)
	run(`RESET session_replication_role`)
	run(`VACUUM ANALYZE`)
	if *fullRows == 0 {
		// Reading a small table whole is often the best plan, and would hide whether a large one has an index to use.
		run(`SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off`)
	}
	m := &meter{conn: conn, total: func() (total int, err error) {
		err = conn.QueryRowContext(ctx, `SELECT SUM(pg_stat_get_xact_tuples_returned(oid) + pg_stat_get_xact_blocks_fetched(oid))::bigint
			FROM pg_class WHERE relnamespace = 'public'::regnamespace`).Scan(&total)
		return total, err
	}}
	run(`SET plan_cache_mode = force_custom_plan`)
	custom = f.measure(m, remoteExecutor{m})
	run(`SET plan_cache_mode = force_generic_plan`)
	return custom, f.measure(m, remoteExecutor{m})
}

func TestWorkIsFlatOnPostgres(t *testing.T) {
	t.Parallel()
	server := testpeer.Postgres(t)
	few, many := sizes()
	fewCustom, fewGeneric := postgresWork(t, server, few)
	manyCustom, manyGeneric := postgresWork(t, server, many)
	t.Run("custom plans", func(t *testing.T) { expectFlat(t, fewCustom, manyCustom) })
	t.Run("generic plans", func(t *testing.T) { expectFlat(t, fewGeneric, manyGeneric) })
}
