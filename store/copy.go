package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"
)

const copyProgressRows = 100_000

// CopyProgress is how far one table has come.
type CopyProgress struct {
	Table       string
	Rows, Total int64
	// Verified says that the table was read back, and matches.
	Verified bool
}

// CopyTo copies a SQLite database into an empty PostgreSQL one, in a transaction that commits only if every table reads back
// the same. It leaves the source as it is.
func (s *Store) CopyTo(ctx context.Context, postgresURL string, report func(CopyProgress)) error {
	source, isSQLite := s.backend.(*sqliteDB)
	if !isSQLite {
		return errors.New("this installation is on PostgreSQL already")
	}
	snapshot, err := source.readPool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = snapshot.Rollback() }() // It has only read.
	// In the order of their creation, so that a row follows those it refers to. The nodes are processes, not data.
	tables, err := all(querier{ctx, snapshot}, scalar[string], `SELECT name FROM sqlite_schema
		WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name NOT IN ('goose_db_version', 'nodes') ORDER BY rowid`)
	if err != nil {
		return err
	}
	target, err := openPostgres(ctx, postgresURL)
	if err != nil {
		return err
	}
	defer func() { _ = target.close() }() // The copy has committed or failed by then.
	conn, err := target.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(driver any) error {
		return pgx.BeginFunc(ctx, driver.(*stdlib.Conn).Conn(), func(tx pgx.Tx) error {
			if err := lockEmptyTarget(ctx, tx, tables); err != nil {
				return err
			}
			for _, table := range tables {
				if err := copyTable(ctx, snapshot, tx, table, report); err != nil {
					return fmt.Errorf("table %s: %w; nothing was copied", table, err)
				}
			}
			return nil
		})
	})
}

// lockEmptyTarget keeps others out until the commit.
func lockEmptyTarget(ctx context.Context, tx pgx.Tx, tables []string) error {
	if _, err := tx.Exec(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0; LOCK TABLE nodes, `+strings.Join(tables, ", ")+`; DELETE FROM installation`); err != nil {
		return err
	}
	var inUse bool
	if err := tx.QueryRow(ctx, postgresFunctions.Replace(`SELECT EXISTS `+liveNodes)).Scan(&inUse); err != nil {
		return err
	}
	if inUse {
		return errors.New("a gateway is running on the PostgreSQL database: stop it first")
	}
	for _, table := range tables {
		if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT 1 FROM `+table+`)`).Scan(&inUse); err != nil {
			return err
		}
		if inUse {
			return fmt.Errorf("the PostgreSQL database is not empty (it has %s): create a new one", table)
		}
	}
	return nil
}

func copyTable(ctx context.Context, source *sql.Tx, target pgx.Tx, table string, report func(CopyProgress)) (err error) {
	progress := CopyProgress{Table: table}
	if progress.Total, err = one(querier{ctx, source}, scalar[int64], `SELECT COUNT(*) FROM `+table); err != nil {
		return err
	}
	shape, err := target.Prepare(ctx, "", `SELECT * FROM `+table)
	if err != nil {
		return err
	}
	names, values, into := make([]string, len(shape.Fields)), make([]any, len(shape.Fields)), make([]any, len(shape.Fields))
	for i, field := range shape.Fields {
		names[i], into[i] = field.Name, &values[i]
	}
	query := `SELECT "` + strings.Join(names, `", "`) + `" FROM ` + table
	rows, err := source.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	var sent checksum
	_, err = target.CopyFrom(ctx, pgx.Identifier{table}, names, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		for i, field := range shape.Fields {
			// SQLite has no booleans of its own.
			if number, ok := values[i].(int64); ok && field.DataTypeOID == pgtype.BoolOID {
				values[i] = number != 0
			}
		}
		sent.add(values)
		progress.Rows++
		if progress.Rows%copyProgressRows == 0 {
			report(progress)
		}
		return values, nil
	}))
	if err != nil {
		return err
	}
	stored, err := checksumOf(ctx, target, query)
	if err != nil {
		return err
	}
	if stored != sent || stored.rows != progress.Total {
		return fmt.Errorf("its %d rows read back as %d, or with other content", progress.Total, stored.rows)
	}
	progress.Verified = true
	report(progress)
	return nil
}

// checksum stands for a set of rows, in any order.
type checksum struct {
	rows int64
	sum  uint64
}

func (c *checksum) add(values []any) {
	hash := sha256.New()
	for _, value := range values {
		switch value := value.(type) {
		case string, []byte:
			fmt.Fprintf(hash, "%x,", value)
		default:
			fmt.Fprintf(hash, "%v;", value)
		}
	}
	c.rows++
	c.sum += binary.BigEndian.Uint64(hash.Sum(nil))
}

func checksumOf(ctx context.Context, tx pgx.Tx, query string) (c checksum, err error) {
	rows, err := tx.Query(ctx, query)
	if err != nil {
		return c, err
	}
	defer rows.Close()
	for rows.Next() {
		values, err := rows.Values()
		if err != nil {
			return c, err
		}
		c.add(values)
	}
	return c, rows.Err()
}
