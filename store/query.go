package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/parley/parley/internal/panics"
)

// operationTimeout bounds a statement or transaction against a database that has stopped answering.
const operationTimeout = 10 * time.Second

// querier runs statements, inside a transaction or not, and classifies their errors.
// Besides standard SQL, a statement may call now_ms(), the database's clock, and fold(text), its lower case.
type querier struct {
	ctx context.Context
	on  executor
}

func (s *Store) read(ctx context.Context) querier {
	if inReport(ctx) {
		return querier{ctx, s.backend.reportReader()}
	}
	return querier{ctx, s.backend.reader()}
}

// shared reports whether other transactions can run beside this one, as they do on PostgreSQL.
func (q querier) shared() bool {
	_, remote := q.on.(remoteExecutor)
	return remote
}

// lockName makes the transactions that lock the same name run one at a time, so that a count stays true until the commit.
// SQLite's do so anyway.
func (q querier) lockName(name string) error {
	if !q.shared() {
		return nil
	}
	_, err := q.exec(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, name)
	return err
}

// write runs fn as one transaction. If fn fails or panics, write rolls back and returns fn's own error,
// unless a commit that fn shared has failed: fn may then have refused because of rows that were never stored.
func (s *Store) write(ctx context.Context, fn func(querier) error) error {
	if err := ctx.Err(); err != nil {
		return classify(err)
	}
	release, err := s.awaitWriteShare(ctx)
	if err != nil {
		return classify(err)
	}
	defer release()
	// Once begun, a write runs to its end, so that the caller learns whether it committed.
	ctx = context.WithoutCancel(ctx)
	var refusal error
	err = s.backend.transact(ctx, func(on executor) error {
		refusal = panics.Catch(func() error { return fn(querier{ctx, on}) })
		return refusal
	})
	if refusal != nil && !errors.Is(err, errGroupFailed) {
		err = refusal
	} else {
		err = classify(err)
	}
	s.health.note(err)
	return err
}

// writeResult is write for a function with a result. It returns the zero value on any error.
func writeResult[T any](ctx context.Context, s *Store, fn func(querier) (T, error)) (T, error) {
	var result T
	err := s.write(ctx, func(q querier) (err error) {
		result, err = fn(q)
		return err
	})
	if err != nil {
		var zero T
		return zero, err
	}
	return result, nil
}

// writeOne runs one statement as a transaction of its own.
func (s *Store) writeOne(ctx context.Context, query string, args ...any) error {
	return s.write(ctx, func(q querier) error {
		_, err := q.exec(query, args...)
		return err
	})
}

func (q querier) exec(query string, args ...any) (changed int64, err error) {
	result, err := q.on.ExecContext(q.ctx, query, args...)
	if err != nil {
		return 0, classify(err)
	}
	changed, err = result.RowsAffected()
	return changed, classify(err)
}

// change runs a statement that must affect a row, and returns otherwise if it affects none.
func (q querier) change(otherwise error, query string, args ...any) error {
	changed, err := q.exec(query, args...)
	if err == nil && changed == 0 {
		return otherwise
	}
	return err
}

// each scans rows into the fields that columns points at, until visit returns false.
func each[T any](q querier, columns func(*T) []any, visit func(T) bool, query string, args ...any) error {
	ctx := q.ctx
	if q.shared() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, operationTimeout)
		defer cancel()
	} else if !inReport(ctx) {
		// Any other local read is short, and watching a context would cost it two goroutines.
		ctx = context.WithoutCancel(ctx)
	}
	rows, err := q.on.QueryContext(ctx, query, args...)
	if err != nil {
		return classify(err)
	}
	defer rows.Close()
	var row, blank T
	fields := columns(&row)
	for rows.Next() {
		row = blank
		if err := rows.Scan(fields...); err != nil {
			return &Error{Kind: Decoding, Err: err}
		}
		if !visit(row) {
			return classify(rows.Close())
		}
	}
	return classify(rows.Err())
}

func all[T any](q querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	var rows []T
	err := each(q, columns, func(row T) bool {
		rows = append(rows, row)
		return true
	}, query, args...)
	return rows, err
}

// one returns the first row, or a NotFound error.
func one[T any](q querier, columns func(*T) []any, query string, args ...any) (T, error) {
	var zero T
	rows, err := all(q, columns, query, args...)
	if err != nil {
		return zero, err
	}
	if len(rows) == 0 {
		return zero, errNotFound
	}
	return rows[0], nil
}

func scalar[T any](value *T) []any { return []any{value} }

// A page of tenant $1's rows, by their IDs from $2 on, for a table with an index on (tenant, id). Given tenant = $1, PostgreSQL
// may walk the primary key through every other tenant's rows.
const (
	tenantAfter  = `(tenant, id) > ($1, $2) AND tenant <= $1 ORDER BY tenant, id`
	tenantBefore = `(tenant, id) < ($1, $2) AND tenant >= $1 ORDER BY tenant DESC, id DESC`
)

// arguments collects the values of a statement that is put together from parts.
type arguments []any

// add returns the placeholder for value.
func (a *arguments) add(value any) string {
	*a = append(*a, value)
	return "$" + strconv.Itoa(len(*a))
}

// millis scans Unix milliseconds into a time.
type millis struct{ into *time.Time }

func (m millis) Scan(src any) error {
	var n sql.NullInt64
	if err := n.Scan(src); err != nil || !n.Valid {
		return err
	}
	*m.into = time.UnixMilli(n.Int64).UTC()
	return nil
}

// asJSON keeps a value in a text column. To scan, it must hold a pointer.
type asJSON struct{ value any }

func (j asJSON) Value() (driver.Value, error) {
	text, err := json.Marshal(j.value)
	if err != nil {
		return nil, &Error{Kind: Encoding, Err: err}
	}
	return string(text), nil
}

func (j asJSON) Scan(src any) error {
	text, ok := src.(string)
	if !ok {
		return fmt.Errorf("a JSON column holds %T", src)
	}
	return json.Unmarshal([]byte(text), j.value)
}
